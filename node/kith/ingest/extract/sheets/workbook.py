"""XLSX, XLS and ODS: every sheet, one row to a line, under the sheet's name and its header row."""

import contextlib
import shutil
import tempfile
from collections.abc import Sequence
from itertools import islice, repeat
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from kith.ingest.extract.office.drawing import write_embedded, write_shapes
from kith.ingest.extract.package import Package
from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.table import header_of
from kith.ingest.extract.writer import Writer

_ROWS_AT_ONCE = 2000


def read(file: BinaryIO, ending: str) -> Extracted:
    zipped = file.read(2) == b"PK"
    file.seek(0)
    package, writer = Package(file) if zipped or ending != "xls" else None, Writer()
    file.seek(0)
    workbook = CalamineWorkbook.from_filelike(file) if package else _old_workbook(file)
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        rows = iter(sheet.iter_rows() if sheet.height else ())
        writer.page(name)
        writer.context(1, name)
        header = ""
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            columns = [_shown(column) for column in zip(*batch, strict=True)]
            header = header or header_of(list(filter(any, islice(zip(*columns, strict=True), 200))))
            writer.context(2, header)
            lines = map(str.strip, map(" | ".join, zip(*columns, strict=True)), repeat("| "))
            writer.paragraph("\n".join(filter(None, lines)), b"\n")
    if not package:
        return writer.done(ending, {})
    writer.page(None)
    writer.context(1, "")
    for part in package.names:
        if part.startswith(("xl/drawings/drawing", "xl/comments")) and part.endswith(".xml"):
            write_shapes(writer, package.xml(part))
            write_embedded(writer, package, part)
    return writer.done(ending, *package.properties())


def _old_workbook(file: BinaryIO) -> CalamineWorkbook:
    """calamine tells a locked file from a damaged one only if it has a name that ends in .xls."""
    with contextlib.suppress(CalamineError):
        return CalamineWorkbook.from_filelike(file)
    file.seek(0)
    with tempfile.NamedTemporaryFile(suffix=".xls") as named:
        shutil.copyfileobj(file, named)
        named.flush()
        try:
            return CalamineWorkbook.from_path(named.name)
        except PasswordError:
            raise SkippedError("locked", "it needs a password") from None


def _shown(column: tuple[Any, ...]) -> Sequence[str]:
    """Most columns hold one kind of value, and those are turned into text in one step."""
    kinds = set(map(type, column))
    if kinds == {str}:
        return column
    if kinds <= {float, int}:
        return (("%.15g " if float in kinds else "%d ") * len(column) % column).split()
    return [
        cell if type(cell) is str else f"{cell:.15g}" if type(cell) is float else str(cell).removesuffix(" 00:00:00")
        for cell in column
    ]
