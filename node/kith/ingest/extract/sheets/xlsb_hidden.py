"""What is hidden in an XLSB workbook, read from its records as [MS-XLSB] lays them out."""

import struct
from collections.abc import Iterator

from msgspec import Struct

from kith.ingest.extract.package import Package
from kith.ingest.extract.sheets.workbook import MOST_COLUMNS

# The kinds of record
_ROW = 0
_CELLS = range(2, 12)
_FORMAT = 44
_STYLE = 47
_COLUMNS = 60
_SHEET = 156
_FILTERED_COLUMN = 163
_CELL_STYLES_BEGIN = 617
_CELL_STYLES_END = 618

_ROW_HIDDEN, _COLUMN_HIDDEN, _OUTLINE_LEVEL = 0x1000, 0x0001, 0x0700


class Hidden(Struct):
    """Counted from 0. As in XLSX, what is only folded in a group or passed over by a filter is not hidden."""

    rows: set[int] = set()
    columns: set[int] = set()
    cells: set[tuple[int, int]] = set()  # by row and column, for a format that shows nothing

    def covers(self, row: int, column: int) -> bool:
        return row in self.rows or column in self.columns or (row, column) in self.cells


def hidden_by_sheet(package: Package) -> dict[str, Hidden]:
    main, found = package.main_part(), {}
    related, blank = package.related(main), _blank_styles(package, main)
    for kind, body in _records(package.read(main)):
        if kind == _SHEET:
            reference, end = _string(body, 8)
            if reference in related:
                found[_string(body, end)[0]] = _hidden_in(package, related[reference].part, blank)
    return found


def _hidden_in(package: Package, part: str, blank_styles: set[int]) -> Hidden:
    hidden, row, is_filtered = Hidden(), 0, False
    for kind, body in _records(package.read(part)):
        if kind == _ROW:
            row, flags = struct.unpack_from("<I6xH", body)
            if flags & (_ROW_HIDDEN | _OUTLINE_LEVEL) == _ROW_HIDDEN:
                hidden.rows.add(row)
        elif kind == _COLUMNS:
            first, last, flags = struct.unpack_from("<II8xH", body)
            if flags & (_COLUMN_HIDDEN | _OUTLINE_LEVEL) == _COLUMN_HIDDEN:
                hidden.columns.update(range(first, min(last + 1, MOST_COLUMNS)))
        elif kind == _FILTERED_COLUMN:
            is_filtered = True
        elif blank_styles and kind in _CELLS and int.from_bytes(body[4:7], "little") in blank_styles:
            hidden.cells.add((row, int.from_bytes(body[:4], "little")))
    tables = (record for table in package.parts(part, "table") for record in _records(package.read(table)))
    if is_filtered or any(kind == _FILTERED_COLUMN for kind, _ in tables):
        hidden.rows.clear()
    return hidden


def _blank_styles(package: Package, main: str) -> set[int]:
    """The cell styles whose format is `;;;`."""
    blank_formats, formats, listing = set(), [], False
    for kind, body in (record for part in package.parts(main, "styles") for record in _records(package.read(part))):
        if kind == _FORMAT and _string(body, 2)[0] == ";;;":
            blank_formats.add(body[:2])
        elif kind in (_CELL_STYLES_BEGIN, _CELL_STYLES_END):
            listing = kind == _CELL_STYLES_BEGIN
        elif kind == _STYLE and listing:
            formats.append(body[2:4])
    return {style for style, format in enumerate(formats) if format in blank_formats}


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, at = _varint(data, at)
        size, at = _varint(data, at)
        yield kind, data[at : at + size]
        at += size


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Seven bits to a byte, in at most four bytes. Also returns where it ends."""
    value = 0
    for shift in (0, 7, 14, 21):
        byte, at = data[at], at + 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value, at


def _string(body: bytes, at: int) -> tuple[str, int]:
    """Also returns where it ends."""
    end = at + 4 + 2 * int.from_bytes(body[at : at + 4], "little")
    return body[at + 4 : end].decode("utf-16-le", "replace"), end
