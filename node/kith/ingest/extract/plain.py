"""Plain text, JSON, reStructuredText and Org: the text as it stands."""

import re
from typing import BinaryIO

from kith.ingest.extract.decoding import as_utf8, with_line_feeds
from kith.ingest.extract.result import Extracted, Section
from kith.ingest.extract.writer import Outline, dublin_core, one_line

_SNIFFED = 4096
_ORG_HEADING = re.compile(rb"^(\*{1,9}) +(\S[^\n]*)", re.MULTILINE)
_ORG_KEYWORD = re.compile(
    rb"^(?:\xef\xbb\xbf)?#\+(title|author|date|filetags): *([^\n]*)", re.MULTILINE | re.IGNORECASE
)
_RST_HEADING = re.compile(rb"^(?:([=~^*#\"'+`-])\1{2,}\r?\n *)?(\S[^\n]*)\n([=~^*#\"'+`-])\3{2,}\r?$", re.MULTILINE)


def read(file: BinaryIO, ending: str) -> Extracted:
    start = file.read(_SNIFFED)
    if b"\0" in start:
        as_utf8(start)  # refuses a large binary file before all of it is read
    text = as_utf8(start + file.read())
    if ending == "org":
        return _org(text)
    if ending == "rst":
        return _restructured(text)
    return Extracted(text, ending if ending.isalnum() and not ending.isdigit() else "txt")


def _org(text: bytes) -> Extracted:
    outline = Outline()
    sections = tuple(
        Section(found.start(), outline.enter(len(found[1]), found[2].decode()))
        for found in _ORG_HEADING.finditer(with_line_feeds(text))
    )
    stated = {key.decode().lower(): value.decode() for key, value in _ORG_KEYWORD.findall(with_line_feeds(text))}
    title, date = one_line(stated.get("title", "")), stated.get("date", "").strip("<[ ")[:10]
    metadata = dublin_core({"title": title, "creator": stated.get("author"), "date": date})
    return Extracted(text, "org", sections, title, metadata, tuple(re.findall(r"[^:\s]+", stated.get("filetags", ""))))


def _restructured(text: bytes) -> Extracted:
    outline, sections = Outline(), []
    levels: dict[tuple[bytes, bytes], int] = {}  # a style's level is the order in which it first appears
    for found in _RST_HEADING.finditer(with_line_feeds(text)):
        level = levels.setdefault((found[1], found[3]), len(levels))
        sections.append(Section(found.start(), outline.enter(level, found[2].decode())))
    title = "".join(sections[0].headings) if sections else ""
    return Extracted(text, "rst", tuple(sections), title, dublin_core({"title": title}))
