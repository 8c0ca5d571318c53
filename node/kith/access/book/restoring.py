"""Joins a trust book from a backup with the one in the home."""

from pathlib import Path

import apsw


def absorb(db: apsw.Connection, other: Path, *, only_refusals: bool = False) -> None:
    """Rows are only added, and revocations and blocks count whichever book has them."""
    db.execute("ATTACH ? AS other", (str(other),))
    db.execute("BEGIN IMMEDIATE")
    db.execute("INSERT OR IGNORE INTO ended SELECT * FROM other.ended")
    if only_refusals:  # a ticket that was spent since the backup must not work again
        db.execute("INSERT OR IGNORE INTO grants SELECT * FROM other.grants WHERE store IN (SELECT store FROM invites)")
    else:
        for table in ("settings", "invites", "grants", "held", "errands"):
            db.execute(f"INSERT OR IGNORE INTO {table} SELECT * FROM other.{table}")
        db.execute(
            """INSERT OR IGNORE INTO peers SELECT * FROM other.peers;
               INSERT OR IGNORE INTO peers SELECT key, name || '-' || lower(hex(substr(key, 1, 3))), trust, muted,
                   blocked, contact, nearby FROM other.peers;
               INSERT OR IGNORE INTO remotes SELECT * FROM other.remotes"""
        )
    db.execute("UPDATE peers SET blocked = 1 WHERE key IN (SELECT key FROM other.peers WHERE blocked)")
    db.execute("COMMIT; DETACH other")


def end_everything(db: apsw.Connection) -> None:
    db.execute("INSERT OR IGNORE INTO ended SELECT id FROM invites UNION SELECT invite FROM grants")
