"""When each document's text was last added or changed, and a fair choice among those that are new to a reader."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import apsw
from msgspec import Struct

from kith.support.times import now_ms
from kith_protocol.codec import decode
from kith_protocol.manifest import DocumentRecord
from kith_protocol.news import Since

UNKNOWN_SEQ = 0  # it came with a first copy or an upgrade, so only its time says whether it is new

_HOUR_MS = 3_600_000
_BULK = 10  # more documents than this in one burst are an import
_FEW = 3  # of an import's documents, how many are shown before anything else's turn

_IS_NEW = "CASE WHEN :seq IS NULL OR {seq} = 0 THEN {at} > :at ELSE {seq} > :seq END"
_CHANGED = _IS_NEW.format(seq="seq", at="at")
_ADDED = _IS_NEW.format(seq="added_seq", at="added_at")


class Item(Struct, frozen=True):
    document: int
    added: bool  # rather than changed
    at: int
    tier: int  # 0 for most; higher for the later documents of an import, which are shown after all others


class _Burst(NamedTuple):
    """Documents that arrived in one folder within one hour."""

    key: str
    size: int
    newest: int

    @property
    def top_folder(self) -> str:
        return self.key.split("/")[1]


class _Place(NamedTuple):
    tier: int
    burst: _Burst


def note(db: apsw.Connection, document: int, record: DocumentRecord, old: DocumentRecord | None, seq: int) -> None:
    """A move, a new tag or a file that was only touched is not news."""
    if old and old.text == record.text:
        return
    at = min(record.indexed, now_ms())  # an origin's clock may be ahead
    folder = "/".join(record.path.split("/")[1:-1][:2])
    db.execute(
        """INSERT INTO news VALUES (?1, ?2, ?3, ?4, ?3, ?4)
           ON CONFLICT (document) DO UPDATE SET burst = ?2, seq = ?3, at = ?4""",
        (document, f"{at // _HOUR_MS}/{folder}", seq, at),
    )


def note_all(db: apsw.Connection) -> None:
    """For a store that was made before any of this was recorded."""
    for number, record in db.execute("SELECT number, record FROM documents"):
        note(db, number, decode(record, DocumentRecord), None, UNKNOWN_SEQ)


def among(db: apsw.Connection, since: Since, numbers: list[int]) -> list[Item]:
    """Those of these documents that are new."""
    one = f"SELECT document, {_ADDED}, at FROM news WHERE document = :number AND {_CHANGED}"
    rows = db.executemany(one, [{"number": number, "seq": since.seq, "at": since.at} for number in numbers])
    return [Item(document, bool(added), at, 0) for document, added, at in rows]


def record_of(db: apsw.Connection, item: Item) -> bytes:
    return bytes(db.execute("SELECT record FROM documents WHERE number = ?", (item.document,)).get)


def new_documents(db: apsw.Connection, since: Since) -> list[int]:
    rows = db.execute(f"SELECT document FROM news WHERE {_CHANGED}", {"seq": since.seq, "at": since.at})
    return [document for (document,) in rows]


def choose(db: apsw.Connection, since: Since, limit: int) -> tuple[list[Item], int]:
    """Up to `limit` new documents, chosen so that an import does not bury the rest; and how many there are in all."""
    bound = {"seq": since.seq, "at": since.at}
    grouped = f"SELECT burst, count(*), max(at) FROM news WHERE {_CHANGED} GROUP BY burst"
    bursts = [_Burst(*row) for row in db.execute(grouped, bound)]
    total = sum(burst.size for burst in bursts)
    places = sorted(_places(bursts, limit), key=lambda place: (place.tier, -place.burst.newest))[:limit]
    newest = (
        f"SELECT document, {_ADDED}, at FROM news WHERE burst = :burst AND {_CHANGED} ORDER BY at DESC LIMIT :count"
    )
    rows = {
        burst: iter(db.execute(newest, bound | {"burst": burst.key, "count": count}).fetchall())
        for burst, count in Counter(place.burst for place in places).items()
    }
    items = []
    for position, place in enumerate(places):
        document, added, at = next(rows[place.burst])
        tier = max(place.tier, position // _BULK) if total > limit else place.tier  # nor may one busy store
        items.append(Item(document, bool(added), at, tier))
    return items, total


def _places(bursts: list[_Burst], limit: int) -> Iterator[_Place]:
    """An import may be one large burst, or many small ones under one top folder. Smaller bursts go first."""
    by_top: dict[str, list[_Burst]] = {}
    for burst in sorted(bursts, key=lambda burst: (burst.size, -burst.newest)):
        by_top.setdefault(burst.top_folder, []).append(burst)
    for alike in by_top.values():
        places = [
            _Place(nth // _FEW if burst.size > _BULK else 0, burst)
            for burst in alike[:limit]
            for nth in range(min(burst.size, limit))
        ]
        is_import = sum(burst.size for burst in alike) > 2 * _BULK
        for position, place in enumerate(sorted(places, key=lambda place: place.tier)[:limit]):
            yield _Place(max(place.tier, position // (2 * _FEW)), place.burst) if is_import else place
