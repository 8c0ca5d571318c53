"""A document's headings, for its table of contents."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from msgspec import Struct

from kith.ingest.extract.markdown import read_markdown, structure_of
from kith.render.parts import fence_at, fences_in

MOST_HEADINGS = 5000
_MOST_BYTES_PARSED = 300_000
_HASHED_HEADING = re.compile(rb"\n(#{1,6} [^\n]{1,300})")


class Heading(Struct, frozen=True):
    level: int
    text: str
    start: int  # in bytes


def markdown_outline(text: bytes) -> list[Heading]:
    """Parsing a long document whole would be most of the time to open it, so there only `#` headings are found."""
    if len(text) > _MOST_BYTES_PARSED:
        return list(islice(_hashed_headings(text), MOST_HEADINGS))
    sections = read_markdown(text).sections[:MOST_HEADINGS]
    return [Heading(len(each.headings), each.headings[-1], each.start) for each in sections if each.headings]


def prose_outline(text: bytes, levels: Mapping[str, int]) -> list[Heading]:
    wanted, found, start = {heading.encode() for heading in levels}, [], 0
    for paragraph in text.split(b"\n\n") if wanted else ():
        if paragraph in wanted:
            found.append(Heading(levels[paragraph.decode()], paragraph.decode(), start))
        start += len(paragraph) + 2
    return found[:MOST_HEADINGS]


def _hashed_headings(text: bytes) -> Iterator[Heading]:
    fences = fences_in(text)
    for line in _HASHED_HEADING.finditer(b"\n" + text):
        if not fence_at(fences, line.start()):
            for heading in structure_of(line[1].decode(errors="ignore").encode()).headings:
                yield Heading(heading.level, heading.text, line.start())
