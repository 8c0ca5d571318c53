"""Fixed-width values for each chunk, kept in blocks, so that a search loads a million of them in one sweep.

A value of all zeros means none. Each block carries the stamp of the write that last changed it, and a reader that
holds an array fetches only the blocks with a later one.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Literal

import apsw

BLOCK = 1024

Name = Literal["chunks", "codes"]


def write(db: apsw.Connection, name: Name, values: Mapping[int, bytes], stamp: int) -> None:
    """Set each chunk's value. An empty one clears it."""
    for block, chunks in groupby(sorted(values), lambda chunk: chunk // BLOCK):
        data = bytearray(_block(db, name, block))
        before = bytes(data)
        for chunk in chunks:
            if value := values[chunk]:
                data = data or bytearray(len(value) * BLOCK)
            width = len(data) // BLOCK
            at = chunk % BLOCK * width
            data[at : at + width] = value or bytes(width)
        if data != before:
            write_block(db, name, block, bytes(data), stamp)


def write_block(db: apsw.Connection, name: Name, block: int, data: bytes, stamp: int) -> None:
    # An emptied block keeps its row, or readers would not learn of the change.
    data = data if data.count(0) < len(data) else b""
    db.execute(
        """INSERT INTO blocks (name, block, stamp, data) VALUES (?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET stamp = excluded.stamp, data = excluded.data""",
        (name, block, stamp, data),
    )


def clear(db: apsw.Connection, name: Name, stamp: int) -> None:
    db.execute("UPDATE blocks SET data = x'', stamp = ? WHERE name = ?", (stamp, name))


def read(db: apsw.Connection, name: Name, chunks: list[int]) -> dict[int, bytes]:
    values: dict[int, bytes] = {}
    for block, members in groupby(sorted(chunks), lambda chunk: chunk // BLOCK):
        data = _block(db, name, block)
        width = len(data) // BLOCK
        values |= {chunk: data[chunk % BLOCK * width : (chunk % BLOCK + 1) * width] for chunk in members}
    return values


def changed(db: apsw.Connection, name: Name, since: int) -> Iterator[tuple[slice, bytes]]:
    """The blocks written after a stamp, each with the chunks that it covers."""
    for block, data in db.execute("SELECT block, data FROM blocks WHERE name = ? AND stamp > ?", (name, since)):
        yield slice(block * BLOCK, (block + 1) * BLOCK), data


def _block(db: apsw.Connection, name: Name, block: int) -> bytes:
    return db.execute("SELECT data FROM blocks WHERE name = ? AND block = ?", (name, block)).get or b""
