"""Adds up the stores' counts, and decides which of their guesses stand.

Each store guesses at the words that it lacks, without knowing what the others hold. A word that any of them has is
never replaced, so whatever was counted in its place is struck out here.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from kith.search.nomination import UNFINISHED, WHOLE, Entry, Evidence, Floats, Integers
from kith.search.query import Question
from kith.search.weighing import WHOLE_NAME, Reading
from kith_protocol.queries import Query, completes_known_word
from kith_protocol.terms import is_spelt

# By the typed word's length: the shorter it is, the likelier that a near word is only by chance.
_BELIEF_IN_SLIP = {3: 0.0, 4: 0.5}
LONG_SLIP = 0.8
REAL = 0.25
COMPLETION = 0.6
OUTDONE = 0.4


class Pool(Struct, frozen=True):
    """All the stores as one. Arrays have a row for each candidate of any store, or an item for each term."""

    chunks: int
    average_length: float
    holding: Integers
    replaced: NDArray[np.bool_]  # no store has the term, so its counts are those of guesses
    belief: Floats  # from 0 to 1: how much each term counts in BM25
    frequencies: Integers
    evidence: Evidence
    readings: list[Reading]


def pool(question: Question, entries: Sequence[Entry]) -> Pool:
    query = question.query
    nominations = [entry.nomination for entry in entries]
    sizes = [len(nomination.chunks) for nomination in nominations]
    believed = np.array([entry.pooled and entry.nomination.statistics.chunks > 0 for entry in entries])
    if not believed.any():
        believed[:] = True
    statistics = [each.statistics for each, counts in zip(nominations, believed, strict=True) if counts]
    chunks = max(sum(each.chunks for each in statistics), 1)

    loose = np.array([term.loose for term in query.terms], np.bool_)
    counted = np.array([each.statistics.holding for each in nominations], np.intp)
    guessed = np.array([list(map(bool, each.guesses)) for each in nominations], np.bool_) & loose
    replaced = loose & ~((counted > 0) & ~guessed).any(axis=0)
    standing = ~guessed | replaced
    holding = (counted * standing)[believed].sum(axis=0)

    frequencies = np.concatenate([each.frequencies for each in nominations])
    evidence = nominations[0].evidence
    if len(nominations) > 1:
        evidence = Evidence(*map(np.concatenate, zip(*(structs.astuple(n.evidence) for n in nominations), strict=True)))
    if not standing.all():
        kept = standing.repeat(sizes, axis=0)
        frequencies, evidence = frequencies * kept, structs.replace(evidence, spread=evidence.spread * kept)

    belief, sure = np.ones(len(query.terms)), np.ones(len(query.terms))
    for at in replaced.nonzero()[0].tolist():
        word = query.terms[at].text
        sure[at] = REAL if question.tokens_in(word) == 1 else 1
        belief[at] = sure[at] * (_BELIEF_IN_SLIP.get(len(word), LONG_SLIP) if is_spelt(word) else LONG_SLIP)
    sure[~(guessed.any(axis=0) & replaced)] = 1

    def reading(index: int, sound: NDArray[np.bool_], belief: float) -> Reading:
        counts = [each.statistics for each, counts in zip(nominations, sound, strict=True) if counts]
        in_row, complete = sum(each.in_row[index] for each in counts), sum(each.complete[index] for each in counts)
        return Reading(index, (sound * belief).repeat(sizes), belief, in_row, complete)

    readings = [reading(WHOLE, standing.all(axis=1), float(sure.min(initial=1)))]
    if query.unfinished:
        before = np.arange(len(query.terms)) != query.last
        likely = _belief_in_completion(query, holding, replaced, readings[WHOLE], evidence)
        if likely:
            likely *= float(sure.min(initial=1, where=before))
            readings.append(reading(UNFINISHED, standing.all(axis=1, where=before), likely))
    if query.completion is not None:
        belief[query.completion] = 0
        if query.last is not None and replaced[query.last] and holding[query.completion]:
            frequencies[:, query.last] = np.maximum(frequencies[:, query.last], frequencies[:, query.completion])
            holding[query.last] += holding[query.completion]
            belief[query.last] = LONG_SLIP * (REAL if question.tokens_in(query.unfinished) == 1 else 1)
    average = max(sum(each.length for each in statistics) / chunks, 1)
    return Pool(chunks, average, holding, replaced, belief, frequencies, evidence, readings)


def _belief_in_completion(
    query: Query, holding: Integers, replaced: NDArray[np.bool_], whole: Reading, evidence: Evidence
) -> float:
    """How likely it is that the last word is unfinished."""
    if query.last is not None and (replaced[query.last] or not holding[query.last]):
        return 1.0
    if not completes_known_word(query):
        return 0.0
    if len(query.row) == 1:
        # Nothing but their counts tells `car` from the start of `carpet`, and the word as typed is given the benefit.
        if query.last is None or query.completion is None:
            return COMPLETION * OUTDONE
        longer = int(holding[query.completion])
        return COMPLETION * longer / (longer + 5 * int(holding[query.last]))
    found_as_typed = whole.in_row or (evidence.named[:, WHOLE] * whole.belief >= WHOLE_NAME * whole.spread_belief).any()
    return COMPLETION * OUTDONE if found_as_typed else COMPLETION
