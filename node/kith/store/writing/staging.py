"""What a sync has fetched so far. It lies beside the mirror, which changes only once all of it has been verified."""

from collections.abc import Generator
from itertools import groupby
from pathlib import Path

from msgspec import Struct, msgpack

from kith.store.sqlite.database import Database
from kith.store.sqlite.migrations import Migration
from kith_protocol.messages import Cursor, Piece, Prefix

_SCHEMA = """
CREATE TABLE place (data BLOB NOT NULL) STRICT;
CREATE TABLE pieces (slot INTEGER NOT NULL, offset INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (slot, offset)) STRICT;
"""


class Place(Struct, frozen=True):
    """Where a sync goes on from. One pass asks for every slot that changed after `since`."""

    base: int  # the seq of the mirror that the pieces will be applied to
    fingerprint: str
    since: int
    cursor: Cursor = Cursor()
    began: int | None = None  # the origin's seq when this pass began
    size: int = 0  # of all that has been fetched, in bytes
    whole: bool = False  # the first pass asked for every slot
    rewound: bool = False  # it asked again for what the copy has, so none of that may be skipped
    prefix: Prefix | None = None


class Staging:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, [Migration(_SCHEMA)], create=True)

    def resume(self, start: Place) -> Place:
        """Where an interrupted sync left off, unless that was for another state of the mirror."""
        with self.database.transaction() as db:
            data = db.execute("SELECT data FROM place").get
        if (
            data
            and (place := msgpack.decode(data, type=Place)).base == start.base
            and place.fingerprint == start.fingerprint
        ):
            return place
        self.clear()
        return start

    def clear(self) -> None:
        with self.database.transaction(write=True) as db:
            db.execute("DELETE FROM place; DELETE FROM pieces")

    def add(self, pieces: tuple[Piece, ...], place: Place) -> None:
        with self.database.transaction(write=True) as db:
            for piece in pieces:
                db.execute("DELETE FROM pieces WHERE slot = ? AND offset >= ?", (piece.slot, piece.offset))
                db.execute("INSERT INTO pieces VALUES (?, ?, ?)", (piece.slot, piece.offset, msgpack.encode(piece)))
            db.execute("REPLACE INTO place (rowid, data) VALUES (1, ?)", (msgpack.encode(place),))

    def pieces(self, slot: int) -> list[Piece]:
        with self.database.transaction() as db:
            rows = db.execute("SELECT data FROM pieces WHERE slot = ? ORDER BY offset", (slot,))
            return [msgpack.decode(data, type=Piece) for (data,) in rows]

    def drop(self, slot: int) -> None:
        with self.database.transaction(write=True) as db:
            db.execute("DELETE FROM pieces WHERE slot = ?", (slot,))

    def slots(self, below: int) -> list[int]:
        with self.database.transaction() as db:
            return [slot for (slot,) in db.execute("SELECT DISTINCT slot FROM pieces WHERE slot < ?", (below,))]

    def documents(self, below: int) -> Generator[list[Piece], None, None]:
        with self.database.transaction() as db:
            rows = db.execute("SELECT slot, data FROM pieces WHERE slot < ? ORDER BY slot, offset", (below,))
            for _, group in groupby(rows, lambda row: row[0]):
                yield [msgpack.decode(data, type=Piece) for _, data in group]
