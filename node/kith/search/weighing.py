"""What each kind of evidence adds to a candidate's score.

Each is weighed by how few documents share it. So it decides the search for one half-remembered thing, and leaves a
topical question, whose words many documents share, to BM25 and the vectors.
"""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kith.search.nomination import WHOLE, Evidence, Floats, Integers
from kith_protocol.names import FULL_FIT
from kith_protocol.queries import Query

WHOLE_NAME = 75  # a fit from which the query is taken for the name itself
MOST_NAMED = 10  # documents, as are the next two
MOST_SPREAD = 6
COMMON_ROW = 20  # words in a row that so many documents have say nothing
MOST_SPREAD_WORDS = 8

NAME, NAME_POWER = 3.0, 2.0
ROW, ROW_WORDS = 2.5, 5
SPREAD, TEMPERATURE, DAMP = 2.0, 0.7, 0.3
ALPHA, BETA, MISSING = 0.6, 1.0, 3.0
VERBATIM, PROSE, EXPLAINED = 2.0, 0.3, 0.75
PARTIAL = 1.0


class Bonuses(Struct, frozen=True):
    """For each candidate. Only one passage of a document has any."""

    name: Floats
    row: Floats
    spread: Floats

    @property
    def total(self) -> Floats:
        return self.name + self.row + self.spread


class Reading(Struct, frozen=True):
    """One reading of the query, with what all the stores together know of it."""

    index: int
    belief: Floats  # for each candidate: how far its store's guesses at this reading are believed
    spread_belief: float  # a count under a wrong guess has been struck out, so this is alike for all stores
    in_row: int  # documents
    complete: int


def places_of_words(query: Query, reading: int) -> list[int]:
    """The places of the terms that are the query's words in a reading."""
    if reading == WHOLE or query.completion is None:
        return query.core
    return [*(at for at in query.core if at != query.last), query.completion]


def likelihood(
    counts: NDArray[np.number], sizes: Integers, shares: Floats, verbatim: NDArray[np.bool_] | bool = False
) -> Floats:
    """The log of how much likelier each document is than the whole store to have given these words: query likelihood.

    `counts` has a column for each word, `sizes` are in chunks, and `shares` say how many of all chunks hold each word.
    """
    lift = counts**ALPHA / (sizes[:, None] ** BETA * np.maximum(shares, 1e-9))
    return np.where(counts > 0, np.log1p(lift) + VERBATIM * verbatim, -MISSING).sum(axis=1)


def weigh(
    query: Query, evidence: Evidence, readings: list[Reading], shares: Floats, documents: list[int], base: Floats
) -> Bonuses:
    """`documents` tells the candidates' documents apart, across stores. `base` is their score without evidence."""
    name, row, spread = (np.zeros(len(base)) for _ in range(3))
    for reading in readings:
        np.maximum(name, _for_name(evidence.named[:, reading.index], reading, documents), out=name)
        if 0 < reading.in_row < COMMON_ROW:
            worth = ROW * min(len(query.row) / ROW_WORDS, 1) * (1 / reading.in_row - 1 / COMMON_ROW)
            np.maximum(row, evidence.in_row[:, reading.index] * reading.belief * worth, out=row)
        words = places_of_words(query, reading.index)
        np.maximum(spread, _for_spread(evidence, words, shares, reading, documents), out=spread)
    if any(slot.term is None for slot in query.row):
        spread *= PROSE  # whoever writes stop words describes a thing, and does not list its words
    # Stronger evidence explains the weaker away: a document that links to another has its name's words in a row.
    row *= 1 - EXPLAINED * name.max() / NAME
    spread *= (1 - EXPLAINED * name.max() / NAME) * (1 - EXPLAINED * row.max() / ROW)
    total = name + row + spread
    kept, seen = np.zeros(len(base)), set()
    marked = total.nonzero()[0]
    for at in marked.take((-(base + total).take(marked)).argsort(kind="stable")).tolist():
        if documents[at] not in seen:
            seen.add(documents[at])
            kept[at] = 1
    return Bonuses(name * kept, row * kept, spread * kept)


def _for_name(fits: Integers, reading: Reading, documents: list[int]) -> Floats:
    bonus = np.zeros(len(fits))
    rows = (fits * reading.belief).nonzero()[0].tolist()
    listed = fits.tolist()
    by_document = list({documents[at]: listed[at] for at in rows}.values())
    for at in rows:
        rivals = min(sum(fit >= listed[at] for fit in by_document), MOST_NAMED)
        bonus[at] = NAME * (listed[at] / FULL_FIT) ** NAME_POWER / math.sqrt(rivals)
    return bonus * reading.belief


def _for_spread(evidence: Evidence, words: list[int], shares: Floats, reading: Reading, documents: list[int]) -> Floats:
    """The likeliest documents share one bonus, each by its probability. Copies count as one."""
    bonus = np.zeros(len(documents))
    counts = evidence.spread[:, words]
    present = np.count_nonzero(counts, axis=1)
    rows = np.flatnonzero((present >= max(len(words) - 1, 2)) & (evidence.sizes > 0))
    if not len(rows) or len(words) > MOST_SPREAD_WORDS:
        return bonus
    likely = likelihood(counts[rows], evidence.sizes[rows], shares[words], evidence.verbatim[rows][:, words])
    rivals = np.unique(likely)[-MOST_SPREAD:]
    odds = np.exp((likely - rivals[-1]) / TEMPERATURE) * (likely >= rivals[0])
    worth = SPREAD / max(reading.complete, 1) ** DAMP / np.exp((rivals - rivals[-1]) / TEMPERATURE).sum()
    bonus[rows] = odds * worth * np.where(present[rows] < len(words), PARTIAL, 1)
    return bonus * reading.spread_belief
