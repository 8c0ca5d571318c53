"""ODS, which keeps each cell's text as it is shown."""

import itertools
from collections.abc import Iterator
from typing import BinaryIO

from lxml import etree

from kith.ingest.extract.office.opendocument import hiding_styles, inline_text, write_blocks
from kith.ingest.extract.package import Element, Package, attribute, count, local_name, stream
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.sheets.workbook import MOST_COLUMNS, Row, write_sheet
from kith.ingest.extract.writer import Writer

_VALUES = ("string-value", "date-value", "boolean-value", "value")


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    hiding = None
    lines = stream(package.open("content.xml"), "table-column", "table-row")
    for table, own in itertools.groupby(lines, _sheet_of):
        if table is None:
            continue
        if hiding is None:  # the styles stand before the first sheet
            hiding = hiding_styles(table.getroottree().getroot())
        if attribute(table, "style-name") not in hiding:
            asides = etree.Element("asides")
            asides.extend(table.findall("{*}shapes"))
            write_sheet(writer, attribute(table, "name"), _rows(own, asides))
            write_blocks(writer, asides)
    return writer.done("ods", *package.properties())


def _sheet_of(line: Element) -> Element | None:
    parent = line.getparent()
    return parent if parent is None or local_name(parent) == "table" else _sheet_of(parent)


def _rows(lines: Iterator[Element], asides: Element) -> Iterator[Row]:
    """The comments and shapes in the cells are moved to `asides`."""
    hidden_columns: set[int] = set()
    columns = 0
    for line in lines:
        if local_name(line) == "table-column":
            first, columns = columns, min(columns + count(attribute(line, "number-columns-repeated")), MOST_COLUMNS)
            if _is_hidden(line):
                hidden_columns.update(range(first, columns))
        elif not _is_hidden(line) and (row := _row(line, hidden_columns, asides)):
            yield from itertools.repeat(row, count(attribute(line, "number-rows-repeated")))


def _row(line: Element, hidden_columns: set[int], asides: Element) -> Row:
    row: Row = {}
    column = 0
    for cell in line:
        first = column
        anchored: list[Element] = []
        column = min(column + count(attribute(cell, "number-columns-repeated")), MOST_COLUMNS)
        text = inline_text(cell, anchored) if len(cell) else _value(cell)
        if anchored or text.strip():
            for at in range(first, column):
                if at not in hidden_columns:
                    row[at] = text
            if anchored and not hidden_columns.issuperset(range(first, column)):
                asides.extend(anchored)
    return row


def _value(cell: Element) -> str:
    """Of a cell that a program wrote with no text to show."""
    return next(filter(None, (attribute(cell, name) for name in _VALUES)), "")


def _is_hidden(line: Element) -> bool:
    """A row or column that is only filtered out, or folded away in a group, is not."""
    return attribute(line, "visibility") == "collapse" and not local_name(line.getparent()).endswith("-group")
