"""Builds the text of a document that has none of its own, marking its headings and pages as it goes."""

import itertools
from collections.abc import Iterable, Mapping

from kith.ingest.extract.result import MOST_TEXT_BYTES, Extracted, Scan, Section, SkippedError
from kith.ingest.extract.scans import MOST_SCANS

_LONGEST_HEADING = 200
_DEEPEST_PATH = 6

Fields = Mapping[str, str | Iterable[str] | None]  # metadata as a file states it, by Dublin Core's names


def one_line(text: str, most: int = _LONGEST_HEADING) -> str:
    """At most `most` characters, with white space collapsed and no lone surrogate."""
    return " ".join(text[: most * 4].encode(errors="replace").decode().split())[:most]


def table_row(cells: Iterable[str]) -> str:
    """One line, in which a cell's column is the number of bars before it. So only the last empty cells may go."""
    return with_bars("\n".join([" ".join(cell.split()) for cell in cells]))


def with_bars(cells: str) -> str:
    """As `table_row`, for cells that stand one to a line."""
    return cells.rstrip("\n").replace("|", "\\|").replace("\n", " | ")


def dublin_core(fields: Fields) -> dict[str, str | list[str]]:
    """Leaves out what is empty."""
    listed = {
        name: [line for each in ([value] if isinstance(value, str) else value or ()) if (line := one_line(each, 1000))]
        for name, value in fields.items()
    }
    return {name: values[0] if len(values) == 1 else values for name, values in listed.items() if values}


class Outline:
    """The headings above the present place in a document."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def enter(self, level: int, heading: str) -> tuple[str, ...]:
        """Close the headings at this level and below, open this one, and return the path to it."""
        self._open = [(above, text) for above, text in self._open if above < level]
        if heading := one_line(heading):
            self._open.append((level, heading))
        return tuple(text for _, text in self._open[-_DEEPEST_PATH:])


class Writer:
    def __init__(self) -> None:
        self._text = bytearray()
        self._sections = [Section(0)]
        self._outline = Outline()
        self._scans: list[Scan] = []
        self._page_start = 0

    def page(self, page: int | str | None) -> None:
        self._begin(self._sections[-1].headings, page)
        self._page_start = len(self._text)

    def scan(self, key: bytes) -> None:
        """The rest of the present page is to be read by OCR."""
        if len(self._scans) == MOST_SCANS:
            raise SkippedError("too-large", f"it has more than {MOST_SCANS:,} scanned pages")
        section = self._sections[-1]
        page = section.page if isinstance(section.page, int) else None
        self._scans.append(Scan(key, page, section.headings, self._page_start, len(self._text)))

    def context(self, level: int, heading: str) -> None:
        """A heading that is not part of the text."""
        self._begin(self._outline.enter(level, heading), self._sections[-1].page)

    def heading(self, level: int, text: str) -> None:
        if text.strip():
            self.context(level, text)
            self.paragraph(" ".join(text.split()))

    def paragraph(self, text: str, end: bytes = b"\n\n") -> None:
        if text := text.rstrip().lstrip("\n"):
            self._text += text.encode(errors="replace")
            self._text += end
            if len(self._text) > MOST_TEXT_BYTES:
                raise SkippedError("too-large", f"it holds more than {MOST_TEXT_BYTES >> 20} MB of text")

    def table(self, rows: Iterable[Iterable[str]]) -> None:
        self.paragraph("\n".join(filter(None, map(table_row, rows))))

    def include(self, other: Extracted) -> None:
        """Add another document's text here, with its headings under the present ones."""
        above, page = self._sections[-1].headings, self._sections[-1].page
        sections = [Section(0), *other.sections, Section(len(other.text))]
        for section, following in itertools.pairwise(sections):
            self._begin((*above, *section.headings)[-_DEEPEST_PATH:], page)
            self.paragraph(other.text[section.start : following.start].decode())
        self._begin(above, page)

    def done(self, type: str, fields: Fields, tags: Iterable[str] = (), member: str = "") -> Extracted:
        if not self._text.strip() and not self._scans:
            raise SkippedError("no-text", "it holds no text")
        metadata = dublin_core(fields)
        title = metadata.get("title", "")
        sections = tuple(section for section in self._sections if section.start < len(self._text) - 1)
        text = bytes(self._text.rstrip()) + b"\n" if self._text else b""
        title = one_line(title if isinstance(title, str) else title[0])
        kept_tags = tuple(dict.fromkeys(filter(None, map(one_line, tags))))
        return Extracted(text, type, sections, title, metadata, kept_tags, member=member, scans=tuple(self._scans))

    def _begin(self, headings: tuple[str, ...], page: int | str | None) -> None:
        if (headings, page) != (self._sections[-1].headings, self._sections[-1].page):
            if self._sections[-1].start == len(self._text):
                self._sections.pop()
            self._sections.append(Section(len(self._text), headings, page))
