"""The text boxes, headers and footers of an XLS, which xlrd passes over. The records are those of [MS-XLS]."""

import io
import struct
from collections.abc import Iterator

import olefile

from kith.ingest.extract.sheets.workbook import margin_text

_BEGIN, _END, _SHEET_LIST, _TEXT_OBJECT, _CONTINUE, _HEADER, _FOOTER = 0x809, 0x0A, 0x85, 0x1B6, 0x3C, 0x14, 0x15


def texts_by_sheet(data: bytes) -> dict[str, list[str]]:
    """A cell's comment is a text object too, so it is among these."""
    with olefile.OleFileIO(io.BytesIO(data)) as storage:
        stream = storage.openstream("Workbook").read()
    listed = (body for kind, body in _records(stream, 0) if kind == _SHEET_LIST)
    return {_characters(body[7:]): list(_texts(stream, int.from_bytes(body[:4], "little"))) for body in listed}


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Those of the workbook's or the sheet's part that begins here, with the charts inside it."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        yield kind, stream[at + 4 : at + 4 + size]
        at += 4 + size
        if kind == _BEGIN:
            depth += 1
        elif kind == _END and (depth := depth - 1) <= 0:
            return


def _texts(stream: bytes, at: int) -> Iterator[str]:
    text, length = "", 0
    for kind, body in _records(stream, at):
        if kind in (_HEADER, _FOOTER):
            yield margin_text(_characters(body[2:]))
        elif kind == _TEXT_OBJECT:
            text, length = "", int.from_bytes(body[10:12], "little")
        elif kind == _CONTINUE and len(text) < length:
            text += _characters(body)
            if len(text.encode("utf-16-le")) >= 2 * length:
                yield text
                length = 0


def _characters(data: bytes) -> str:
    """After a flag that tells whether each takes two bytes."""
    return data[1:].decode("utf-16-le" if int.from_bytes(data[:1]) & 1 else "latin-1", "replace")
