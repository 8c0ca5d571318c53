"""Writes a document's rows: its record, text, facets, chunks, keywords and vectors. The manifest is not its concern."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec import json

from kith.store.content import chunks, facets, texts, worth
from kith.store.content.chunks import listed
from kith.store.content.dates import date_of
from kith.store.content.documents import Stored
from kith.store.content.draft import Draft, embedding_input, is_name_only, key_of, text_key_of
from kith.store.content.links import link_facets
from kith.store.keyword_index.writing import LAYOUT, KeywordWriter
from kith.store.sqlite import arrays
from kith.store.store import Snapshot
from kith.support.times import now_ms
from kith_protocol.codec import encode
from kith_protocol.terms import first_chunk_context

# A chunk that an edit has not moved is not written.
_PUT_CHUNK = """
INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
position = excluded.position, start = excluded.start, stop = excluded.stop, first_line = excluded.first_line,
page = excluded.page
WHERE (position, start, first_line, page) IS NOT (excluded.position, excluded.start, excluded.first_line, excluded.page)
"""
# Only the oldest and the newest twin are tried. Trying them all takes quadratic time over many copies that wait.
_TWIN_WITH_VECTOR = """
SELECT chunk, vector FROM vectors WHERE chunk IN (
    (SELECT min(id) FROM chunks WHERE input_key = ?1), (SELECT max(id) FROM chunks WHERE input_key = ?1)
) LIMIT 1
"""


class _NewChunk(NamedTuple):
    id: int
    position: int
    input_key: int


class Rows:
    """The changes of one write. Call `flush` before it commits."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._db, self._state = snapshot.db, snapshot.state
        self._columns: dict[int, bytes] = {}
        self._codes: dict[int, bytes] = {}
        self._copies: dict[int, int] = {}  # each new chunk that took its vector from an older one
        self._gone: list[int] = []
        self._keywords = KeywordWriter(snapshot.db, snapshot.analyser)

    def save(
        self, draft: Draft, old: Stored | None, source: str | None = None, file: str | None = None, reuse: bool = True
    ) -> tuple[int, bytes]:
        """Returns the document's number and its encoded record. With `reuse`, unchanged chunks keep their vectors."""
        record, encoded = draft.record, encode(draft.record)
        date = date_of(record)
        number: int = self._db.execute(
            """INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (number) DO UPDATE SET
               path = excluded.path, source = excluded.source, file = excluded.file, date = excluded.date,
               record = excluded.record RETURNING number""",
            (old and old.number, record.id, record.path, source, file, date.moment, encoded),
        ).get
        if not old or old.record.text != record.text or not reuse:
            texts.write(self._db, number, draft.text, draft.kept.size)
        # Not REPLACE: where a row keeps its size, an update writes only the pages that differ.
        self._db.execute(
            "INSERT INTO chunk_trees VALUES (?, ?) ON CONFLICT DO UPDATE SET hashes = excluded.hashes",
            (number, draft.tree),
        )
        if draft.cited or (old and old.record.cites):
            self._db.execute("DELETE FROM cited WHERE document = ?", (number,))
            proofs = [(number, cid, proof) for cid, proof in zip(record.cites, draft.cited, strict=True)]
            self._db.executemany("REPLACE INTO cited VALUES (?, ?, ?)", proofs)
        facets.replace(self._db, number, [*facets.of_record(record, date), *link_facets(record, draft.links)])
        self._keywords.set_names(number, record, old.record if old else None)
        self._save_chunks(number, draft, old, reuse)
        return number, encoded

    def remove(self, number: int) -> None:
        self._drop_chunks([id for (id,) in self._db.execute("SELECT id FROM chunks WHERE document = ?", (number,))])
        self._keywords.drop_names(number)
        texts.write(self._db, number, b"")
        for table in ("facets", "cited", "chunk_trees"):
            self._db.execute(f"DELETE FROM {table} WHERE document = ?", (number,))
        self._db.execute("DELETE FROM documents WHERE number = ?", (number,))

    def free_paths(self, numbers: Sequence[int]) -> None:
        """Let other documents take these ones' paths. Each must be saved or removed before the write ends."""
        freed = "UPDATE documents SET path = id WHERE number IN (SELECT value FROM json_each(?))"
        self._db.execute(freed, (listed(numbers),))

    def flush(self) -> None:
        self._keywords.flush()
        codes = arrays.read(self._db, "codes", list(self._copies.values()))
        for chunk, original in self._copies.items():
            codes[chunk] = self._codes[chunk] = codes[original]
        # Lengths are read back only now, in one sweep of their blocks.
        packed = arrays.read(self._db, "chunks", self._gone) | self._columns
        self._state.length -= sum(LAYOUT.unpack(packed[chunk])[1] for chunk in self._gone)
        cleared = dict.fromkeys(self._gone, b"")
        arrays.write(self._db, "chunks", self._columns | cleared, self._state.stamp)
        arrays.write(self._db, "codes", self._codes | cleared, self._state.stamp)

    def _save_chunks(self, number: int, draft: Draft, old: Stored | None, reuse: bool) -> None:
        record, state, kept = draft.record, self._state, draft.kept.chunks
        held: dict[tuple[int, int, str, bool], list[int]] = {}
        before = """SELECT id, input_key, text_key, headings, position = 0 FROM chunks
                    WHERE document = ? AND position >= ?"""
        for id, input_key, text_key, headings, first in self._db.execute(before, (number, kept)) if old else ():
            held.setdefault((input_key, text_key, headings, bool(first)), []).append(id)
        alike = reuse and old and (old.record.title, old.record.type) == (record.title, record.type)
        first_alike = alike and old and first_chunk_context(old.record) == first_chunk_context(record)
        rows, inputs = [], []
        for position, chunk in enumerate(draft.chunks, kept):
            input_key, text_key = key_of(embedding_input(record.title, chunk).encode()), text_key_of(record, chunk)
            headings = json.encode(chunk.headings).decode()
            if (alike if position else first_alike) and (
                same := held.get((input_key, text_key, headings, not position))
            ):
                id = same.pop()
            else:
                id, state.next_chunk = state.next_chunk, state.next_chunk + 1
                length = self._keywords.add_chunk(id, record, chunk, position, draft.terms)
                state.length += length
                self._columns[id] = LAYOUT.pack(number, length, text_key)
                inputs.append(_NewChunk(id, position, input_key))
            place = chunk.start, chunk.end, chunk.first_line, headings, chunk.page
            rows.append((id, number, position, *place, text_key, input_key))
        self._arrange_vectors(draft, inputs, reuse)
        self._drop_chunks([id for ids in held.values() for id in ids])
        self._db.executemany(_PUT_CHUNK, rows)
        state.chunks += len(inputs)

    def _arrange_vectors(self, draft: Draft, new: Sequence[_NewChunk], reuse: bool) -> None:
        """Each new chunk is spared a vector, takes that of an equal chunk, or waits for its own."""
        record, state = draft.record, self._state
        says_nothing, age = is_name_only(record), record.indexed - date_of(record).moment
        depths = {} if draft.kept.chunks else worth.opening_depths(draft.chunks)  # an appended draft lacks the opening
        waiting, spared = [], []
        for id, position, input_key in new:
            chunk = draft.chunks[position - draft.kept.chunks]
            if says_nothing or not chunk.text:
                spared.append((id, False))
            elif not state.embed_data and worth.is_data(record, chunk, position):
                spared.append((id, True))
            elif not (reuse and state.embedded and self._copy_vector(id, input_key)):
                waiting.append((id, worth.priority_of(depths.get(position, position), age)))
        self._db.executemany("INSERT INTO unembedded VALUES (?, ?)", waiting)
        if spared:
            self._db.executemany("INSERT INTO spared VALUES (?, ?)", spared)
            state.spared += len(spared)

    def _copy_vector(self, chunk: int, input_key: int) -> bool:
        if found := self._db.execute(_TWIN_WITH_VECTOR, (input_key,)).get:
            self._db.execute("INSERT INTO vectors VALUES (?, ?)", (chunk, found[1]))
            self._copies[chunk] = found[0]
            self._state.embedded += 1
        return bool(found)

    def _drop_chunks(self, ids: list[int]) -> None:
        if not ids:
            return
        bound = (listed(ids),)
        self._keywords.drop_chunks(ids)
        self._db.execute("DELETE FROM chunks WHERE id IN (SELECT value FROM json_each(?))", bound)
        self._db.execute("DELETE FROM unembedded WHERE chunk IN (SELECT value FROM json_each(?))", bound)
        self._db.execute("DELETE FROM spared WHERE chunk IN (SELECT value FROM json_each(?))", bound)
        self._state.spared -= self._db.changes()
        self._db.execute("DELETE FROM vectors WHERE chunk IN (SELECT value FROM json_each(?))", bound)
        self._state.embedded -= self._db.changes()
        self._state.chunks -= len(ids)
        self._gone += ids


def drop_vectors(snapshot: Snapshot) -> None:
    """Vectors of two models are never mixed, so a change of model begins with this."""
    _queue(snapshot, "vectors")
    snapshot.db.execute("DELETE FROM vectors; DELETE FROM codebook")
    arrays.clear(snapshot.db, "codes", snapshot.state.stamp)
    state = snapshot.state
    state.fingerprint, state.embedded, state.trained_on, state.coded_since = "", 0, 0, 0


def set_embed_data(snapshot: Snapshot, embed_data: bool) -> None:
    """Turning it on queues the data that was spared. Turning it off concerns only what is indexed afterwards."""
    snapshot.state.embed_data = embed_data
    if embed_data:
        _queue(snapshot, "(SELECT chunk FROM spared WHERE is_data)")
        snapshot.db.execute("DELETE FROM spared WHERE is_data")
        snapshot.state.spared -= snapshot.db.changes()


def _queue(snapshot: Snapshot, table: str) -> None:
    """Have the chunks that a table lists wait for vectors."""
    listing = f"""SELECT document, date, chunk, position FROM {table}
                  CROSS JOIN chunks ON chunks.id = chunk CROSS JOIN documents ON number = document ORDER BY document"""
    now = now_ms()
    for (document, date), rows in groupby(snapshot.db.execute(listing), lambda row: row[:2]):
        opening = chunks.read(snapshot, list(chunks.cuts(snapshot, document, 0, worth.DATA_OPENING)))
        depths = worth.opening_depths(chunk.record for chunk in opening.values())
        waiting = [(id, worth.priority_of(depths.get(at, at), now - date)) for _, _, id, at in rows]
        snapshot.db.executemany("INSERT INTO unembedded VALUES (?, ?)", waiting)
