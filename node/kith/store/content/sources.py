"""A store's sources, what was last seen of their files, and which files were skipped."""

from collections.abc import Callable
from typing import Literal

import apsw
from msgspec import Struct, json, msgpack

from kith.errors import NotFoundError
from kith.store.content.places import folder_range

Kind = Literal["folder", "file", "url"]

DOUBT = "?"  # in a signature: read the file again, whatever it looks like
WAITING = "waiting"  # the reason of a skip that only needs the owner's consent

_IS_MEMBER = "path != rtrim('/' || source || '/' || file, '/')"  # SQL: the row is of something inside its file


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
    identities: dict[str, str] = {}  # of its top ("") and its mounts; for a file, of the folder that holds it
    reach: int = 0  # git's ignore files count this many folders above it, even outside a repository
    alone: bool = True  # it was named by itself, so it is read even if an ignore file above it matches it
    ocr: bool = True
    agreed: bool = False  # its owner knows that names, scans and the formats that kith 0.1 skipped are indexed
    screened: int = 0  # the version of the rules on credentials that its documents have passed
    read_at: int = 0  # when the last full pass began, in ms


class Skip(Struct, frozen=True):
    path: str
    reason: str
    detail: str = ""


class Seen(Struct, frozen=True):
    """A file as it was last read."""

    signature: str
    version: int = 0  # of the extractor; kith 0.1 recorded none

    @classmethod
    def parse(cls, stored: str) -> "Seen":
        signature, mark, version = stored.rpartition("\t")
        return cls(signature, int(version)) if mark and version.isdecimal() else cls(stored)

    def __str__(self) -> str:
        return f"{self.signature}\t{self.version}"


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
    db.execute("UPDATE files SET signature = ? || signature WHERE source = ?", (DOUBT, name))
    _drop_doubted_receipts(db, name)


def doubt_screened_files(db: apsw.Connection, name: str) -> None:
    """After a change of rules: the files that hold others or gave nothing, and those left out as credentials."""
    db.execute(
        f"""UPDATE files SET signature = ?1 || signature WHERE source = ?2 AND name IN (
               SELECT file FROM documents WHERE source = ?2 AND {_IS_MEMBER}
               UNION SELECT file FROM skips WHERE source = ?2 AND reason IN ('credentials', 'no-text')
               UNION SELECT name FROM files WHERE source = ?2
                     AND NOT EXISTS (SELECT 1 FROM documents WHERE source = ?2 AND file = name))""",
        (DOUBT, name),
    )
    _drop_doubted_receipts(db, name)


def doubt_holders_of_excluded(db: apsw.Connection, name: str, excludes: Callable[[str], bool]) -> None:
    """After a new exclusion: the archives and mailboxes that have a member which it covers."""
    members = f"""SELECT file, path FROM documents WHERE source = ?1 AND {_IS_MEMBER}
                  UNION ALL SELECT file, path FROM skips WHERE source = ?1 AND {_IS_MEMBER}"""
    files = {file for file, path in db.execute(members, (name,)) if excludes(path.removeprefix(f"/{name}/"))}
    doubted = "UPDATE files SET signature = ? || signature WHERE (source, name) = (?, ?)"
    db.executemany(doubted, [(DOUBT, name, file) for file in files])
    _drop_doubted_receipts(db, name)


def _drop_doubted_receipts(db: apsw.Connection, name: str) -> None:
    """So that a doubted mailbox is read whole. See `receipts`."""
    db.execute(
        """DELETE FROM facets WHERE key = 'receipt' AND document IN (
               SELECT number FROM files JOIN documents ON (documents.source, file) = (files.source, name)
               WHERE files.source = ? AND substr(signature, 1, 1) = ?)""",
        (name, DOUBT),
    )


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


def seen(db: apsw.Connection, source: str, under: str = "") -> dict[str, Seen]:
    rows, bound = _within("name", source, under)
    stored = json.decode(db.execute(f"SELECT json_group_object(name, signature) FROM files WHERE {rows}", bound).get)
    return {name: Seen.parse(value) for name, value in stored.items()}


def seen_file(db: apsw.Connection, source: str, file: str) -> Seen | None:
    stored = db.execute("SELECT signature FROM files WHERE source = ? AND name = ?", (source, file)).get
    return None if stored is None else Seen.parse(stored)


def has_files(db: apsw.Connection, source: str) -> bool:
    return bool(db.execute("SELECT 1 FROM files WHERE source = ? LIMIT 1", (source,)).get)


def count_files(db: apsw.Connection, most: int) -> int:
    """Of all sources. Counting stops at `most`."""
    return int(db.execute("SELECT count(*) FROM (SELECT 1 FROM files LIMIT ?)", (most,)).get)


def count_documents(db: apsw.Connection, source: str, under: str = "") -> int:
    rows, bound = _within("file", source, under)
    return int(db.execute(f"SELECT count(*) FROM documents WHERE {rows}", bound).get)


def remember(db: apsw.Connection, source: str, file: str, state: Seen | None, skips: list[Skip]) -> None:
    """Record how a file was found, or with no state, that it is gone."""
    if state is None:
        db.execute("DELETE FROM files WHERE source = ? AND name = ?", (source, file))
    else:
        db.execute("REPLACE INTO files VALUES (?, ?, ?)", (source, file, str(state)))
    db.execute("DELETE FROM skips WHERE source = ? AND file = ?", (source, file))
    for skip in skips:
        add_skip(db, source, file, skip)


def add_skip(db: apsw.Connection, source: str, file: str, skip: Skip) -> None:
    db.execute("REPLACE INTO skips VALUES (?, ?, ?, ?, ?)", (source, file, skip.path, skip.reason, skip.detail))


def skips_by_file(db: apsw.Connection, source: str, under: str = "") -> list[tuple[str, Skip]]:
    rows, bound = _within("file", source, under)
    found = db.execute(f"SELECT file, path, reason, detail FROM skips WHERE {rows}", bound)
    return [(file, Skip(*skip)) for file, *skip in found]


def skips(db: apsw.Connection, source: str | None = None, under: str = "") -> list[Skip]:
    rows, bound = _within("file", source, under) if source else ("true", ())
    return [
        Skip(*row) for row in db.execute(f"SELECT path, reason, detail FROM skips WHERE {rows} ORDER BY path", bound)
    ]


def count_skips(db: apsw.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM skips").get)


def count_waiting(db: apsw.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM skips WHERE reason = ?", (WAITING,)).get)
