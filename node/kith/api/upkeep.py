"""The databases over time: formats, checks and space.

Each of these goes through every database, and reports one that fails rather than stopping at it.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from kith.access.book import schema as book_schema
from kith.api.parts import Parts
from kith.errors import KithError
from kith.peers.server.derived import follow_all
from kith.store import schema as store_schema
from kith.store.catalogue import remove_database
from kith.store.sqlite.database import Database
from kith.store.sqlite.migrations import Migration, copy_database, downgrade, migrate
from kith.store.store import Store
from kith.store.upkeep.check import problems
from kith.store.upkeep.downgrading import drop_optional_fields, has_optional_fields


class DatabaseInfo(Struct):
    name: str  # `node` is the trust book
    path: str
    format: int | None  # none if it cannot be read
    newest: int  # the newest format that this kith knows
    bytes: int
    problems: list[str]


class Databases(Struct, frozen=True):
    ok: bool
    databases: list[DatabaseInfo]


class _File(Struct, frozen=True):
    name: str
    raw: Database  # opened as it is, with no migration
    migrations: list[Migration]
    store: Store | None


def db_status(parts: Parts) -> Databases:
    """Each database's format and size."""
    return _each(parts, lambda file: None)


def db_migrate(parts: Parts) -> Databases:
    """Bring every database to this kith's format, keeping a copy of each first. Opening one does so too."""

    def step_up(file: _File) -> None:
        with file.raw.connection() as db:
            migrate(db, file.raw.path, file.migrations)

    return _each(parts, step_up)


def db_downgrade(parts: Parts, to: int | None = None) -> Databases:
    """Step databases down to format `to`, or to this kith's, by the steps that they hold themselves."""

    def step_down(file: _File) -> None:
        if to == 1 and file.store and _format_of(file) == len(file.migrations) and has_optional_fields(file.store):
            if file.store.state().synced_at is None:
                drop_optional_fields(file.store, parts.identity)
            else:  # a copy of a friend's store, which only its origin can sign
                _set_aside(parts, file)
                return
        with file.raw.connection() as db:
            downgrade(db, file.raw.path, len(file.migrations) if to is None else to)

    return _each(parts, step_down, with_parts=False)  # format 1 has no parts, and passes their files over


def db_check(parts: Parts) -> Databases:
    """Check SQLite's integrity, keyword and vector rows against chunks, and each tree against its signed head."""

    def check(file: _File) -> list[str]:
        with (file.store.database if file.store else parts.book.database).connection():
            pass  # migrates it, or refuses a newer one
        # On a new connection: in one that has read it before, FTS5 checks the index as it was then.
        with file.raw.transaction() as db:
            found = [line for (line,) in db.execute("PRAGMA integrity_check(5)") if line != "ok"]
        if found or not file.store:
            return found
        with file.store.read() as snapshot:
            own = snapshot.state.synced_at is None
            return list(problems(snapshot, parts.identity.key if own else None))[:20]

    return _each(parts, check)


def db_vacuum(parts: Parts) -> Databases:
    """Return free space to the disk, leaving nothing of deleted text in the files."""
    from kith.store.upkeep.vacuum import vacuum, vacuum_store

    with suppress(KithError):  # the store at fault is reported below
        follow_all(parts.network)  # a part that nobody has asked for of late may still hold deleted text
    return _each(parts, lambda file: vacuum_store(file.store) if file.store else vacuum(parts.book.database))


def _format_of(file: _File) -> int:
    with file.raw.connection() as db:
        return int(db.pragma("user_version"))


def _set_aside(parts: Parts, file: _File) -> None:
    (parts.home / "backups").mkdir(0o700, exist_ok=True)
    with file.raw.connection() as db:
        copy_database(db, parts.home / "backups" / f"{file.raw.path.name}.v{len(file.migrations)}")
    file.raw.close()
    parts.catalogue.forget(file.raw.path)
    remove_database(file.raw.path)


def _mirror_names(parts: Parts) -> dict[Path, str]:
    """Empty if the trust book is missing, or would have to be upgraded or mended to tell them."""
    if not parts.book.path.exists():
        return {}
    try:
        with closing(Database(parts.book.path, None)) as raw, raw.connection() as db:
            if db.pragma("user_version") != len(book_schema.MIGRATIONS):
                return {}
        return {parts.catalogue.mirror_path(each.id): each.name for each in parts.book.held.remotes()}
    except KithError:
        return {}  # the book's own line reports it


def _each(parts: Parts, work: Callable[[_File], list[str] | None], *, with_parts: bool = True) -> Databases:
    names = _mirror_names(parts)
    paths = [
        *parts.home.glob("node.db"),
        *sorted(parts.home.glob("stores/[!.]*.db")),
        *sorted(parts.home.glob("mirrors/[!.]*.db")),
        *sorted(parts.home.glob("kept/[!.]*.db")),
        *sorted(parts.home.glob("derived/[!.]*.db") if with_parts else ()),
    ]
    found = [_one(parts, path, names.get(path, path.stem), work) for path in paths]
    return Databases(not any(each.problems for each in found), found)


def _one(parts: Parts, path: Path, name: str, work: Callable[[_File], list[str] | None]) -> DatabaseInfo:
    is_book = path == parts.book.path
    migrations = (book_schema if is_book else store_schema).MIGRATIONS
    info = DatabaseInfo(name, str(path), None, len(migrations), 0, [])
    with closing(Database(path, None)) as raw:
        try:
            try:
                info.problems += (
                    work(_File(name, raw, migrations, None if is_book else parts.catalogue.at(path, name))) or []
                )
            finally:
                if path.exists():  # a downgrade may have set it aside
                    with raw.connection() as db:
                        info.format = db.pragma("user_version")
        except KithError as error:
            info.problems.append(str(error))
    info.bytes = Store(path, name).size()
    return info
