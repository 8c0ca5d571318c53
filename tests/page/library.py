"""The documents that the browser tests read."""

import pymupdf

from tests.ingest import samples

MARKUP = "<img src=x onerror=alert(1)>"
BREAD = """---
author: Alice
tags: [baking]
---
# Sourdough notes

## Starter

Feed the starter twice a day with equal weights of flour and water. See [[Rye]].

## Proving

Let the dough rise overnight in the fridge. A slow, cold prove gives a better flavour and a crisper crust.
"""
GARDEN = """---
tags: [garden, plans]
---
# The garden year

What goes in **when**, and *why*. The beds are in [[beds#North bed|the bed plan]], the birds in [the log](log.md),
and [[Compost]] is still to be written. The [seed library](https://seeds.example/) opens in March. #outdoors

> [!tip] Frost
> Nothing tender goes out before the middle of May.

## Sowing

| Crop | Sow | Rows |
|---|---|--:|
| Broad beans | February | 4 |
| Courgettes | May | 1 |

- [x] Order seeds
- [ ] Mend the `cold frame`[^1]

![The plot](plot.png)

```python
def spacing(rows: int) -> float:
    return 120 / rows  # centimetres
```

[^1]: The hinge has rusted through.
"""
WATERING = '''"""Opens the valves."""

import time


def water(bed: str, minutes: int = 12) -> None:
    # The hosepipe leaks above 3 bar.
    print(f"watering {bed}")
    time.sleep(minutes * 60)
'''
SOIL = "Clay holds water well but warms slowly in spring, so sowing waits until it crumbles in the hand. "
LOG = (
    "# Log é😀\n\n"
    + "".join(f"## Day {day}\n\n{'Nothing much happened by the water. ' * 30}\n\n" for day in range(400))
    + "## Late\n\n"
    + "The afternoon was long.\n" * 45
    + "A kingfisher came by.\n\n"
    + "".join(f"## Night {day}\n\n{'All was dark. ' * 80}\n\n" for day in range(60))
    + "The very end.\n"
)


def hostile(address):
    """Markdown and HTML that would run, or load from `address`, if it were trusted."""
    return f"""# {MARKUP}

zebra <script>alert(2)</script> <iframe src="{address}/frame"></iframe>

<div onclick="alert(3)"><img src="{address}/raw.png"><style>@import "{address}/style.css";</style></div>

[run](javascript:alert(4)) [data](data:text/html,<script>alert(5)</script>) [file](file:///etc/passwd) <javascript:alert(6)>
[near](//{address.removeprefix("http://")}/near) [sign in](#code=abc) [[x" onmouseover="alert(7)]] [out]({address}/link)

![tracker]({address}/pixel.png) ![[{address}/embed.png]] ![drawn](data:image/svg+xml;base64,PHN2Zy8+) ![api](/v1/status)

```"><script>alert(8)</script>
</div><script>alert(9)</script>
```

| <b onmouseover=alert(10)> |
|---|
| <svg onload=alert(11)> |
"""


def report():
    with pymupdf.open() as document:
        for number in range(1, 4):
            page = document.new_page()
            page.insert_text((72, 90), f"Soil survey, part {number}", fontsize=20)
            page.insert_textbox((72, 120, 520, 500), SOIL * 12, fontsize=11, lineheight=1.5)
            if number == 2:
                page.insert_text((72, 640), "Earthworms were counted in every trench.", fontsize=11)
        document.set_metadata({"title": "Soil survey", "author": "The allotment society"})
        return document.tobytes()


def picture():
    with pymupdf.open() as document:
        page = document.new_page(width=300, height=70)
        for bed in range(4):
            page.draw_rect((10 + 72 * bed, 10, 74 + 72 * bed, 60), color=None, fill=(0.35, 0.5 + bed / 12, 0.4))
        return page.get_pixmap(dpi=144).tobytes("png")


def journal():
    return {
        "garden.md": GARDEN,
        "beds.md": "# Beds\n\n" + "The paths are bark.\n\n" * 40 + "## North bed\n\nShade until noon.\n",
        "log.md": LOG,
        "plot.png": picture(),
        "survey.pdf": report(),
        "tools/watering.py": WATERING,
        "costs.csv": 'Item,Paid in,Paid out\nNetting,,12.50\n"Twine, jute",,3.00\nPlant sale,40.00,\n',
        "rota.xlsx": samples.workbook({"Rota": [["Week", "Waters", "Mows"], ["One", "", "Marguerite"]]}),
        "invitation.eml": "From: Dora <dora@example.org>\nTo: carol@example.org\nSubject: Harvest supper\n"
        "Date: Tue, 1 Sep 2026 10:00:00 +0000\n\nBring a pumpkin if you have one.\n\n> Shall we meet on Friday?\n",
    }
