"""Excel 2003's XML, which many web applications export under the name .xls."""

import itertools
from collections.abc import Iterator
from typing import BinaryIO

from kith.ingest.extract.package import Element, attribute, count, is_true, local_name, stream
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.sheets.number_format import GENERAL, shown
from kith.ingest.extract.sheets.workbook import MOST_COLUMNS, Row, write_sheet
from kith.ingest.extract.writer import Writer

_NAMED_FORMATS = {"Percent": "0.00%", "Fixed": "0.00", "Standard": "#,##0.00", "Currency": "#,##0.00"}


def read(file: BinaryIO, ending: str) -> Extracted:
    writer = Writer()
    codes: dict[str, str] = {}
    for element in stream(file, "Style", "Worksheet"):
        if local_name(element) == "Style":
            code = attribute(element.find("{*}NumberFormat"), "Format")
            codes[attribute(element, "ID")] = _NAMED_FORMATS.get(code, code if "0" in code else GENERAL)
        elif "Hidden" not in element.findtext("{*}WorksheetOptions/{*}Visible", ""):
            write_sheet(writer, attribute(element, "Name"), _rows(element, codes))
    return writer.done("xls", {})


def _rows(sheet: Element, codes: dict[str, str]) -> Iterator[Row]:
    columns = _placed(sheet.iter("{*}Column"), "Span")
    hidden = set(itertools.chain.from_iterable(span for span, each in columns if is_true(attribute(each, "Hidden"))))
    is_filtered = sheet.find("{*}AutoFilter/{*}AutoFilterColumn") is not None
    for row in sheet.iter("{*}Row"):
        if is_filtered or not is_true(attribute(row, "Hidden")):
            cells = _placed(row.iterfind("{*}Cell"), "MergeAcross")
            yield {span.start: _text(cell, codes) for span, cell in cells if span.start not in hidden}


def _placed(elements: Iterator[Element], more: str) -> Iterator[tuple[range, Element]]:
    """Each with the columns that it covers. It follows the last one, unless it states its place."""
    following = 1
    for element in elements:
        first = count(attribute(element, "Index"), following)
        following = min(first + 1 + count(attribute(element, more), 0), MOST_COLUMNS)
        yield range(first, following), element


def _text(cell: Element, codes: dict[str, str]) -> str:
    if (data := cell.find("{*}Data")) is None:
        return ""
    text, kind = "".join(data.itertext()), attribute(data, "Type")
    if kind == "DateTime":
        return text.removesuffix(".000").removesuffix("T00:00:00")
    try:
        return shown(float(text), codes.get(attribute(cell, "StyleID"), GENERAL)) if kind == "Number" else text
    except ValueError:
        return text
