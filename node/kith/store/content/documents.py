"""Finds and lists documents."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from kith.store.content import texts
from kith.store.content.chunks import listed
from kith.store.content.places import folder_range
from kith.store.store import Snapshot
from kith_protocol.codec import decode
from kith_protocol.manifest import DocumentRecord


class Stored(Struct, frozen=True):
    number: int
    source: str | None  # none for a note, and in a mirror
    file: str | None
    record: DocumentRecord


def _select(snapshot: Snapshot, where: str, *bound: Any) -> list[Stored]:
    rows = snapshot.db.execute(f"SELECT number, source, file, record FROM documents WHERE {where}", bound)
    return [Stored(number, source, file, decode(record, DocumentRecord)) for number, source, file, record in rows]


def at_path(snapshot: Snapshot, path: str) -> Stored | None:
    return next(iter(_select(snapshot, "path = ?", path)), None)


def with_id(snapshot: Snapshot, id: str) -> Stored | None:
    return next(iter(_select(snapshot, "id = ?", id)), None)


def find(snapshot: Snapshot, reference: str) -> Stored | None:
    return at_path(snapshot, reference) if reference.startswith("/") else with_id(snapshot, reference)


def numbered(snapshot: Snapshot, numbers: Sequence[int]) -> dict[int, Stored]:
    found = _select(snapshot, "number IN (SELECT value FROM json_each(?)) ORDER BY path", listed(numbers))
    return {stored.number: stored for stored in found}


def of_file(snapshot: Snapshot, source: str, file: str) -> list[Stored]:
    return _select(snapshot, "source = ? AND file = ?", source, file)


def files_of(snapshot: Snapshot, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The source and file of each of these documents that has one."""
    own = "SELECT d.id, source, file FROM json_each(?) JOIN documents AS d ON d.id = value WHERE source IS NOT NULL"
    return {id: (source, file) for id, source, file in snapshot.db.execute(own, (listed(ids),))}


def files_at(snapshot: Snapshot, paths: Sequence[str]) -> list[tuple[str, str, str, str]]:
    """Each of these paths whose document was read from a file, with its source, that file and its signature."""
    own = """SELECT d.path, d.source, d.file, signature FROM json_each(?) JOIN documents AS d ON d.path = value
             JOIN files ON files.source = d.source AND name = d.file"""
    return list(snapshot.db.execute(own, (listed(paths),)))


def paths_of_file(snapshot: Snapshot, source: str, file: str) -> list[tuple[int, str]]:
    own = "SELECT number, path FROM documents WHERE source = ? AND file = ?"
    return list(snapshot.db.execute(own, (source, file)))


def numbers_of_source(snapshot: Snapshot, source: str, count: int) -> list[int]:
    rows = snapshot.db.execute("SELECT number FROM documents WHERE source = ? LIMIT ?", (source, count))
    return [number for (number,) in rows]


def under(snapshot: Snapshot, folder: str, after: str, count: int) -> list[Stored]:
    """In order of path."""
    low, high = folder_range(folder)
    return _select(snapshot, "path > ? AND path < ? ORDER BY path LIMIT ?", max(low, after), high, count)


def every(snapshot: Snapshot) -> Iterator[Stored]:
    """In order of path, read a page at a time."""
    after = ""
    while page := _select(snapshot, "path > ? ORDER BY path LIMIT 500", after):
        yield from page
        after = page[-1].record.path


def paths_under(snapshot: Snapshot, folder: str) -> Iterator[str]:
    within = "SELECT path FROM documents WHERE path > ? AND path < ? ORDER BY path"
    return (path for (path,) in snapshot.db.execute(within, folder_range(folder)))


def text_of(snapshot: Snapshot, stored: Stored, start: int = 0, end: int | None = None) -> bytes:
    end = stored.record.size if end is None else min(end, stored.record.size)
    return texts.read(snapshot.db, stored.number, start, end) if start < end else b""


def cited_by(snapshot: Snapshot, stored: Stored) -> tuple[bytes, ...]:
    one = "SELECT proof FROM cited WHERE document = ? AND cid = ?"
    return tuple(snapshot.db.execute(one, (stored.number, cid)).get for cid in stored.record.cites)
