"""Collections in which people look for one page: the Rust RFCs, and the manuals of PostgreSQL and Python's library.

Each author's one-line description of a page is taken out of the files, and kept to be used as a query.
"""

import json
import re

from tests.bench.corpus import MANUALS
from tests.bench.measuring import rfcs

NAMES = ("rfcs", "postgres")
HELD_OUT = "python"  # nothing was tuned on it

_SUMMARY = re.compile(r"^#+ Summary\s+(?:\[summary\].*\s+)?([A-Z][^#]{20,200}?[a-z`)]\.)\s", re.MULTILINE)
_PURPOSE = re.compile(r'(?<=</h2>)<p>[^<—]+ — (.+?)</p>(?=</div><div class="refsynopsisdiv">)', re.DOTALL)
_SYNOPSIS = re.compile(r"^ +:synopsis:(.+(?:\n {4,}[^: ].*)*)", re.MULTILINE)
_LISTED_PURPOSE = re.compile(r'<span class="refpurpose">.*?</span></dt>', re.DOTALL)


def _rfc_pages(data, work):
    for file in sorted((rfcs(data, work) / "text").glob("*.md")):
        text = file.read_text()
        if found := _SUMMARY.search(text):
            yield file.name, text.replace(found[1], "", 1), re.sub(r"\]\([^)]*\)|[][`*]", "", found[1])
        else:
            yield file.name, text, ""


def _postgres_pages(data, work):
    for file in sorted(MANUALS.glob("postgresql-doc-*/html/*.html")):
        text = _LISTED_PURPOSE.sub("</dt>", file.read_text())  # tables of contents repeat the descriptions
        if found := _PURPOSE.search(text):
            yield file.name, text.replace(found[0], "", 1), re.sub(r"<[^>]*>", "", found[1])
        else:
            yield file.name, text, ""


def _python_pages(data, work):
    for file in sorted(MANUALS.glob("python3*/html/_sources/library/*.txt")):
        name, text = file.name.replace(".rst.txt", ".md"), file.read_text()
        if found := _SYNOPSIS.search(text):  # the title often says the same, so it goes too
            yield name, re.sub(r" --- .*", "", _SYNOPSIS.sub("", text), count=1), found[1]
        else:
            yield name, text, ""


def written(data, name, work):
    """The folder of a collection's files, and the description of each that has one, by file name."""
    folder, kept = work / "files" / name, work / f"descriptions-{name}.json"
    if not kept.exists():
        folder.mkdir(parents=True, exist_ok=True)
        pages = {"rfcs": _rfc_pages, "postgres": _postgres_pages, HELD_OUT: _python_pages}[name]
        descriptions = {}
        for file, text, description in pages(data, work):
            (folder / file).write_text(text)
            if description:
                descriptions[file] = " ".join(description.split())
        kept.write_text(json.dumps(descriptions))
    return folder, json.loads(kept.read_text())
