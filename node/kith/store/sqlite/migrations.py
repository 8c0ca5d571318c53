"""Schema versions. Each step's way back is kept in the database, where an older kith can find it."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import apsw
from msgspec import Struct

from kith.errors import BadInputError, ConflictError


class Migration(Struct, frozen=True):
    """One step of an append-only list. Its place in the list, from 1, is the version that it leads to."""

    up: str
    down: str = ""  # only SQL, since the kith that runs it is older than this step
    then: tuple[Callable[[apsw.Connection], None], ...] = ()  # what SQL cannot do: run after `up`, in its transaction


def newer_error(path: Path) -> ConflictError:
    return ConflictError(f"{path} was written by a newer kith. Upgrade kith, or run `kith db downgrade`.")


def migrate(db: apsw.Connection, path: Path, migrations: Sequence[Migration], *, keep_copy: bool = True) -> None:
    """All the steps commit together, or none does."""
    if db.pragma("user_version") == len(migrations):
        return
    db.execute("BEGIN IMMEDIATE")
    version = db.pragma("user_version")
    if version > len(migrations):
        raise newer_error(path)
    if keep_copy and 0 < version < len(migrations):
        _keep_copy(path, version)
    db.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY, down TEXT NOT NULL) STRICT")
    for number, migration in enumerate(migrations[version:], version + 1):
        db.execute(migration.up).fetchall()
        for step in migration.then:
            step(db)
        db.execute("INSERT INTO migrations VALUES (?, ?)", (number, migration.down))
    db.pragma("user_version", len(migrations))
    db.execute("COMMIT")


def downgrade(db: apsw.Connection, path: Path, to: int) -> None:
    """Step down to a version by the steps that the database itself holds."""
    if to < 1:
        raise BadInputError("The first format is 1. Give --to 1 or more.")
    db.execute("BEGIN IMMEDIATE")
    if (version := db.pragma("user_version")) > to:
        _keep_copy(path, version)
        steps = db.execute("SELECT down FROM migrations WHERE version > ? ORDER BY version DESC", (to,)).fetchall()
        for (down,) in steps:
            db.execute(down).fetchall()
        db.execute("DELETE FROM migrations WHERE version > ?", (to,))
        db.pragma("user_version", to)
    db.execute("COMMIT")


def copy_database(source: apsw.Connection, copy: Path) -> None:
    """One consistent state of a database that others may be writing. The copy appears whole or not at all."""
    scratch = copy.with_name(f".{copy.name}.part")
    for leftover in (scratch, Path(f"{scratch}-journal"), Path(f"{scratch}-wal"), Path(f"{scratch}-shm")):
        leftover.unlink(missing_ok=True)
    scratch.touch(0o600)
    target = apsw.Connection(str(scratch))
    try:
        target.pragma("fullfsync", True)
        with target.backup("main", source, "main") as backup:
            backup.step()
        target.close()
        os.replace(scratch, copy)
    finally:
        target.close()
        scratch.unlink(missing_ok=True)


def _keep_copy(path: Path, version: int) -> None:
    """Through a second connection, since the caller's is in the middle of a write."""
    home = path.parent.parent if path.parent.name in ("stores", "mirrors", "kept", "derived") else path.parent
    (home / "backups").mkdir(0o700, exist_ok=True)
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as source:
        source.set_busy_timeout(60_000)
        copy_database(source, home / "backups" / f"{path.name}.v{version}")
