"""A PDF's title: the one that it states, or else the one on its first page."""

import re
from collections import Counter
from typing import Any, NamedTuple

from kith.ingest.extract.pdf import right_to_left
from kith.ingest.extract.pdf.layout import FLAGS, Block, blocks_of

_PLACEHOLDER = re.compile(
    r"untitled|\(anonymous\)|about:blank|microsoft \w+ - |slide 1$|powerpoint presentation"
    r"|.*\.(docx?|xlsx?|pptx?|odt|rtf|txt|md|html?|pdf|ps|dvi|tex|indd|qxd|jpe?g|png|tiff?)$",
    re.IGNORECASE,
)
_LARGER = 1.1  # times the size of the body's type
_LONGEST = 200
_MOST_PLAIN_WORDS = 12


class _Line(NamedTuple):
    box: Block
    size: float


def stated_title(title: str) -> str:
    """Empty if it is only what a program filled in."""
    return "" if _PLACEHOLDER.match(title) else title.strip()


def printed_title(page: Any) -> str:
    """The largest type near the top. On a page in one size of type, a short first line that stands alone."""
    text, blocks = page.get_text("dict", flags=FLAGS), blocks_of(page)
    lines = [_line(line) for block in text["blocks"] for line in block.get("lines", ()) if line["dir"][0] > 0.9]
    lines = [line for line in lines if sum(map(str.isalpha, line.box.text)) > 1]  # not an initial, or a page number
    if not lines:
        return ""
    characters: Counter[float] = Counter()
    for line in lines:
        characters[line.size] += len(line.box.text)
    body = characters.most_common(1)[0][0]
    upper = sorted((line for line in lines if line.box.top < 0.6 * text["height"]), key=lambda line: line.box.top)
    largest = max((line.size for line in upper), default=0)
    if largest < _LARGER * body and largest <= min(characters) * _LARGER:
        return _standing_alone(blocks)
    title: list[Block] = []
    for line in upper:
        if line.size == largest and (not title or line.box.top - title[-1].bottom < largest):
            title.append(line.box)
    words = " ".join(line.text for line in title)
    if right_to_left.occurs_in(words):  # whose order is right only in the blocks
        words = min(blocks, key=lambda block: abs(block.top - title[0].top)).text
    # On a cover, the title is itself the commonest type.
    return words if len(words) <= _LONGEST and (largest >= _LARGER * body or len(lines) < 10) else ""


def _line(line: dict[str, Any]) -> _Line:
    size = max((span["size"] for span in line["spans"] if span["text"].strip()), default=0)
    return _Line(Block._make([*line["bbox"], "".join(span["text"] for span in line["spans"])]), round(size, 1))


def _standing_alone(blocks: list[Block]) -> str:
    first = min(blocks, key=lambda block: block.top).text.strip()
    is_short_line = "\n" not in first and 1 < len(first.split()) <= _MOST_PLAIN_WORDS
    is_page_number = re.search(r"(?i)\bpage \d", first)
    return first if len(blocks) > 1 and is_short_line and first[-1] not in ".,:;!" and not is_page_number else ""
