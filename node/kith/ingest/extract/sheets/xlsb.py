"""XLSB, Excel's binary workbooks. calamine gives their values, without their formats."""

from collections.abc import Iterator
from typing import BinaryIO

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from kith.ingest.extract.package import Package
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.sheets.number_format import GENERAL, shown
from kith.ingest.extract.sheets.workbook import Row, write_sheet
from kith.ingest.extract.sheets.xlsb_hidden import Hidden, hidden_by_sheet
from kith.ingest.extract.writer import Writer


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    file.seek(0)
    workbook = CalamineWorkbook.from_filelike(file)
    hidden = hidden_by_sheet(package)
    for listed in workbook.sheets_metadata:
        if listed.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(listed.name, load_merged_cells=False)
            write_sheet(writer, listed.name, _rows(sheet, hidden[listed.name]))
    return writer.done("xlsb", *package.properties())


def _rows(sheet: CalamineSheet, hidden: Hidden) -> Iterator[Row]:
    """calamine begins at the sheet's first row, but at its first column that is used."""
    if sheet.start:
        for row, values in enumerate(sheet.iter_rows()):
            cells = enumerate(values, sheet.start[1])
            yield {column: _text(value) for column, value in cells if not hidden.covers(row, column)}


def _text(value: object) -> str:
    if isinstance(value, str | float):
        return shown(value, GENERAL)
    return str(value).removesuffix(" 00:00:00")
