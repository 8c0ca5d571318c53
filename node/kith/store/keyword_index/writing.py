"""Writes the keyword index: each chunk's terms, each document's names, and the words that slips are corrected to."""

import struct
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

import apsw
from msgspec import json

from kith.store.content import texts
from kith.store.content.draft import Terms
from kith.store.sqlite import arrays
from kith_protocol.codec import decode
from kith_protocol.manifest import ChunkRecord, DocumentRecord
from kith_protocol.names import Piece, names_of, pieces_of, place_of, run_together
from kith_protocol.terms import Analyser, analyser_for, chunk_text, spellings, tokens_of

LAYOUT = struct.Struct("<IHq")  # a chunk's document, length and text key, as `columns` reads them
# A name's rowid is its document's number, then its own, then its count of words: so the shortest need no reading.
NAME_BITS, SIZE_BITS = 4, 6
_ROWS_AT_ONCE = 8000
_TEXT_BYTES_AT_ONCE = 1 << 18


class TermMaker:
    """Does the part of the work that needs no store. Each word comes with the first document that has it."""

    def __init__(self, language: str) -> None:
        self._new: set[bytes] = set()
        self._analyser = Analyser(language, self._new.add)

    def terms_of(self, record: DocumentRecord, chunks: Sequence[ChunkRecord]) -> Terms:
        self._new.clear()
        analysed = (self._analyser.analyse_chunk(record, chunk, position) for position, chunk in enumerate(chunks))
        return Terms([(each.terms, each.length) for each in analysed], list(_words_in(self._new)))


class KeywordWriter:
    """FTS5 writes a segment whenever another statement runs, so its rows wait and go in together. Call `flush` last."""

    def __init__(self, db: apsw.Connection, analyser: Analyser) -> None:
        self._db, self._analyser = db, analyser
        self._terms: dict[int, str] = {}
        self._stale_chunks: list[int] = []
        self._named: dict[int, DocumentRecord] = {}
        self._stale_documents: set[int] = set()
        self._tokens: set[bytes] = set()
        self._words: set[str] = set()

    def add_chunk(
        self, id: int, record: DocumentRecord, chunk: ChunkRecord, position: int, ready: Terms | None = None
    ) -> int:
        """Returns the chunk's length, in terms. `ready` is for the whole document."""
        if ready:
            self._terms[id], length = ready.chunks[position]
            self._words.update(ready.words if position == 0 else ())
        else:
            self._terms[id], length, tokens = self._analyser.analyse_chunk(record, chunk, position)
            self._tokens.update(tokens)
        if len(self._terms) >= _ROWS_AT_ONCE:
            self.flush()
        return length

    def drop_chunks(self, ids: list[int]) -> None:
        self._stale_chunks += [id for id in ids if self._terms.pop(id, None) is None]

    def set_names(self, number: int, record: DocumentRecord, old: DocumentRecord | None) -> None:
        if old and (old.path, names_of(old)) == (record.path, names_of(record)):
            return
        if old:
            self.drop_names(number)
        self._named[number] = record

    def drop_names(self, number: int) -> None:
        self._named.pop(number, None)
        self._stale_documents.add(number)

    def flush(self) -> None:
        db, shift = self._db, NAME_BITS + SIZE_BITS
        db.executemany("DELETE FROM keywords WHERE rowid = ?", [(id,) for id in sorted(self._stale_chunks)])
        db.executemany("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", self._terms.items())
        within = "SELECT id FROM names_docsize WHERE id >= ? AND id < ?"
        ranges = [(number << shift, (number + 1) << shift) for number in sorted(self._stale_documents)]
        db.executemany("DELETE FROM names WHERE rowid = ?", list(db.executemany(within, ranges)))
        db.executemany("INSERT INTO names (rowid, name, place) VALUES (?, ?, ?)", self._name_rows())
        _add_words(db, self._analyser, self._words | _words_in(self._tokens))
        self._words = set()
        self._terms, self._stale_chunks, self._named, self._stale_documents, self._tokens = {}, [], {}, set(), set()

    def _name_rows(self) -> Iterator[tuple[int, str, str]]:
        for number, record in sorted(self._named.items()):
            place = _name_terms(pieces_of(self._analyser, place_of(record)))
            for at, name in enumerate(names_of(record)):
                if pieces := pieces_of(self._analyser, name):
                    size = sum(piece.weight > 1 for piece in pieces)
                    rowid = (number << NAME_BITS | at) << SIZE_BITS | size
                    yield rowid, f"{_name_terms(pieces)} {run_together(pieces)}", place


def index_again(db: apsw.Connection) -> None:
    """Make all terms, names and words afresh from the text that the store holds. Chunks keep their ids and vectors."""
    state = db.execute("SELECT language, stamp + 1 FROM state").get
    if not state:
        return  # the store is only now being created
    language, stamp = state
    db.execute("INSERT INTO keywords (keywords) VALUES ('delete-all'); INSERT INTO names (names) VALUES ('delete-all')")
    writer, columns, total = KeywordWriter(db, analyser_for(language)), {}, 0
    for id, number, position, text_key, record, chunk in _every_chunk(db):
        length = writer.add_chunk(id, record, chunk, position)
        if position == 0:
            writer.set_names(number, record, None)
        columns[id] = LAYOUT.pack(number, length, text_key)
        total += length
        if len(columns) >= _ROWS_AT_ONCE:
            arrays.write(db, "chunks", columns, stamp)
            columns = {}
    writer.flush()
    arrays.write(db, "chunks", columns, stamp)
    # The packed lists still serve. Those of the new terms are added when the store is next tended.
    db.execute("UPDATE state SET length = ?, stamp = ?, packed_below = 0", (total, stamp))


def gather_words_again(db: apsw.Connection, analyser: Analyser) -> None:
    """Forget the words of deleted text. Until then they are passed over, since no chunk holds their terms."""
    db.execute("DELETE FROM words")
    tokens: set[bytes] = set()
    for _, _, position, _, record, chunk in _every_chunk(db):
        tokens.update(*map(tokens_of, chunk_text(record, chunk, position)))
        if len(tokens) > 20 * _ROWS_AT_ONCE:
            _add_words(db, analyser, _words_in(tokens))
            tokens = set()
    _add_words(db, analyser, _words_in(tokens))


class _StoredChunk(NamedTuple):
    id: int
    document: int
    position: int
    text_key: int
    record: DocumentRecord
    chunk: ChunkRecord


def _every_chunk(db: apsw.Connection) -> Iterator[_StoredChunk]:
    """In order of id, which is the order that FTS5 takes rows in most quickly."""
    page = """SELECT id, document, position, text_key, start, stop, first_line, headings, page FROM chunks
              WHERE id > ? ORDER BY id LIMIT 256"""
    last = -1
    while rows := db.execute(page, (last,)).fetchall():
        last = rows[-1][0]
        for (number, _), group in groupby(rows, lambda row: (row[1], row[4] // _TEXT_BYTES_AT_ONCE)):
            near = list(group)
            stored = db.execute("SELECT record FROM documents WHERE number = ?", (number,)).get
            record, base = decode(stored, DocumentRecord), min(row[4] for row in near)
            text = texts.read(db, number, base, max(row[5] for row in near))
            for id, _, position, text_key, start, stop, line, headings, place in near:
                path = json.decode(headings, type=tuple[str, ...])
                chunk = ChunkRecord(start, line, path, place, text[start - base : stop - base])
                yield _StoredChunk(id, number, position, text_key, record, chunk)


def _words_in(tokens: set[bytes]) -> set[str]:
    return set(chain.from_iterable(map(spellings, tokens)))


def _add_words(db: apsw.Connection, analyser: Analyser, words: set[str]) -> None:
    spelt = json.encode(sorted(words)).decode()
    new = db.execute("SELECT value FROM json_each(?) WHERE value NOT IN (SELECT word FROM words)", (spelt,))
    db.executemany("INSERT INTO words VALUES (?, ?)", [(word, analyser.stem(word)) for (word,) in new])


def _name_terms(pieces: tuple[Piece, ...]) -> str:
    """Spellings are there beside the stems, since the start of a word need not be the start of its stem."""
    return " ".join(sorted({term for piece in pieces for term in (piece.spelling, piece.word, *piece.stems)}))
