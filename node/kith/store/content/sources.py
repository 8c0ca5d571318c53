"""A store's sources, what was last seen of their files, and which files were skipped."""

from typing import Literal

import apsw
from msgspec import Struct, json, msgpack

from kith.errors import NotFoundError
from kith.store.content.facets import folder_range

Kind = Literal["folder", "file", "url"]


class Source(Struct, frozen=True):
    """Mounted at `/<name>`. A feed is a URL that holds several documents."""

    name: str
    kind: Kind
    location: bytes  # an absolute path as the system spells it, or a URL; never shared
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    refresh_ms: int = 0  # how often a URL is fetched again
    due_at: int = 0
    retry_at: int = 0  # its server has asked not to be called before this
    mounts: tuple[str, ...] = ()  # subfolders that were once on another drive
    unread: tuple["Skip", ...] = ()  # the places that the last full pass could not reach


class Skip(Struct, frozen=True):
    path: str
    reason: str
    detail: str = ""


def all_sources(db: apsw.Connection) -> list[Source]:
    return [msgpack.decode(data, type=Source) for (data,) in db.execute("SELECT settings FROM sources ORDER BY name")]


def find(db: apsw.Connection, name: str) -> Source | None:
    data = db.execute("SELECT settings FROM sources WHERE name = ?", (name,)).get
    return msgpack.decode(data, type=Source) if data else None


def require(db: apsw.Connection, name: str) -> Source:
    if source := find(db, name):
        return source
    raise NotFoundError(f"There is no source named {name}. See `kith source list`.")


def save(db: apsw.Connection, source: Source) -> None:
    db.execute("REPLACE INTO sources VALUES (?, ?)", (source.name, msgpack.encode(source)))


def remove(db: apsw.Connection, name: str) -> None:
    db.execute("DELETE FROM sources WHERE name = ?", (name,))
    db.execute("DELETE FROM files WHERE source = ?", (name,))
    db.execute("DELETE FROM skips WHERE source = ?", (name,))


def doubt_files(db: apsw.Connection, name: str) -> None:
    db.execute("UPDATE files SET signature = '?' WHERE source = ?", (name,))


def _within(column: str, source: str, under: str) -> tuple[str, tuple[str, ...]]:
    """The rows of a source that belong to one file or subfolder, or to all of it."""
    if not under:
        return "source = ?", (source,)
    low, high = folder_range(under)
    return f"source = ? AND {column} >= ? AND {column} < ? AND ({column} = ? OR {column} >= ?)", (
        source,
        under,
        high,
        under,
        low,
    )


def signatures(db: apsw.Connection, source: str, under: str = "") -> dict[str, str]:
    rows, bound = _within("name", source, under)
    return json.decode(db.execute(f"SELECT json_group_object(name, signature) FROM files WHERE {rows}", bound).get)


def count_documents(db: apsw.Connection, source: str, under: str = "") -> int:
    rows, bound = _within("file", source, under)
    return int(db.execute(f"SELECT count(*) FROM documents WHERE {rows}", bound).get)


def remember(db: apsw.Connection, source: str, file: str, signature: str | None, skips: list[Skip]) -> None:
    """Record how a file was found, or with no signature, that it is gone."""
    if signature is None:
        db.execute("DELETE FROM files WHERE source = ? AND name = ?", (source, file))
    else:
        db.execute("REPLACE INTO files VALUES (?, ?, ?)", (source, file, signature))
    db.execute("DELETE FROM skips WHERE source = ? AND file = ?", (source, file))
    for skip in skips:
        db.execute("REPLACE INTO skips VALUES (?, ?, ?, ?, ?)", (source, file, skip.path, skip.reason, skip.detail))


def skips(db: apsw.Connection, source: str | None = None, under: str = "") -> list[Skip]:
    rows, bound = _within("file", source, under) if source else ("true", ())
    return [
        Skip(*row) for row in db.execute(f"SELECT path, reason, detail FROM skips WHERE {rows} ORDER BY path", bound)
    ]


def count_skips(db: apsw.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM skips").get)
