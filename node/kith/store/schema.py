"""A store's tables. Released steps never change: add a migration to the end."""

from kith.store.content.dates import date_again
from kith.store.content.news import note_all
from kith.store.keyword_index.writing import index_again
from kith.store.sqlite.migrations import Migration

_FORMAT_1 = """
-- One row. Its columns are the fields of `State`.
CREATE TABLE state (
    nonce BLOB NOT NULL, head BLOB NOT NULL, seq INTEGER NOT NULL, synced_at INTEGER,
    model TEXT NOT NULL, fingerprint TEXT NOT NULL, language TEXT NOT NULL, retention TEXT NOT NULL,
    documents INTEGER NOT NULL, chunks INTEGER NOT NULL, length INTEGER NOT NULL, embedded INTEGER NOT NULL,
    next_chunk INTEGER NOT NULL, stamp INTEGER NOT NULL, packed_below INTEGER NOT NULL,
    trained_on INTEGER NOT NULL, coded_since INTEGER NOT NULL
) STRICT;

CREATE TABLE sources (name TEXT PRIMARY KEY, settings BLOB NOT NULL) STRICT, WITHOUT ROWID;
-- What was last seen of each file or URL. While `signature` stays the same, it is not read again.
CREATE TABLE files (
    source TEXT NOT NULL, name TEXT NOT NULL, signature TEXT NOT NULL, PRIMARY KEY (source, name)
) STRICT, WITHOUT ROWID;
CREATE TABLE skips (
    source TEXT NOT NULL, file TEXT NOT NULL, path TEXT NOT NULL, reason TEXT NOT NULL, detail TEXT NOT NULL,
    PRIMARY KEY (source, file, path)
) STRICT, WITHOUT ROWID;

-- `record` is the signed DocumentRecord; `source` and `file` are null for a note, and in a mirror.
CREATE TABLE documents (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, path TEXT NOT NULL UNIQUE, source TEXT, file TEXT,
    date INTEGER NOT NULL, record BLOB NOT NULL
) STRICT;
CREATE INDEX documents_by_file ON documents (source, file);
CREATE INDEX documents_by_date ON documents (date);
-- A document's text, in compressed parts of equal size, so that a citation reads only one or two.
CREATE TABLE texts (id INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;
-- Tags, metadata, type, links and names: whatever documents are looked up by.
CREATE TABLE facets (
    key TEXT NOT NULL, value TEXT NOT NULL, document INTEGER NOT NULL, PRIMARY KEY (key, value, document)
) STRICT, WITHOUT ROWID;
CREATE INDEX facets_by_document ON facets (document);
-- The proofs of the citations that a document quotes.
CREATE TABLE cited (document INTEGER NOT NULL, cid BLOB NOT NULL, proof BLOB NOT NULL, UNIQUE (document, cid)) STRICT;

-- Ids are never used twice. `text_key` hashes the text, and `input_key` all that its vector was made from.
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, document INTEGER NOT NULL, position INTEGER NOT NULL,
    start INTEGER NOT NULL, stop INTEGER NOT NULL, first_line INTEGER NOT NULL,
    headings TEXT NOT NULL, page ANY, text_key INTEGER NOT NULL, input_key INTEGER NOT NULL
) STRICT;
CREATE INDEX chunks_by_document ON chunks (document, position);
CREATE INDEX chunks_by_input ON chunks (input_key);
CREATE TABLE blocks (
    name TEXT NOT NULL, block INTEGER NOT NULL, stamp INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (name, block)
) STRICT;

-- FTS5 is given terms that the analyser has already made, between spaces.
CREATE VIRTUAL TABLE keywords USING fts5 (terms, content = '', contentless_delete = 1, tokenize = ascii);
INSERT INTO keywords (keywords, rank) VALUES ('hashsize', 8000000);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (keywords, row);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (keywords, instance);
CREATE TABLE packs (
    term TEXT NOT NULL UNIQUE, below INTEGER NOT NULL, size INTEGER NOT NULL, data BLOB NOT NULL
) STRICT;

CREATE TABLE vectors (chunk INTEGER PRIMARY KEY, vector BLOB NOT NULL) STRICT;
CREATE TABLE unembedded (chunk INTEGER PRIMARY KEY) STRICT;
CREATE TABLE codebook (stamp INTEGER NOT NULL, cells INTEGER NOT NULL, data BLOB NOT NULL) STRICT;

-- The manifest: which document is in each slot and since when, the tree above them, and each one's own tree.
CREATE TABLE slots (slot INTEGER PRIMARY KEY, document INTEGER NOT NULL UNIQUE, seq INTEGER NOT NULL) STRICT;
CREATE TABLE tree (position INTEGER PRIMARY KEY, hash BLOB NOT NULL) STRICT;
CREATE TABLE chunk_trees (document INTEGER PRIMARY KEY, hashes BLOB NOT NULL) STRICT;

-- A note that an agent deleted has no document, but keeps these rows. None of this is ever shared.
CREATE TABLE notes (id TEXT PRIMARY KEY, path TEXT NOT NULL, retention TEXT NOT NULL, deleted INTEGER) STRICT;
CREATE INDEX deleted_notes ON notes (path, deleted) WHERE deleted IS NOT NULL;
CREATE TABLE versions (
    note TEXT NOT NULL, version INTEGER NOT NULL, written INTEGER NOT NULL, size INTEGER NOT NULL,
    content BLOB NOT NULL, UNIQUE (note, version)
) STRICT;
"""

_FORMAT_2 = """
-- Each word as it is spelt, with the term that it is indexed under: what slips are corrected to, and words completed.
CREATE TABLE words (word TEXT PRIMARY KEY, term TEXT NOT NULL) STRICT, WITHOUT ROWID;
-- One row for each name of a document. `keyword_index.writing` says how the rowid is made.
CREATE VIRTUAL TABLE names USING fts5 (name, place, content = '', contentless_delete = 1, tokenize = ascii);

-- The pages and images that only OCR can read, and what it made of each, by content. Neither table is ever shared.
CREATE TABLE scans (
    source TEXT NOT NULL, file TEXT NOT NULL, path TEXT NOT NULL, page INTEGER NOT NULL, key BLOB NOT NULL,
    state TEXT NOT NULL, PRIMARY KEY (source, file, path, page, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX scans_by_key ON scans (key);
CREATE INDEX unfinished_scans ON scans (state, key) WHERE state != 'taken';
CREATE TABLE recognitions (key BLOB PRIMARY KEY, reason TEXT NOT NULL, data BLOB NOT NULL) STRICT;
CREATE TRIGGER scans_go_with_their_file AFTER DELETE ON files BEGIN
    DELETE FROM scans WHERE source = old.source AND file = old.name;
END;
CREATE TRIGGER recognitions_go_with_their_scans AFTER DELETE ON scans BEGIN
    DELETE FROM recognitions WHERE key = old.key AND NOT EXISTS (SELECT 1 FROM scans WHERE key = old.key);
END;

-- The head's seq and the time at which each document's text last changed, and at which it was added.
CREATE TABLE news (
    document INTEGER PRIMARY KEY, burst TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL,
    added_seq INTEGER NOT NULL, added_at INTEGER NOT NULL
) STRICT;
CREATE INDEX news_by_burst ON news (burst, at, seq);
CREATE TRIGGER news_goes_with_its_document AFTER DELETE ON documents BEGIN
    DELETE FROM news WHERE document = old.number;
END;
-- In a store that is derived from another, one row: the state of the parent that it has caught up with.
CREATE TABLE followed (seq INTEGER NOT NULL, stamp INTEGER NOT NULL) STRICT;

-- A chunk has a vector, waits for one, or is spared one: see `content.worth`. Those that wait go lowest priority first.
CREATE TABLE spared (chunk INTEGER PRIMARY KEY, is_data INTEGER NOT NULL) STRICT;
ALTER TABLE unembedded ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
CREATE INDEX unembedded_in_order ON unembedded (priority, chunk DESC);
ALTER TABLE state ADD COLUMN spared INTEGER NOT NULL DEFAULT 0;
ALTER TABLE state ADD COLUMN embed_data INTEGER NOT NULL DEFAULT 0;
"""

_BACK_TO_FORMAT_1 = """
-- An older kith that runs this cannot sign records again, and could not read those that have a field named "optional".
CREATE TEMP TABLE newer_records (
    count INTEGER CONSTRAINT "run kith db downgrade with the newer kith, then install the older one" CHECK (count = 0)
);
INSERT INTO newer_records SELECT count(*) FROM documents WHERE substr(record, 1, 1) != x'ae';  -- a map of 14 fields
DROP TABLE newer_records;
DROP INDEX unembedded_in_order;
ALTER TABLE unembedded DROP COLUMN priority;
INSERT INTO unembedded SELECT chunk FROM spared;
DROP TABLE spared;
ALTER TABLE state DROP COLUMN spared;
ALTER TABLE state DROP COLUMN embed_data;
-- The keyword index stays: it holds all of format 1's terms, and its others are never asked for there.
DELETE FROM facets WHERE key = 'date';
DROP TABLE words;
DROP TABLE names;
DROP TRIGGER scans_go_with_their_file;
DROP TABLE scans;
DROP TABLE recognitions;
DROP TRIGGER news_goes_with_its_document;
DROP TABLE news;
DROP TABLE followed;
"""

MIGRATIONS = [
    Migration(_FORMAT_1),
    Migration(
        _FORMAT_2,
        _BACK_TO_FORMAT_1,
        then=(
            date_again,
            index_again,
            note_all,
        ),
    ),
]
