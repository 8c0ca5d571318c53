"""XLS, the workbooks of before 2007."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import olefile
import xlrd

from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.sheets.number_format import BUILT_IN, GENERAL, shown
from kith.ingest.extract.sheets.workbook import Row, write_sheet
from kith.ingest.extract.sheets.xls_shapes import texts_by_sheet
from kith.ingest.extract.writer import Writer

_EXCEL_97 = 80
_FILTER_NAME = "_FilterDatabase"  # which a sheet has once a filter is set on it


def read(file: BinaryIO, ending: str) -> Extracted:
    data = file.read()
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # which Excel ignores too, and some exporters always write
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise SkippedError("locked", "it needs a password") from error
        raise
    writer = Writer()
    shapes = texts_by_sheet(data) if book.biff_version >= _EXCEL_97 and data.startswith(olefile.MAGIC) else {}
    filtered = {name.scope for name in book.name_obj_list if name.name == _FILTER_NAME}
    codes = {style.xf_index: _code(book, style.format_key) for style in book.xf_list}
    for sheet in book.sheets():
        if sheet.visibility:
            continue
        hidden_rows = set() if sheet.number in filtered else _hidden(sheet.rowinfo_map)
        hidden_columns = _hidden(sheet.colinfo_map)
        write_sheet(writer, sheet.name, _rows(sheet, codes, hidden_rows, hidden_columns))
        notes = sheet.cell_note_map.values()
        hidden_notes = {note.text for note in notes if note.rowx in hidden_rows or note.colx in hidden_columns}
        for text in shapes.get(sheet.name, ()):
            if text not in hidden_notes:
                writer.paragraph(text)
    return writer.done("xls", {})


def _code(book: Any, key: int) -> str:
    """xlrd fills in an American date for the formats that follow the reader's country."""
    stated = book.format_map[key].format_str if key in book.format_map and key not in (14, 22) else None
    return stated or BUILT_IN.get(key, GENERAL)


def _hidden(lines: dict[int, Any]) -> set[int]:
    """Of rows or columns. One that is only folded away in a group is not hidden."""
    return {at for at, line in lines.items() if line.hidden and not line.outline_level}


def _rows(sheet: Any, codes: dict[int, str], hidden_rows: set[int], hidden_columns: set[int]) -> Iterator[Row]:
    for at in range(sheet.nrows):
        if at not in hidden_rows:
            cells = ((column, cell) for column, cell in enumerate(sheet.row(at)) if column not in hidden_columns)
            yield {column: _text(cell, codes, bool(sheet.book.datemode)) for column, cell in cells if cell.value != ""}


def _text(cell: Any, codes: dict[int, str], from_1904: bool) -> str:
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, ""))
    return shown(cell.value, codes.get(cell.xf_index, GENERAL), from_1904)
