"""XLSX, streamed from its XML. The libraries that stream it give no number formats, or no hidden rows and columns."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import BinaryIO

from kith.ingest.extract.office.drawing import without_hidden_shapes, write_embedded, write_shapes
from kith.ingest.extract.package import Element, Package, attribute, count, is_true, local_name, stream
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.sheets.number_format import BUILT_IN, GENERAL, shown
from kith.ingest.extract.sheets.workbook import MOST_COLUMNS, Row, margin_text, write_sheet
from kith.ingest.extract.writer import Writer

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FILTER = re.compile(rb"<(?:\w+:)?filterColumn\b|filterMode=.(?:1|true)")
_DIGITS = "0123456789"


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    main = package.main_part()
    workbook, related = package.xml(main), package.related(main)
    cells = _Cells(package, main, any(is_true(each.get("date1904")) for each in workbook.iter("{*}workbookPr")))
    for listed in workbook.iterfind("{*}sheets/{*}sheet"):
        if listed.get("state", "visible") == "visible" and (found := related.get(attribute(listed, "id"))):
            sheet = _Sheet(package, found.part)
            write_sheet(writer, listed.get("name", ""), sheet.rows(cells))
            sheet.write_surroundings(writer)
    return writer.done(ending, *package.properties())


class _Cells:
    """Turns a cell into text, with the strings and formats that all sheets share."""

    def __init__(self, package: Package, main: str, from_1904: bool) -> None:
        self._from_1904 = from_1904
        # Not every writer lists its strings among the workbook's relationships.
        strings = next(iter(package.parts(main, "sharedStrings")), "xl/sharedStrings.xml")
        self._strings = [_string(each) for each in stream(package.open(strings), "si")] if strings in package else []
        styles = package.xml(next(iter(package.parts(main, "styles")), "xl/styles.xml"))
        codes = BUILT_IN | {
            count(each.get("numFmtId")): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        self._codes = {
            str(style): codes.get(count(each.get("numFmtId"), 0), GENERAL)
            for style, each in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }

    def text(self, cell: Element) -> str:
        kind, code = cell.get("t", "n"), self._codes.get(cell.get("s", "0"), GENERAL)
        value = ""
        for child in cell:
            if (name := local_name(child)) == "v":
                value = child.text or ""
            elif name == "is":
                return shown(_string(child), code)
        if not value:
            return ""
        if kind == "s":
            at = count(value.strip(), len(self._strings))
            return shown(self._strings[at], code) if at < len(self._strings) else ""
        if kind == "b":
            return "TRUE" if is_true(value) else "FALSE"
        try:
            if kind == "d":
                since = datetime.fromisoformat(value).replace(tzinfo=None) - datetime(1899, 12, 30)
                return value if code == GENERAL else shown(since.total_seconds() / 86_400, code)
            return shown(float(value) if kind == "n" else value, code, self._from_1904)
        except ValueError:  # text that is marked as a number or a date
            return value


class _Sheet:
    def __init__(self, package: Package, part: str) -> None:
        self._package, self._part = package, part
        self._hidden_rows: set[int] = set()
        self._hidden_columns: set[int] = set()
        self._margins: list[str] = []

    def rows(self, cells: _Cells) -> Iterator[Row]:
        is_filtered = cache(self._is_filtered)
        number = 0
        for element in stream(self._package.open(self._part), "col", "row", "headerFooter"):
            if (name := local_name(element)) == "headerFooter":
                self._margins += [margin_text(each.text or "") for each in element]
                continue
            if name == "col":
                if _is_hidden(element):
                    last = min(count(element.get("max")), MOST_COLUMNS)
                    self._hidden_columns.update(range(count(element.get("min")) - 1, last))
                continue
            number = count(element.get("r"), number + 1)
            if _is_hidden(element) and not is_filtered():
                self._hidden_rows.add(number)
                continue
            row, column = {}, -1
            for cell in element:
                column = _column(place.rstrip(_DIGITS)) if (place := cell.get("r")) else column + 1
                if len(cell) and column not in self._hidden_columns:
                    row[column] = cells.text(cell)
            yield row

    def write_surroundings(self, writer: Writer) -> None:
        """Comments, drawings, headers and footers. Call it after `rows`, which finds the cells that are hidden."""
        for part in self._package.parts(self._part, "comments"):
            for comment in self._package.xml(part).iter("{*}comment"):
                letters = comment.get("ref", "").rstrip(_DIGITS)
                row = count(comment.get("ref", "").removeprefix(letters))
                if row not in self._hidden_rows and _column(letters) not in self._hidden_columns:
                    write_shapes(writer, comment)
        for part in self._package.parts(self._part, "drawing"):
            drawing = without_hidden_shapes(self._package.xml(part))
            write_shapes(writer, drawing)
            write_embedded(writer, self._package, part, drawing)
        for text in dict.fromkeys(self._margins):
            writer.paragraph(text)

    def _is_filtered(self) -> bool:
        """A filter marks the rows that it passes over just as an author would, and is itself stated after them."""
        parts = [self._part, *self._package.parts(self._part, "table")]
        return any(_FILTER.search(self._package.read(part)) for part in parts)


def _is_hidden(line: Element) -> bool:
    """A row or column that is only folded away in a group is not."""
    return is_true(line.get("hidden")) and not count(line.get("outlineLevel"), 0)


@cache
def _column(letters: str) -> int:
    """From 0."""
    number = 0
    for letter in letters.upper().strip("$")[:4]:
        number = 26 * number + ord(letter) - ord("A") + 1
    return max(number - 1, 0)


def _string(item: Element) -> str:
    """Without the readings that Japanese text carries beside it."""
    text = ""
    for child in item:
        if (name := local_name(child)) == "t":
            text += child.text or ""
        elif name == "r":
            text += child.findtext("{*}t", "")
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text) if "_x" in text else text
