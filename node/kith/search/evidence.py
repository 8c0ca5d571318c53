"""Gathers, in one store, what marks a document as the one that was meant. `weighing` says what each kind is worth.

There are three kinds: the query is its name; the query's words stand in a row in it; and it holds all or all but one
of them, in any passages. Each kind has its own few candidates, which BM25 and vectors might not have put forward.
"""

from itertools import islice, product
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kith.search.holders import with_implied
from kith.search.matching import Matches
from kith.search.nomination import UNFINISHED, WHOLE, Evidence, Integers
from kith.search.query import Question
from kith.search.weighing import (
    COMMON_ROW,
    COMMON_WORDS,
    MOST_NAMED,
    MOST_SPREAD,
    MOST_SPREAD_WORDS,
    WHOLE_NAME,
    fewest_present,
    likelihood,
    places_of_words,
)
from kith.store.content import documents, texts
from kith.store.keyword_index import names, postings
from kith.store.keyword_index.columns import Columns, Mask, chunks_by_document, document_sizes
from kith.store.keyword_index.postings import Ids
from kith.store.store import Snapshot
from kith_protocol.names import MOST_PIECES, Wanted, name_fit, wanted_by, with_last_unfinished
from kith_protocol.queries import Guesses, has_verbatim, row_choices
from kith_protocol.terms import fold_bytes

_NAMES_READ = 20
_WORDS_THAT_RULE_OUT = 4
_FEWEST_WORDS_BEFORE_A_START = 2  # that is too short to complete, for the words before it to be sought alone
_MOST_TEXTS_READ = 24
_MOST_BYTES_READ = 1 << 17  # of each
_ENOUGH_VERBATIM = 2
_MOST_ROW_WORDS = 64
_MOST_ROW_SPELLINGS = 16
_MOST_ROW_CHUNKS = 300
_MOST_ROW_DOCUMENTS = 10


class _Spread(NamedTuple):
    """A document's items of `Evidence`."""

    counts: list[int]
    verbatim: list[bool]
    size: int


class Findings(Struct):
    """By document number, but for `in_row`. Pairs have an item for each reading."""

    named: dict[int, list[int]] = {}
    first_chunks: dict[int, int] = {}  # of the named
    in_row: list[set[int]] = []  # chunk ids
    spread: dict[int, _Spread] = {}
    documents_in_row: list[int] = []
    documents_complete: list[int] = []
    candidates: set[int] = set()  # chunk ids

    def of(self, ids: Ids, numbers: Integers, terms: int) -> Evidence:
        """The evidence for some chunks, given their documents' numbers."""
        evidence = Evidence.none(len(ids), terms)
        if self.named or self.spread or any(self.in_row):
            for row, (id, number) in enumerate(zip(ids.tolist(), numbers.tolist(), strict=True)):
                # Whoever asks for a document by its whole name is shown its beginning.
                if (fits := self.named.get(number)) and (max(fits) < WHOLE_NAME or self.first_chunks.get(number) == id):
                    evidence.named[row] = fits
                if number in self.spread:
                    evidence.spread[row], evidence.verbatim[row], evidence.sizes[row] = self.spread[number]
                for reading, holders in enumerate(self.in_row):
                    if id in holders:
                        evidence.in_row[row, reading] = True
        return evidence


class Gatherer(Struct, frozen=True):
    snapshot: Snapshot
    question: Question
    held: Columns
    allowed: Mask | None
    matches: Matches
    holding: list[int]
    scores: NDArray[np.float32]  # BM25, by chunk id

    def gather(self) -> Findings:
        found = Findings(in_row=[set(), set()], documents_in_row=[0, 0], documents_complete=[0, 0])
        query = self.question.query
        if self.question.mode == "semantic":
            return found
        readings = [WHOLE]
        if query.completion is None:
            if query.unfinished.isalpha() and len(query.row) > _FEWEST_WORDS_BEFORE_A_START:
                readings.append(UNFINISHED)
        elif self.matches.guessed[query.completion]:
            readings.append(UNFINISHED)
        self._find_named(found)
        for reading in readings:
            self._find_in_row(found, reading)
        self._find_spread(found, readings)
        self._choose_passages(found)
        return found

    def _find_named(self, found: Findings) -> None:
        query, analyser = self.question.query, self.snapshot.analyser
        if not 0 < len(query.row) <= MOST_PIECES:
            return
        whole = wanted_by(analyser, query, self.matches.guesses)
        readings = [whole, with_last_unfinished(whole, query)] if query.unfinished else [whole]
        if len(whole) > _WORDS_THAT_RULE_OUT and not self._may_be_named(whole[:-1]):
            return
        for reading, wanted in enumerate(readings):
            numbers, sizes = names.named(self.snapshot, wanted)
            if not len(numbers):
                continue
            if self.allowed is not None:
                passing = np.isin(numbers, self.held.document[self.allowed])
                numbers, sizes = numbers[passing], sizes[passing]
            shortest = numbers.take(sizes.argsort(kind="stable")[: 2 * _NAMES_READ]).tolist()
            stored = documents.numbered(self.snapshot, list(dict.fromkeys(shortest))[:_NAMES_READ])
            fits = {number: name_fit(analyser, wanted, each.record) for number, each in stored.items()}
            for number in sorted(fits, key=lambda number: -fits[number])[:MOST_NAMED]:
                if fits[number]:
                    found.named.setdefault(number, [0, 0])[reading] = fits[number]

    def _may_be_named(self, wanted: list[Wanted]) -> bool:
        """Most long queries are no name, and their two longest words are enough to show it."""
        needed = sorted((word for word in wanted if not word.optional), key=lambda word: -len(word.spellings[0]))
        return len(needed) < 2 or names.has_any(self.snapshot, needed[:2])

    def _find_in_row(self, found: Findings, reading: int) -> None:
        query = self.question.query
        if not 1 < len(query.row) <= _MOST_ROW_WORDS:
            return
        # Few queries have all their words in one chunk, and for the rest FTS5 need not be asked.
        together = postings.in_all([self.matches.lists[at].ids for at in places_of_words(query, reading)])
        if self.allowed is not None:
            together = together[self.allowed.take(together)]
        if not len(together):
            return
        choices = row_choices(query, self._guesses_among(together), unfinished=reading == UNFINISHED)
        stems = self.snapshot.analyser.stems
        phrases = [stems(sum(row, ())) for row in islice(product(*choices), _MOST_ROW_SPELLINGS)]
        if not phrases:
            return
        most = _MOST_ROW_CHUNKS if self.allowed is None else None
        ids = postings.holding(self.snapshot, with_implied(phrases), (int(together[0]), int(together[-1])), most)
        if self.allowed is not None:
            ids = ids[self.allowed.take(ids)]
        ids = ids.take((-self.scores.take(ids)).argsort(kind="stable")[:_MOST_ROW_CHUNKS])
        # Copies of one passage count as one document.
        by_text = dict(zip(self.held.text_key.take(ids).tolist(), self.held.document.take(ids).tolist(), strict=True))
        found.documents_in_row[reading] = min(len(set(by_text.values())), COMMON_ROW)
        if found.documents_in_row[reading] < COMMON_ROW:
            found.in_row[reading] = set(ids.tolist())
            _, firsts = np.unique(self.held.document.take(ids), return_index=True)
            found.candidates.update(ids.take(np.sort(firsts)[:_MOST_ROW_DOCUMENTS]).tolist())

    def _guesses_among(self, ids: Ids) -> Guesses:
        """Of the words that were guessed, those that these chunks hold, the commonest there first."""
        kept = []
        for guessed in self.matches.guessed:
            counts = {word: len(postings.in_all([ids, holders.ids])) for word, holders in guessed.items()}
            kept.append(tuple(sorted((word for word in counts if counts[word]), key=lambda word: -counts[word])))
        return tuple(kept)

    def _find_spread(self, found: Findings, readings: list[int]) -> None:
        query = self.question.query
        places = [places_of_words(query, reading) for reading in readings]
        if not 1 < len(places[WHOLE]) <= MOST_SPREAD_WORDS:
            return
        sizes = document_sizes(self.snapshot)
        counts = {at: self._counts_by_document(at, len(sizes)) for at in {at for each in places for at in each}}
        for reading, words in enumerate(places):
            if len(words) < 2:
                continue
            present = sum((counts[at] > 0).view(np.uint8) for at in words)
            numbers = np.flatnonzero(present >= fewest_present(len(words)))
            if not len(numbers):
                continue
            found.documents_complete[reading] = int(np.count_nonzero(present == len(words)))
            if found.documents_complete[reading] >= COMMON_WORDS:
                continue
            table = np.column_stack([counts[at].take(numbers) for at in words])
            shares = np.array([self.holding[at] for at in words]) / self.snapshot.state.length
            order = (-likelihood(table, sizes.take(numbers), shares)).argsort(kind="stable")[:_MOST_TEXTS_READ]
            verbatim = self._read_verbatim(numbers.take(order).tolist(), table[order] > 0, words)
            numbers, table = numbers.take(order[: len(verbatim)]), table[order[: len(verbatim)]]
            likely = likelihood(table, sizes.take(numbers), shares, verbatim)
            for row in (-likely).argsort(kind="stable")[:MOST_SPREAD].tolist():
                number, terms = int(numbers[row]), len(query.terms)
                own = found.spread.setdefault(number, _Spread([0] * terms, [False] * terms, int(sizes[number])))
                for at, count, spelt in zip(words, table[row].tolist(), verbatim[row].tolist(), strict=True):
                    own.counts[at], own.verbatim[at] = int(count), spelt

    def _read_verbatim(self, numbers: list[int], present: NDArray[np.bool_], words: list[int]) -> NDArray[np.bool_]:
        """Which words each document has letter for letter: the index knows only stems, so its text is read.

        It stops once enough of the documents have all the words so, since the less likely cannot overtake those.
        """
        terms, guesses, whole = self.question.query.terms, self.matches.guesses, 0
        rows: list[list[bool]] = []
        for number, has in zip(numbers, present.tolist(), strict=True):
            if len(rows) >= MOST_SPREAD and (whole >= _ENOUGH_VERBATIM or not all(has)):
                break
            text = fold_bytes(texts.read(self.snapshot.db, number, 0, _MOST_BYTES_READ))
            pairs = zip(words, has, strict=True)
            rows.append([held and has_verbatim(terms[at], guesses[at], text) for at, held in pairs])
            whole += all(rows[-1])
        return np.array(rows, np.bool_)

    def _counts_by_document(self, at: int, size: int) -> NDArray[np.number]:
        ids, counts = self.matches.lists[at].ids, self.matches.lists[at].counts
        if self.allowed is not None:
            counts = counts * self.allowed.take(ids)
        totals = np.bincount(self.held.document.take(ids), counts, size)
        totals[0] = 0  # deleted chunks
        return totals

    def _choose_passages(self, found: Findings) -> None:
        """A document that was found as a whole is put forward by its best passage, or by its first."""
        for number, ids in chunks_by_document(self.snapshot, list({*found.named, *found.spread})).items():
            passing = ids if self.allowed is None else ids[self.allowed.take(ids)]
            if len(passing):
                found.first_chunks[number] = int(passing[0])
                by_whole_name = max(found.named.get(number, [0])) >= WHOLE_NAME
                found.candidates.add(int(passing[0 if by_whole_name else self.scores.take(passing).argmax()]))
