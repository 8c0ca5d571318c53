"""The web page in Chromium: from a keystroke to painted hits at 100,000 chunks, and opening a 5 MB document."""

import shutil

import numpy as np
from playwright.sync_api import sync_playwright

from tests.bench import corpus
from tests.bench.measuring import rfcs, warm
from tests.bench.mixed import built
from tests.homes import Home, write_files
from tests.page.person import Person, launch

DOCUMENT_BYTES = 5_000_000
QUERIES, WARM_UP = 15, 3
PAUSE_MS = 40  # between a paint and the next key

# Notes the time from each key's own timestamp to the frame after the one that shows its hits.
TIME_KEYS = """() => {
  window.times = [];
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), { capture: true });
  new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - pressed))))
    .observe(document.querySelector(".results"), { attributeFilter: ["data-query"] });
}"""
TIME_OPENING = """(link) => new Promise((done) => {
  const began = performance.now();
  const look = () => requestAnimationFrame(() => document.querySelector(".part mark") ? setTimeout(() => done(performance.now() - began)) : look());
  link.click();
  look();
})"""


def keystrokes(person, queries):
    page, pressed = person.page, 0
    page.evaluate(TIME_KEYS)
    times = []
    for number, query in enumerate(queries):
        page.get_by_role("searchbox").select_text()
        for letter in " ".join(query.encode("ascii", "ignore").decode().split()[:4]):
            page.keyboard.press(letter)
            pressed += 1
            while len(so_far := page.evaluate("times")) < pressed:
                page.wait_for_timeout(PAUSE_MS)
            if number >= WARM_UP:
                times.append(so_far[-1])
            page.wait_for_timeout(PAUSE_MS)
    median, p95 = np.percentile(times, [50, 95])
    print(f"Keystroke to painted hits, {len(times)} keys: median {median:.0f} ms, p95 {p95:.0f} ms (target 100 ms)")


def long_documents(data, work):
    """Each has one word of its own, four fifths of the way in."""
    prose = "".join(file.read_text(errors="ignore") for file in sorted(rfcs(data, work).rglob("*.md")))
    rows = "Number,Name,Amount\n" + "".join(f"{at},item {at % 997},{at % 89}.50\n" for at in range(260_000))
    code = "".join(f"def step_{at}(value):\n    return value * {at}  # scales\n\n\n" for at in range(100_000))
    files = {}
    for name, text in {"markdown.md": prose, "plain.txt": prose, "table.csv": rows, "code.py": code}.items():
        text = (text * (DOCUMENT_BYTES // len(text) + 1))[:DOCUMENT_BYTES]
        at = text.index("\n", len(text) * 4 // 5)
        files[name] = f"{text[:at]}\nneedle{name.partition('.')[0]}\n{text[at:]}"
    return files


def opening(browser, data, work):
    shutil.rmtree(work / "long", ignore_errors=True)
    home, files = Home(work / "long" / "home"), long_documents(data, work)
    try:
        home.node.add(write_files(work / "long" / "files", files))
        person = Person(browser, home.serve(), "desk")
        for name in files:
            person.search(f'"needle{name.partition(".")[0]}"')
            person.page.wait_for_timeout(1000)
            took = person.hits.get_by_role("link").first.evaluate(TIME_OPENING)
            print(f"Opening 5 MB of {name} at its passage, the first time: {took:.0f} ms (target 1000 ms)")
            person.page.go_back()
    finally:
        home.close()


def main(data, work):
    root, queries = built(data, work, 1), corpus.queries(data, work)
    with sync_playwright() as playwright:
        browser, home = launch(playwright), Home(root / "kith", model="default")
        try:
            warm(home.path)
            person = Person(browser, home.serve(), "desk")
            person.page.wait_for_timeout(10_000)  # the daemon looks over its folders, and loads the model
            keystrokes(person, queries[-(QUERIES + WARM_UP) :])
            person.context.close()
        finally:
            home.close()
        opening(browser, data, work)
