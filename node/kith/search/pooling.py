"""Adds up the stores' counts, and decides which of their guesses stand.

A store guesses at the words that it lacks, without knowing what the stores on other nodes hold. A word that any of them
has is never replaced, so whatever was counted in its place is struck out here.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from kith.search.nomination import UNFINISHED, WHOLE, Entry, Evidence, Integers, Nomination
from kith.search.query import Question
from kith.search.weighing import WHOLE_NAME, Pool, Reading
from kith_protocol.queries import Query, completes_known_word, ends_in_long_number
from kith_protocol.terms import is_spelt

Flags = NDArray[np.bool_]

# How much a guess counts in BM25. The shorter the typed word, the likelier that another is near it by chance.
_GUESS, _GUESS_BY_LETTERS = 0.8, {3: 0.0, 4: 0.5}
_REAL_WORD = 0.25  # the belief in any guess at a word that the model knows, though no store has it
_REAL_START = 0.7  # and in a completion of one, since a model knows the starts of words too
_SLIP_OF_A_START = 0.6  # in a slip, where the typed word is also the start of others
_KNOWN_START = 0.6  # in a completion of a word that the stores have as it stands
_FOUND_AS_TYPED = 0.4  # and by how much less, if the query as it stands is a name or a row
_BENEFIT = 5  # a word alone is taken as whole unless its completions are this many times as common


def pool(question: Question, entries: Sequence[Entry]) -> Pool:
    query, nominations = question.query, [entry.nomination for entry in entries]
    believed = [entry.pooled and entry.nomination.statistics.chunks > 0 for entry in entries]
    believed = believed if any(believed) else [True] * len(entries)
    statistics = [each.statistics for each, counts in zip(nominations, believed, strict=True) if counts]

    # These have a row for each store, and a column for each term.
    loose = np.array([term.loose for term in query.terms], np.bool_)
    counted = np.array([each.statistics.holding for each in nominations], np.intp)
    guessed = np.array([list(map(bool, each.guesses)) for each in nominations], np.bool_) & loose
    replaced = loose & ~((counted > 0) & ~guessed).any(axis=0)
    standing = ~guessed | replaced
    holding = (counted * standing)[believed].sum(axis=0)
    frequencies, evidence = _joined(nominations, standing)

    belief, doubts = np.ones(len(query.terms)), {}
    for at in (replaced & guessed.any(axis=0)).nonzero()[0].tolist():
        word = query.terms[at].text
        doubts[at] = _belief_in_guess(question, word)
        belief[at] = doubts[at] * (_GUESS_BY_LETTERS.get(len(word), _GUESS) if is_spelt(word) else _GUESS)
    last, completion = query.last, query.completion
    if last is not None and completion is not None and replaced[last] and holding[completion]:
        frequencies[:, last] = np.maximum(frequencies[:, last], frequencies[:, completion])
        holding[last] += holding[completion]
        belief[last] = _GUESS * max(_belief_in_guess(question, query.unfinished), _REAL_START)
        doubts[last] = doubts.get(last, 1) * _SLIP_OF_A_START
    if completion is not None:
        known = last is not None and not replaced[last]
        belief[completion] = _KNOWN_START if known and ends_in_long_number(query) else 0

    readings = [_reading(WHOLE, min(doubts.values(), default=1.0), nominations, standing)]
    if query.unfinished and (likely := _belief_in_completion(query, holding, replaced, readings[WHOLE], evidence)):
        likely *= min((doubt for at, doubt in doubts.items() if at != last), default=1.0)
        readings.append(_reading(UNFINISHED, likely, nominations, standing[:, np.arange(len(loose)) != last]))
    chunks = max(sum(each.chunks for each in statistics), 1)
    length = max(sum(each.length for each in statistics), chunks)
    return Pool(chunks, length, holding, replaced, belief, frequencies, evidence, readings)


def _joined(nominations: list[Nomination], standing: Flags) -> tuple[Integers, Evidence]:
    """All the candidates' frequencies and evidence, without the counts of guesses that were struck out."""
    frequencies, evidence = np.concatenate([each.frequencies for each in nominations]), nominations[0].evidence
    if len(nominations) > 1:
        fields = zip(*(structs.astuple(each.evidence) for each in nominations), strict=True)
        evidence = Evidence(*map(np.concatenate, fields))
    if standing.all():
        return frequencies, evidence
    kept = standing.repeat([len(each.chunks) for each in nominations], axis=0)
    return frequencies * kept, structs.replace(evidence, spread=evidence.spread * kept)


def _reading(index: int, belief: float, nominations: list[Nomination], standing: Flags) -> Reading:
    """A store whose guess at one of the words is struck out lacks that word, so it has no name or row to show."""
    sound = [all(own) for own in standing.tolist()]
    counts = [each.statistics for each, counted in zip(nominations, sound, strict=True) if counted]
    in_row, complete = sum(each.in_row[index] for each in counts), sum(each.complete[index] for each in counts)
    return Reading(index, belief, np.repeat(sound, [len(each.chunks) for each in nominations]), in_row, complete)


def _belief_in_guess(question: Question, word: str) -> float:
    """`wine` is more likely meant than `line`, and the vectors can find what it means."""
    return _REAL_WORD if question.tokens_in(word) == 1 else 1.0


def _belief_in_completion(
    query: Query, holding: Integers, replaced: Flags, whole: Reading, evidence: Evidence
) -> float:
    """How likely it is that the last word is unfinished."""
    if query.last is not None and (replaced[query.last] or not holding[query.last]):
        return 1.0
    if not completes_known_word(query):
        return 0.0
    if len(query.row) > 1:
        named = (evidence.named[whole.standing, WHOLE] >= WHOLE_NAME).any()
        return _KNOWN_START * _FOUND_AS_TYPED if whole.in_row or named else _KNOWN_START
    if query.last is None or query.completion is None:
        return _KNOWN_START * _FOUND_AS_TYPED
    longer = int(holding[query.completion])
    return _KNOWN_START * longer / (longer + _BENEFIT * int(holding[query.last]))
