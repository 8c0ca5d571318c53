"""Schema versions. Each step's way back is kept in the database, where an older kith can find it."""

from collections.abc import Sequence
from pathlib import Path

import apsw
from msgspec import Struct

from kith.errors import ConflictError


class Migration(Struct, frozen=True):
    """One step of an append-only list. Its place in the list, from 1, is the version that it leads to."""

    up: str
    down: str = ""


def migrate(db: apsw.Connection, path: Path, migrations: Sequence[Migration]) -> None:
    if db.pragma("user_version") == len(migrations):
        return
    db.execute("BEGIN IMMEDIATE")
    version = db.pragma("user_version")
    if version > len(migrations):
        raise ConflictError(f"{path} was written by a newer kith. Upgrade kith, or run `kith db downgrade`.")
    db.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY, down TEXT NOT NULL) STRICT")
    for number, migration in enumerate(migrations[version:], version + 1):
        db.execute(migration.up).fetchall()
        db.execute("INSERT INTO migrations VALUES (?, ?)", (number, migration.down))
    db.pragma("user_version", len(migrations))
    db.execute("COMMIT")
