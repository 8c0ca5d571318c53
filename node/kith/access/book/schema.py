"""The trust book's tables. Released steps never change: add a migration to the end."""

from kith.access.book import keeper_schema
from kith.store.sqlite.migrations import Migration

_FORMAT_1 = """
-- This node's name, its signed contact, and where it last listened.
CREATE TABLE settings (name TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;
-- `nearby` holds addresses that mDNS suggested, between spaces.
CREATE TABLE peers (
    key BLOB PRIMARY KEY, name TEXT NOT NULL UNIQUE, trust REAL NOT NULL, muted INTEGER NOT NULL,
    blocked INTEGER NOT NULL, contact BLOB NOT NULL, nearby TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The invites that this node has signed, for its own stores or a friend's. `label` says for whom, and is never sent.
CREATE TABLE invites (id BLOB PRIMARY KEY, store BLOB NOT NULL, label TEXT NOT NULL, signed BLOB NOT NULL) STRICT;
-- Rows of these two are never deleted, so that no ticket works twice and a restore can revive nothing.
CREATE TABLE grants (
    id BLOB PRIMARY KEY, invite BLOB NOT NULL UNIQUE, store BLOB NOT NULL, holder BLOB NOT NULL,
    share_path BLOB NOT NULL
) STRICT;
CREATE INDEX grants_by_holder ON grants (holder, store);
CREATE TABLE ended (invite BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Friends' stores, with the newest manifest seen of each, and the grants by which this node reads them.
CREATE TABLE remotes (
    store BLOB PRIMARY KEY, origin BLOB NOT NULL, name TEXT NOT NULL, seq INTEGER NOT NULL, root BLOB NOT NULL,
    mirrored INTEGER NOT NULL, UNIQUE (origin, name)
) STRICT;
CREATE TABLE held (id BLOB PRIMARY KEY, store BLOB NOT NULL, share_path BLOB NOT NULL, refused INTEGER NOT NULL) STRICT;
-- Joins and withdrawals that wait for an origin to come online.
CREATE TABLE errands (origin BLOB NOT NULL, message BLOB NOT NULL, lapses INTEGER, UNIQUE (origin, message)) STRICT;
-- What this node has asked of others. What others ask of it is never recorded.
CREATE TABLE asked (at INTEGER NOT NULL, stores TEXT NOT NULL, query TEXT NOT NULL) STRICT;
"""

_FORMAT_2 = """
-- The signed contact of an errand's recipient, who may since have been removed from `peers`.
ALTER TABLE errands ADD COLUMN contact BLOB NOT NULL DEFAULT x'';
-- Null where format 1 did not record it: an introduction that was withdrawn before anyone redeemed it.
ALTER TABLE ended ADD COLUMN store BLOB;
UPDATE ended SET store = coalesce(
    (SELECT store FROM invites WHERE id = ended.invite), (SELECT store FROM grants WHERE invite = ended.invite)
);
-- The fields of `Sighting`.
CREATE TABLE sightings (
    key BLOB PRIMARY KEY, seen_at INTEGER NOT NULL, reached_at INTEGER NOT NULL, route TEXT, delay_ms INTEGER,
    missed_at INTEGER NOT NULL, silent INTEGER NOT NULL, waited_at INTEGER NOT NULL, capabilities TEXT NOT NULL
) STRICT, WITHOUT ROWID;
ALTER TABLE asked ADD COLUMN request TEXT NOT NULL DEFAULT 'search';
ALTER TABLE asked ADD COLUMN path TEXT NOT NULL DEFAULT '';
ALTER TABLE asked ADD COLUMN filters TEXT NOT NULL DEFAULT '{}';
-- The fields of `SharedPart`.
CREATE TABLE shared_parts (
    id BLOB PRIMARY KEY, nonce BLOB NOT NULL, name TEXT NOT NULL, parent BLOB NOT NULL, parent_name TEXT NOT NULL,
    folder TEXT NOT NULL, tag TEXT NOT NULL
) STRICT;
-- What it takes to show a ticket again: which invites it carries, and their secrets.
CREATE TABLE offers (invite BLOB PRIMARY KEY, ticket BLOB NOT NULL, secret BLOB NOT NULL) STRICT, WITHOUT ROWID;
-- Where to find an errand's recipient of whom no signed contact is known yet.
ALTER TABLE errands ADD COLUMN nearby TEXT NOT NULL DEFAULT '';
-- Who reads a friend's store through this node, as its origin last said.
CREATE TABLE introduced (store BLOB NOT NULL, invite BLOB NOT NULL, share_path BLOB NOT NULL) STRICT;
-- When the user last looked at what is new in a friend's store, and the seq that it had then.
CREATE TABLE looks (store BLOB PRIMARY KEY, at INTEGER NOT NULL, seq INTEGER NOT NULL) STRICT, WITHOUT ROWID;
"""

_BACK_TO_1 = """
-- Format 1 can read neither a right to originals (in CBOR, the text below) nor a join with a short ticket's secret.
INSERT OR IGNORE INTO ended (invite) SELECT invite FROM grants WHERE instr(share_path, x'696f726967696e616c73f5');
DELETE FROM grants WHERE instr(share_path, x'696f726967696e616c73f5');
DELETE FROM invites WHERE instr(signed, x'696f726967696e616c73f5');
DELETE FROM held WHERE instr(share_path, x'696f726967696e616c73f5');
DELETE FROM remotes WHERE store NOT IN (SELECT store FROM held);
DELETE FROM errands WHERE lapses IS NOT NULL;
ALTER TABLE errands DROP COLUMN contact;
ALTER TABLE ended DROP COLUMN store;
DROP TABLE sightings;
DROP TABLE shared_parts;
DROP TABLE offers;
DROP TABLE looks;
DROP TABLE introduced;
ALTER TABLE errands DROP COLUMN nearby;
DELETE FROM asked WHERE request != 'search';
ALTER TABLE asked DROP COLUMN request;
ALTER TABLE asked DROP COLUMN path;
ALTER TABLE asked DROP COLUMN filters;
"""

MIGRATIONS = [Migration(_FORMAT_1), Migration(_FORMAT_2 + keeper_schema.UP, keeper_schema.DOWN + _BACK_TO_1)]
