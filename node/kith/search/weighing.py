"""What each kind of evidence adds to a candidate's score, which is otherwise from about 0 to 1.

Each is weighed by how few documents share it. So it decides the search for one half-remembered thing, and leaves a
topical question, whose words many documents share, to BM25 and the vectors.
"""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kith.search.nomination import WHOLE, Candidates, Evidence, Floats, Integers
from kith_protocol.names import FULL_FIT
from kith_protocol.queries import Query

_NAME_BONUS = 3.0
WHOLE_NAME = 75  # a fit from which the query is taken for the name itself
MOST_NAMED = 10  # documents that a store nominates for their names

_ROW_BONUS = 2.5
_FULL_ROW = 5  # words; fewer stand in a row by chance, and earn a part of the bonus
COMMON_ROW = 20  # a row that so many documents have says nothing

_SPREAD_BONUS = 3.0
MOST_SPREAD = 6  # documents that share it
MOST_SPREAD_WORDS = 8
COMMON_WORDS = 60  # words that so many documents have all of say nothing
_TOGETHER = 0.4  # the share of the bonus when one passage has the words, since BM25 has seen that already
_TOPIC_APART = 0.7  # the share that a topic loses when the words lie apart; when they are together it loses all
_PROSE = 0.3  # and when the query has stop words, with which people describe a thing rather than list its words
# In the units of `likelihood`.
_COUNT_POWER, _VERBATIM, _MISSING, _TEMPERATURE = 0.7, 4.0, -1.0, 0.8

_EXPLAINED = 0.75  # how much of the weaker evidence the stronger explains away
# The best meaning among the candidates. A list of odd words has a low one, and a topic that is well met a high one.
_LIST_MEANING, _TOPIC_MEANING = 1.2, 1.6


class Reading(Struct, frozen=True):
    """One reading of the query, with what all the stores together know of it."""

    index: int  # `WHOLE` or `UNFINISHED`
    belief: float  # from 0 to 1: that the guesses which it needs are right
    standing: NDArray[np.bool_]  # for each candidate: whether its store made no guess that was struck out
    in_row: int  # how many documents have its words in a row
    complete: int  # and how many have all of them


class Pool(Struct, frozen=True):
    """All the stores as one. Arrays have a row for each candidate of any store, or an item for each term."""

    chunks: int
    length: int
    holding: Integers
    replaced: NDArray[np.bool_]  # no store has the term, so its counts are those of guesses
    belief: Floats  # from 0 to 1: how much each term counts in BM25
    frequencies: Integers
    evidence: Evidence
    readings: list[Reading]


class Bonuses(Struct, frozen=True):
    """For each candidate. Only one passage of a document has any."""

    name: Floats
    row: Floats
    spread: Floats


def places_of_words(query: Query, reading: int) -> list[int]:
    """The places of the terms that are the query's words in a reading. A start too short to complete is left out."""
    if reading == WHOLE:
        return query.core
    before = [at for at in query.core if at != query.last]
    return before if query.completion is None else [*before, query.completion]


def fewest_present(words: int) -> int:
    """All the words but one will do, if that leaves two."""
    return max(words - 1, 2)


def likelihood(
    counts: NDArray[np.number], sizes: Integers, shares: Floats, verbatim: NDArray[np.bool_] | bool = False
) -> Floats:
    """Query likelihood: the log of how much likelier each document is than the whole store to have given the words.

    `counts` has a column for each word. `sizes` are the documents' lengths, and `shares` the words' share of all text.
    """
    lift = np.maximum(counts, 1) ** _COUNT_POWER / (sizes[:, None] * np.maximum(shares, 1e-12))
    return np.where(counts > 0, np.log(lift) + _VERBATIM * verbatim, _MISSING).sum(axis=1)


def weigh(query: Query, pool: Pool, candidates: Candidates, base: Floats, best_meaning: float) -> Bonuses:
    """`base` is the candidates' score without evidence."""
    if not (pool.evidence.sizes.any() or pool.evidence.named.any() or pool.evidence.in_row.any()):
        return Bonuses(*np.zeros((3, len(base))))
    topical = min(max((best_meaning - _LIST_MEANING) / (_TOPIC_MEANING - _LIST_MEANING), 0), 1)
    name, row = _for_name(pool, candidates.documents), _for_row(query, pool, topical)
    spread = _for_spread(query, pool, candidates, topical)
    # A document that links to another has the words of its name in a row, and one with a row has all the words.
    left_by_name = 1 - _EXPLAINED * name.max() / _NAME_BONUS
    row *= left_by_name
    spread *= left_by_name * (1 - _EXPLAINED * row.max() / _ROW_BONUS)
    total = name + row + spread
    kept, seen, marked = np.zeros(len(base)), set(), total.nonzero()[0]
    for at in marked.take((-(base + total).take(marked)).argsort(kind="stable")).tolist():
        if candidates.documents[at] not in seen:
            seen.add(candidates.documents[at])
            kept[at] = 1
    return Bonuses(name * kept, row * kept, spread * kept)


def _for_name(pool: Pool, documents: list[int]) -> Floats:
    bonus = np.zeros(len(documents))
    for reading in pool.readings:
        fits = pool.evidence.named[:, reading.index] * reading.standing
        rows = fits.nonzero()[0]
        named = dict(zip(rows.tolist(), fits.take(rows).tolist(), strict=True))
        by_document = {documents[at]: fit for at, fit in named.items()}.values()
        for at, fit in named.items():
            rivals = min(sum(other >= fit for other in by_document), MOST_NAMED)
            bonus[at] = max(bonus[at], _NAME_BONUS * reading.belief * (fit / FULL_FIT) ** 2 / math.sqrt(rivals))
    return bonus


def _for_row(query: Query, pool: Pool, topical: float) -> Floats:
    bonus = np.zeros(len(pool.frequencies))
    length = min((len(query.row) - 1) / (_FULL_ROW - 1), 1)
    worth = _ROW_BONUS * length * (1 - topical * (1 - length))  # a short row may be just the name of the topic
    for reading in pool.readings:
        if 0 < reading.in_row < COMMON_ROW:
            holds = pool.evidence.in_row[:, reading.index] & reading.standing
            np.maximum(bonus, holds * (worth * reading.belief * (1 / reading.in_row - 1 / COMMON_ROW)), out=bonus)
    return bonus


def _for_spread(query: Query, pool: Pool, candidates: Candidates, topical: float) -> Floats:
    """The likeliest documents, in any reading, share one bonus, each by its probability."""
    bonus, rows = np.zeros(len(pool.frequencies)), pool.evidence.sizes.nonzero()[0]
    if not len(rows):
        return bonus
    by_reading = np.array([_likelihood_in(query, pool, reading, rows) for reading in pool.readings])
    likely = by_reading.max(axis=0)
    if likely.max() == -np.inf:
        return bonus
    reading = pool.readings[int(by_reading[:, likely.argmax()].argmax())]
    odds = np.exp((likely - likely.max()) / _TEMPERATURE)
    rivals = _distinct(odds, rows, candidates)[:MOST_SPREAD]
    # Measured from the last that a store nominates, so that it does not matter which of many equals those were.
    floor = rivals[-1] if len(rivals) == MOST_SPREAD else 0
    best, words = rows[odds == 1], places_of_words(query, reading.index)
    together = ((pool.frequencies[best] > 0) >= (pool.evidence.spread[best] > 0))[:, words].all(axis=1).any()
    if any(slot.term is None for slot in query.row):
        share = 0 if together else _PROSE * (1 - topical)
    else:
        share = _TOGETHER * (1 - topical) if together else 1 - _TOPIC_APART * topical
    worth = _SPREAD_BONUS * share * reading.belief * (1 - reading.complete / COMMON_WORDS)
    bonus[rows] = np.maximum(odds - floor, 0) * (worth / max(sum(rivals), 1))
    return bonus


def _likelihood_in(query: Query, pool: Pool, reading: Reading, rows: Integers) -> Floats:
    """Of these candidates' documents; minus infinity for one that has too few of the words."""
    words, evidence = places_of_words(query, reading.index), pool.evidence
    if len(words) > MOST_SPREAD_WORDS or reading.complete >= COMMON_WORDS:
        return np.full(len(rows), -np.inf)
    counts, verbatim = evidence.spread[rows][:, words], evidence.verbatim[rows][:, words]
    likely = likelihood(counts, evidence.sizes[rows], pool.holding[words] / pool.length, verbatim)
    enough = np.count_nonzero(counts, axis=1) >= fewest_present(len(words))
    return np.where(enough, likely + math.log(reading.belief), -np.inf)


def _distinct(odds: Floats, rows: Integers, candidates: Candidates) -> list[float]:
    """The odds of each document, highest first. Copies count once."""
    kept, documents, texts = [], set(), set()
    for at, own in zip(rows.tolist(), odds.tolist(), strict=True):
        if candidates.documents[at] not in documents and candidates.text_keys[at] not in texts:
            kept.append(own)
        documents.add(candidates.documents[at])
        texts.add(candidates.text_keys[at])
    return sorted(kept, reverse=True)
