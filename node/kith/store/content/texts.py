"""A document's text, byte for byte."""

import apsw

from kith.store.sqlite.compression import compress, decompress

_PART = 16_384
_PARTS_BITS = 20  # a part's id is its document's number, then its own


def compressed(text: bytes) -> list[bytes]:
    return [compress(text[at : at + _PART]) for at in range(0, len(text), _PART)]


def write(db: apsw.Connection, document: int, parts: list[bytes]) -> None:
    first = document << _PARTS_BITS
    db.execute("DELETE FROM texts WHERE id >= ? AND id < ?", (first, first + (1 << _PARTS_BITS)))
    db.executemany("INSERT INTO texts VALUES (?, ?)", enumerate(parts, first))


def read(db: apsw.Connection, document: int, start: int, end: int) -> bytes:
    first = document << _PARTS_BITS
    parts = db.execute(
        "SELECT data FROM texts WHERE id BETWEEN ? AND ? ORDER BY id",
        (first + start // _PART, first + (end - 1) // _PART),
    )
    return b"".join([decompress(data) for (data,) in parts])[start % _PART : start % _PART + end - start]
