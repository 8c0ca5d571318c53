"""The part of format 2 that is for keepers and restores."""

UP = """
-- `leased` marks a share path on which a keeper signed. An invite may now have several grants, since it can be spent
-- at the origin and at a keeper; the ones that lost are in `ended` by their own id.
CREATE TABLE new_grants (
    id BLOB PRIMARY KEY, invite BLOB NOT NULL, store BLOB NOT NULL, holder BLOB NOT NULL, share_path BLOB NOT NULL,
    leased INTEGER NOT NULL
) STRICT;
INSERT INTO new_grants SELECT *, 0 FROM grants ORDER BY rowid;
DROP TABLE grants;
ALTER TABLE new_grants RENAME TO grants;
CREATE INDEX grants_by_holder ON grants (holder, store);
CREATE INDEX grants_by_invite ON grants (invite);
CREATE INDEX grants_by_store ON grants (store, id);
ALTER TABLE held ADD COLUMN leased INTEGER NOT NULL DEFAULT 0;

-- The origin's signed list of a store's keepers, for one's own stores and friends'.
CREATE TABLE keeper_lists (store BLOB PRIMARY KEY, seq INTEGER NOT NULL, signed BLOB NOT NULL) STRICT, WITHOUT ROWID;
-- The keepers of friends' stores of which the user has been told, and those that the user will not ask.
CREATE TABLE told_keepers (store BLOB, key BLOB, PRIMARY KEY (store, key)) STRICT, WITHOUT ROWID;
CREATE TABLE refused_keepers (key BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- This node's stores at keepers. The columns are the fields of `Leased`.
CREATE TABLE leases (
    store BLOB NOT NULL, keeper BLOB NOT NULL, nonce BLOB NOT NULL, name TEXT NOT NULL, ends INTEGER NOT NULL,
    heard_at INTEGER, roster BLOB NOT NULL, denials BLOB NOT NULL, head_seq INTEGER NOT NULL,
    embedded INTEGER NOT NULL, vectors_seq INTEGER NOT NULL, size INTEGER NOT NULL, room INTEGER NOT NULL,
    problem TEXT NOT NULL, PRIMARY KEY (store, keeper)
) STRICT;

-- When a key was last cut off from a store, or from all if `store` is empty. Keepers report grants late.
CREATE TABLE cutoffs (holder BLOB, store BLOB, at INTEGER NOT NULL, PRIMARY KEY (holder, store)) STRICT, WITHOUT ROWID;

-- As a keeper: the tickets made for origins, and the stores kept. The columns are the fields of `Tenant` and `Kept`.
CREATE TABLE tenants (
    lock BLOB PRIMARY KEY, label TEXT NOT NULL, room INTEGER NOT NULL, lapses INTEGER NOT NULL, key BLOB
) STRICT;
CREATE TABLE kept (
    store BLOB PRIMARY KEY, origin BLOB NOT NULL, name TEXT NOT NULL, lease BLOB NOT NULL, earlier_lease BLOB NOT NULL,
    heard_at INTEGER NOT NULL, keepers BLOB NOT NULL, model BLOB NOT NULL, roster BLOB NOT NULL, salt BLOB NOT NULL,
    blocked BLOB NOT NULL, evicted INTEGER NOT NULL
) STRICT;
-- Who may read a kept store. `reported` says whether the origin's latest roster has the row.
CREATE TABLE kept_grants (
    store BLOB NOT NULL, id BLOB NOT NULL, invite BLOB NOT NULL, holder BLOB NOT NULL, share_path BLOB NOT NULL,
    reported INTEGER NOT NULL, PRIMARY KEY (store, id)
) STRICT;
CREATE INDEX kept_grants_by_holder ON kept_grants (holder);
CREATE TABLE kept_endings (
    store BLOB NOT NULL, id BLOB NOT NULL, signed BLOB NOT NULL, reported INTEGER NOT NULL, PRIMARY KEY (store, id)
) STRICT;
-- `id` is what the withdrawal ends here: an invite for its issuer, and a grant for its holder.
CREATE TABLE kept_withdrawals (
    store BLOB NOT NULL, id BLOB NOT NULL, invite BLOB NOT NULL, signed BLOB NOT NULL, PRIMARY KEY (store, id)
) STRICT;

-- The heads that each restore lost. `notes` is a packed `Baseline`.
CREATE TABLE gaps (
    store BLOB NOT NULL, low INTEGER NOT NULL, high INTEGER NOT NULL, notes BLOB NOT NULL, PRIMARY KEY (store, high)
) STRICT;
"""

# Format 1 cannot read a keeper's grant, so those who hold one need a new ticket.
DOWN = """
CREATE TABLE old_grants (
    id BLOB PRIMARY KEY, invite BLOB NOT NULL UNIQUE, store BLOB NOT NULL, holder BLOB NOT NULL,
    share_path BLOB NOT NULL
) STRICT;
INSERT OR IGNORE INTO old_grants SELECT id, invite, store, holder, share_path FROM grants
    WHERE NOT leased AND id NOT IN (SELECT invite FROM ended) ORDER BY rowid;
INSERT OR IGNORE INTO ended (invite) SELECT invite FROM grants EXCEPT SELECT invite FROM old_grants;
DROP TABLE grants;
ALTER TABLE old_grants RENAME TO grants;
CREATE INDEX grants_by_holder ON grants (holder, store);
DELETE FROM held WHERE leased;
DELETE FROM remotes WHERE store NOT IN (SELECT store FROM held);
ALTER TABLE held DROP COLUMN leased;
-- In CBOR, this text is the pair "is": "release".
DELETE FROM errands WHERE instr(message, CAST('bisgrelease' AS BLOB));
DROP TABLE keeper_lists;
DROP TABLE refused_keepers;
DROP TABLE told_keepers;
DROP TABLE leases;
DROP TABLE cutoffs;
DROP TABLE tenants;
DROP TABLE kept;
DROP TABLE kept_grants;
DROP TABLE kept_endings;
DROP TABLE kept_withdrawals;
DROP TABLE gaps;
"""
