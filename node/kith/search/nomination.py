"""What a store hands to the ranker, wherever the store is."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kith_protocol.queries import Guesses

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]

# A query has two readings: with its last word whole, and with that word as the start of another.
WHOLE, UNFINISHED = 0, 1


class Scale(Struct, frozen=True):
    """How to read one model's cosines for one query."""

    unrelated: float
    related: float
    weight: float  # from 0 to 1: how well the model knows the query's language


class Statistics(Struct, frozen=True):
    chunks: int
    length: int  # of all chunks, in terms
    holding: Integers  # for each query term, how many chunks hold it
    in_row: tuple[int, int]  # for each reading, how many documents have its words in a row
    complete: tuple[int, int]  # and how many have all its words, in any passages


class Evidence(Struct, frozen=True):
    """What marks a candidate as the one thing that was meant. Each array has one row for each candidate."""

    named: Integers  # for each reading, how well it fits a name of the document: see `name_fit`
    in_row: NDArray[np.bool_]  # for each reading, whether the chunk has its words in a row
    spread: Integers  # for each query term, its count in the whole document; all 0 unless that has most of them
    verbatim: NDArray[np.bool_]  # for each query term, whether the document has it letter for letter
    sizes: Integers  # of the document, in terms; 0 likewise

    @classmethod
    def none(cls, rows: int, terms: int) -> "Evidence":
        named, in_row = np.zeros((rows, 2), np.intp), np.zeros((rows, 2), np.bool_)
        spread, verbatim = np.zeros((rows, terms), np.intp), np.zeros((rows, terms), np.bool_)
        return cls(named, in_row, spread, verbatim, np.zeros(rows, np.intp))


class Nomination(Struct, frozen=True):
    """A store's best candidates. Each array has one row for each."""

    statistics: Statistics
    scale: Scale | None  # None if no vectors were used
    guesses: Guesses  # its counts of a term are those of the words that it took in that term's place, if any
    chunks: Integers  # by which the store knows them
    documents: Integers
    text_keys: Integers  # equal for equal text
    lengths: Integers
    frequencies: Integers  # one column for each query term
    cosines: Floats  # NaN where there is no vector
    literals: Integers  # how many of the query's literals each spells the same way
    evidence: Evidence
    fingerprint: str  # of its model
    vectors: Callable[[Sequence[int]], Sequence[bytes]]  # those rows', as int8; empty for one that has none


class Entry(Struct, frozen=True):
    nomination: Nomination
    trust: float = 1.0
    pooled: bool = True  # whether its statistics are believed


class Place(NamedTuple):
    entry: int  # which of the entries
    row: int  # which of its candidates


class Candidates(NamedTuple):
    """Those of all the entries, in one run."""

    entries: list[int]
    rows: list[int]  # in their entries
    documents: list[int]  # told apart across stores
    text_keys: list[int]

    @classmethod
    def of(cls, nominations: Sequence[Nomination]) -> "Candidates":
        found = cls([], [], [], [])
        for entry, nomination in enumerate(nominations):
            found.entries.extend([entry] * len(nomination.chunks))
            found.rows.extend(range(len(nomination.chunks)))
            found.documents.extend((nomination.documents.astype(np.intp) * len(nominations) + entry).tolist())
            found.text_keys.extend(nomination.text_keys.tolist())
        return found

    def place(self, at: int) -> Place:
        return Place(self.entries[at], self.rows[at])
