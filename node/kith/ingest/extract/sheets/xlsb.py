"""XLSB, Excel's binary workbooks. calamine gives their values, but neither formats nor hidden rows and columns."""

from typing import BinaryIO

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from kith.ingest.extract.package import Package
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.sheets.number_format import GENERAL, shown
from kith.ingest.extract.sheets.workbook import write_sheet
from kith.ingest.extract.writer import Writer


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    file.seek(0)
    workbook = CalamineWorkbook.from_filelike(file)
    for listed in workbook.sheets_metadata:
        if listed.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(listed.name, load_merged_cells=False)
            rows = sheet.iter_rows() if sheet.height else ()
            write_sheet(writer, listed.name, (dict(enumerate(map(_text, row))) for row in rows))
    return writer.done("xlsb", *package.properties())


def _text(value: object) -> str:
    if isinstance(value, str | float):
        return shown(value, GENERAL)
    return str(value).removesuffix(" 00:00:00")
