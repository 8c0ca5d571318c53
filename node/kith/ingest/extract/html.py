"""HTML: the article, without the menus and banners around it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import BinaryIO, NamedTuple

from lxml import etree

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.html_cleaning import drop_hidden, drop_surroundings, text_of
from kith.ingest.extract.package import Element, count
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.table import Cell, Grid
from kith.ingest.extract.writer import Writer, one_line, table_row

_PARSER = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False)
_BLOCKS = frozenset(
    """address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer form header hr
    legend main nav ol p section summary table td th ul center""".split()  # noqa: SIM905
)
_LINES = ("li", "br")
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_LONGEST_DATA_ROW = 4000
_META = {
    "author": "creator",
    "description": "description",
    "og:description": "description",
    "date": "date",
    "article:published_time": "date",
    "og:site_name": "publisher",
    **{f"dc.{name}": name for name in ("creator", "date", "description", "publisher", "rights", "subject")},
}


class Chapter(NamedTuple):
    """An entry of a table of contents."""

    level: int
    title: str


def read(file: BinaryIO, ending: str) -> Extracted:
    return read_page(as_utf8(file.read()), {})


def read_page(markup: bytes, known: Mapping[str, str]) -> Extracted:
    """`known` is metadata from outside the page, which fills in what the page does not state."""
    root, writer = parse(markup), Writer()
    fields = {"title": root.findtext(".//head/title"), "language": root.get("lang")}
    tags = []
    for meta in root.iter("meta"):
        name = (meta.get("name") or meta.get("property") or "").lower()
        if name in _META:
            fields.setdefault(_META[name], meta.get("content"))
        elif name == "keywords":
            tags += meta.get("content", "").split(",")
    drop_hidden(root)
    fields["title"] = fields["title"] or next(map(text_of, root.iter("h1")), "")
    drop_surroundings(root)
    _Page(writer, 0, {}).write(root)
    return writer.done("html", {**known, **{name: value for name, value in fields.items() if value}}, tags)


def parse(markup: bytes) -> Element:
    # Browsers show what follows a stray end of the page, and libxml2 would drop it.
    root = etree.fromstring(re.sub(rb"(?i)</(?:body|html)\s*>", b"", markup) or b" ", _PARSER)
    return etree.Element("html") if root is None else root


def write_html(writer: Writer, markup: bytes, below: int, chapters: Mapping[str, Chapter] | None = None) -> None:
    """Add UTF-8 markup to a larger document, with its headings under the level `below`.

    `chapters` are by the id of the element at which each begins, with an empty id for the very start.
    """
    root = parse(markup)
    drop_hidden(root)
    _Page(writer, below, dict(chapters or {})).write(root)


class _Page:
    def __init__(self, writer: Writer, below: int, chapters: dict[str, Chapter]) -> None:
        self._writer, self._below, self._chapters = writer, below, chapters
        self._words: list[str] = []  # of the open line
        self._lines: list[str] = []  # of the open paragraph
        self._grids: dict[Element, Grid] = defaultdict(Grid)
        self._chapter: Chapter | None = None
        self._chapter_rank = 0  # the level of the heading that repeated its title, if one did

    def write(self, root: Element) -> None:
        """Not by recursion, since unclosed tags nest a page thousands deep."""
        self._begin_chapter("")
        walk = etree.iterwalk(root, ("start", "end"))
        for event, element in walk:
            if event == "end":
                self._break_at(element)
                self._words.append(element.tail or "")
            elif self._write_whole(element):
                walk.skip_subtree()
            else:
                self._begin_chapter(element.get("id") or element.get("name"))
                self._break_at(element)
                self._words.append(element.text or "")
        self._end_paragraph()

    def _write_whole(self, element: Element) -> bool:
        """Write a heading, a block of code or a row of data, and tell whether it was one."""
        is_row = element.tag == "tr" and _is_data(element)
        if not is_row and element.tag not in _LEVELS and element.tag != "pre":
            return False
        for each in element.iter(etree.Element):
            self._begin_chapter(each.get("id") or each.get("name"))
            if each.tag in _LINES or each.tag in _BLOCKS:
                each.text, each.tail = f"\n{each.text or ''}", f"{'' if each.tag == 'br' else ' '}{each.tail or ''}"
        if is_row:
            self._add_row(element)
            return True
        self._end_paragraph()
        if element.tag == "pre":
            self._writer.paragraph(text_of(element))
        else:
            self._heading(_LEVELS[element.tag], text_of(element).replace("¶", ""))
        return True

    def _heading(self, rank: int, text: str) -> None:
        chapter = self._chapter
        if chapter and one_line(text).casefold() == one_line(chapter.title).casefold():
            self._chapter_rank = rank
        # The heading that repeats a chapter's title stands in its place, as do its equals that the contents omit.
        self._writer.heading(chapter.level if chapter and rank <= self._chapter_rank else self._below + rank, text)

    def _begin_chapter(self, id: str | None) -> None:
        if id is not None and (chapter := self._chapters.pop(id, None)):
            self._end_paragraph()
            self._writer.context(*chapter)
            self._chapter, self._chapter_rank = chapter, 0

    def _add_row(self, row: Element) -> None:
        table = next(row.iterancestors("table"), row)
        cells = self._grids[table].next_row(
            Cell(text_of(cell), count(cell.get("colspan")), count(cell.get("rowspan"))) for cell in row.iter("td", "th")
        )
        if table.get("role") == "presentation":  # whose empty cells are mere spacing
            cells = [cell for cell in cells if cell.strip()]
        self._end_line()
        self._lines.append(table_row(cells))

    def _break_at(self, element: Element) -> None:
        if element.tag in _BLOCKS:
            self._end_paragraph()
        elif element.tag in _LINES:
            self._end_line()

    def _end_line(self) -> None:
        self._lines.append(" ".join("".join(self._words).split()))
        self._words.clear()

    def _end_paragraph(self) -> None:
        self._end_line()
        self._writer.paragraph("\n".join(filter(None, self._lines)))
        self._lines.clear()


def _is_data(row: Element) -> bool:
    """Otherwise the row lays out a page, and its cells are read as blocks."""
    cells = list(row.iterchildren("td", "th"))
    if next(row.iterdescendants("table", "h1", "h2", "pre"), None) is not None or len(text_of(row)) > _LONGEST_DATA_ROW:
        return False
    return len(cells) > 1 or (len(cells) == 1 and len(cells[0]) < 4)
