"""Every kept version of every note."""

from msgspec import Struct, msgpack

from kith.store.sqlite.compression import compress, decompress
from kith.store.store import Snapshot
from kith_protocol.manifest import Metadata


class Content(Struct, frozen=True):
    """All that a write to a note sets."""

    path: str
    body: bytes
    type: str
    tags: tuple[str, ...] = ()
    metadata: Metadata = {}
    refs: tuple[str, ...] = ()
    cited: tuple[bytes, ...] = ()


class Version(Struct, frozen=True):
    number: int
    written: int
    size: int


class Note(Struct, frozen=True):
    id: str
    path: str
    retention: str  # `all`, `last:N` or `within:AGE`; empty to follow the store
    deleted: int | None  # when, if it waits to be brought back


def with_id(snapshot: Snapshot, id: str) -> Note | None:
    row = snapshot.db.execute("SELECT * FROM notes WHERE id = ?", (id,)).get
    return Note(*row) if row else None


def deleted_at(snapshot: Snapshot, path: str) -> Note | None:
    last = "SELECT * FROM notes WHERE path = ? AND deleted IS NOT NULL ORDER BY deleted DESC LIMIT 1"
    row = snapshot.db.execute(last, (path,)).get
    return Note(*row) if row else None


def notes_at(snapshot: Snapshot, path: str, *, only_deleted: bool = False) -> list[Note]:
    """The notes at or under a path."""
    within = "SELECT * FROM notes WHERE (path = ?1 OR substr(path, 1, length(?2)) = ?2)"
    which = " AND deleted IS NOT NULL" if only_deleted else ""
    return [Note(*row) for row in snapshot.db.execute(f"{within}{which} ORDER BY path", (path, path.rstrip("/") + "/"))]


def count(snapshot: Snapshot) -> int:
    return int(snapshot.db.execute("SELECT count(*) FROM notes").get)


def save(snapshot: Snapshot, note: Note) -> None:
    snapshot.db.execute("REPLACE INTO notes VALUES (?, ?, ?, ?)", (note.id, note.path, note.retention, note.deleted))


def erase(snapshot: Snapshot, id: str) -> None:
    snapshot.db.execute("DELETE FROM versions WHERE note = ?", (id,))
    snapshot.db.execute("DELETE FROM notes WHERE id = ?", (id,))


def append(snapshot: Snapshot, id: str, number: int, written: int, content: Content) -> None:
    packed = compress(msgpack.encode(content))
    snapshot.db.execute("INSERT INTO versions VALUES (?, ?, ?, ?, ?)", (id, number, written, len(content.body), packed))


def latest(snapshot: Snapshot, id: str) -> int:
    """0 for what is not a note."""
    return int(snapshot.db.execute("SELECT coalesce(max(version), 0) FROM versions WHERE note = ?", (id,)).get)


def history(snapshot: Snapshot, id: str) -> list[Version]:
    rows = snapshot.db.execute("SELECT version, written, size FROM versions WHERE note = ? ORDER BY version", (id,))
    return [Version(*row) for row in rows]


def last_written(snapshot: Snapshot, count: int) -> list[tuple[str, Version]]:
    """The ids of the notes that were written last, each with its latest version. Deleted notes are left out."""
    rows = snapshot.db.execute(
        """SELECT note, max(version), written, size FROM versions JOIN notes ON notes.id = note
           WHERE deleted IS NULL GROUP BY note ORDER BY written DESC, versions.rowid DESC LIMIT ?""",
        (count,),
    )
    return [(note, Version(*version)) for note, *version in rows]


def content(snapshot: Snapshot, id: str, number: int) -> Content | None:
    packed = snapshot.db.execute("SELECT content FROM versions WHERE note = ? AND version = ?", (id, number)).get
    return msgpack.decode(decompress(packed), type=Content) if packed else None


def remove(snapshot: Snapshot, id: str, numbers: list[int]) -> None:
    snapshot.db.executemany("DELETE FROM versions WHERE note = ? AND version = ?", [(id, each) for each in numbers])
