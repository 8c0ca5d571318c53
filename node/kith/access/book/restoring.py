"""Joins a trust book from a backup with the one in the home."""

from collections.abc import Iterator
from contextlib import contextmanager

import apsw

from kith.access.book import TrustBook
from kith.access.book.people import COLUMNS
from kith.errors import DamagedError

_COPIED_WHOLE = (
    "settings",
    "invites",
    "grants",
    "held",
    "errands",
    "remotes",
    "refused_keepers",
    "tenants",
    "gaps",
    "cutoffs",
    "told_keepers",
    "shared_parts",
    "offers",
    "looks",
)


def is_sound(book: TrustBook) -> bool:
    try:
        with book.database.connection() as db:
            return bool(db.pragma("quick_check") == "ok")
    except DamagedError:
        return False


def absorb(book: TrustBook, other: TrustBook) -> None:
    """Add all that another book of the same node holds. A peer whose name is taken gets part of its key added."""
    renamed = COLUMNS.replace("name", "name || '-' || lower(hex(substr(key, 1, 3)))", 1)
    with _attached(book, other) as db:
        # A store that has a list of keepers here has its leases here too, and a removed one must not come back.
        db.execute("INSERT INTO leases SELECT * FROM other.leases WHERE store NOT IN (SELECT store FROM keeper_lists)")
        db.execute("INSERT OR IGNORE INTO keeper_lists SELECT * FROM other.keeper_lists")
        for table in _COPIED_WHOLE:
            db.execute(f"INSERT OR IGNORE INTO {table} SELECT * FROM other.{table}")
        for columns in (COLUMNS, renamed):
            db.execute(f"INSERT OR IGNORE INTO peers ({COLUMNS}) SELECT {columns} FROM other.peers")
        _copy_refusals(db)


def absorb_refusals(book: TrustBook, other: TrustBook) -> None:
    """Add only what denies access: revocations, blocks, and the grants that show a ticket to be spent."""
    with _attached(book, other) as db:
        db.execute("INSERT OR IGNORE INTO grants SELECT * FROM other.grants WHERE store IN (SELECT store FROM invites)")
        _copy_refusals(db)


def forget_readers(book: TrustBook) -> None:
    """Drop every grant and ticket for this node's own stores. Unlike ending them, that leaves friends their mirrors."""
    with book.database.transaction(write=True) as db:
        db.execute("DELETE FROM grants; DELETE FROM invites WHERE store NOT IN (SELECT store FROM remotes)")


@contextmanager
def _attached(book: TrustBook, other: TrustBook) -> Iterator[apsw.Connection]:
    with other.reading():
        pass  # opening it brings it to the same format
    with book.database.connection() as db:
        db.execute("ATTACH ? AS other", (str(other.path),))
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT; DETACH other")


def _copy_refusals(db: apsw.Connection) -> None:
    db.execute("INSERT OR IGNORE INTO ended SELECT * FROM other.ended")
    db.execute("UPDATE peers SET blocked = 1 WHERE key IN (SELECT key FROM other.peers WHERE blocked)")
