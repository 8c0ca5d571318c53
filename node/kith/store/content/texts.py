"""A document's text, byte for byte."""

import apsw

from kith.store.sqlite.compression import compress, decompress

_PART = 16_384
_PARTS_BITS = 20  # a part's id is its document's number, then its own


def write(db: apsw.Connection, document: int, text: bytes, unchanged: int = 0) -> None:
    """Only the parts that differ are written. The first `unchanged` bytes are known to be there already."""
    first, count = document << _PARTS_BITS, -(-len(text) // _PART)
    db.execute("DELETE FROM texts WHERE id >= ? AND id < ?", (first + count, first + (1 << _PARTS_BITS)))
    db.executemany(
        "INSERT INTO texts VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data WHERE data != excluded.data",
        ((first + at, compress(text[at * _PART : (at + 1) * _PART])) for at in range(unchanged // _PART, count)),
    )


def read(db: apsw.Connection, document: int, start: int, end: int) -> bytes:
    first = document << _PARTS_BITS
    parts = db.execute(
        "SELECT data FROM texts WHERE id BETWEEN ? AND ? ORDER BY id",
        (first + start // _PART, first + (end - 1) // _PART),
    )
    return b"".join([decompress(data) for (data,) in parts])[start % _PART : start % _PART + end - start]
