"""The one ranker. Local stores, mirrors and peers each nominate candidates, and `rank` merges them as one index would.

A score is the weighted mean of two parts that each run from about 0 to 1: the cosine, placed between what the model
gives an unrelated and a relevant passage; and BM25, as a share of the best candidate's. The top twenty
are then nudged by how much each is like the very best of them.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from kith.search.query import Query, Question
from kith.store.vector_index.codebook import unit

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]

K1, B = 1.2, 0.75
KEYWORD_WEIGHT = 1.0  # beside 1 for a model that knows the query's language
LITERAL_BONUS = 1.0  # enough to come first, when the literal is the whole query
REPEAT = 0.8  # each further passage of a document keeps this share of its score
FEEDBACK_CANDIDATES = 20
_FEEDBACK_GAIN, _FEEDBACK_SPREAD, _MOST_FEEDBACK = 0.8, 0.1, 0.2
_UNEMBEDDED = 0.9  # the meaning credited to a chunk with no vector yet, for each unit of its keyword score
_WEAK_COVERAGE, _WEAK_MEANING = 0.5, 0.75


class Scale(Struct, frozen=True):
    """How to read one model's cosines for one query."""

    unrelated: float
    related: float
    weight: float  # from 0 to 1: how well the model knows the query's language


class Statistics(Struct, frozen=True):
    chunks: int
    length: int  # of all chunks, in terms
    holding: Integers  # for each query term, how many chunks hold it


class Nomination(Struct, frozen=True):
    """A store's best candidates. Each array has one row for each."""

    statistics: Statistics
    scale: Scale | None  # None if no vectors were used
    chunks: Integers  # by which the store knows them
    documents: Integers
    text_keys: Integers  # equal for equal text
    lengths: Integers
    frequencies: Integers  # one column for each query term
    cosines: Floats  # NaN where there is no vector
    literals: Integers  # how many of the query's literals each spells the same way
    fingerprint: str  # of its model
    vector: Callable[[int], bytes]  # a row's, as int8; empty if it has none


class Entry(Struct, frozen=True):
    nomination: Nomination
    trust: float = 1.0
    pooled: bool = True  # whether its statistics are believed


class Ranked(Struct, frozen=True):
    entry: int  # which of the entries
    row: int  # which of its candidates
    fused: float
    keyword: float
    meaning: float | None  # the cosine, on the common scale
    keyword_share: float
    feedback: float
    coverage: float  # the share of the query's terms that it holds, by their rarity
    repeats: int  # better passages of the same document
    copies: list[tuple[int, int]]  # the entry and row of the same text in other stores

    @property
    def weak(self) -> bool:
        return self.coverage < _WEAK_COVERAGE and (self.meaning or 0) < _WEAK_MEANING


def rarity(chunks: int, holding: Integers | int) -> Floats:
    return np.log((chunks + 1) / (np.minimum(holding, chunks) + 0.5))


def saturation(frequencies: NDArray[np.number], lengths: NDArray[np.number], average: float) -> NDArray[np.floating]:
    """BM25's weight for a term in a chunk, before rarity."""
    return frequencies * np.float32(K1 + 1) / (frequencies + (lengths * (K1 * B / average) + K1 * (1 - B)))  # type: ignore[return-value]


def meaning_of(cosines: Floats, unrelated: Floats | float, related: Floats | float) -> Floats:
    """Cosines on the common scale, bent so as to stay above zero."""
    return np.log1p(np.exp(np.minimum((cosines - unrelated) / (related - unrelated), 5) * 8)) / 8


def fuse(question: Question, share: Floats, meaning: Floats, weight: Floats | float, literals: Integers) -> Floats:
    if question.mode == "semantic":
        return np.nan_to_num(meaning)
    missing = np.isnan(meaning)
    if (lacking := np.count_nonzero(missing)) == len(missing):
        fused = share
    else:
        if lacking:
            meaning = np.where(missing, share * (_UNEMBEDDED * min(np.nanmax(meaning), 1)), meaning)
        fused = (weight * meaning + KEYWORD_WEIGHT * share) / (weight + KEYWORD_WEIGHT)
    return fused + literal_bonus(question.query, literals) if question.query.literals else fused


def literal_bonus(query: Query, literals: Integers | int) -> Floats | float:
    return literals * (LITERAL_BONUS / query.size**2)  # type: ignore[return-value]


def repeats_of(documents: Integers) -> Integers:
    """For each row, how many earlier rows have the same document."""
    order = documents.argsort(kind="stable")
    grouped = documents.take(order)
    repeats = np.empty(len(order), np.intp)
    repeats[order] = np.arange(len(order)) - grouped.searchsorted(grouped)
    return repeats


def rank(question: Question, entries: Sequence[Entry], limit: int) -> list[Ranked]:
    nominations = [entry.nomination for entry in entries]
    sizes = [len(nomination.chunks) for nomination in nominations]
    if not any(sizes):
        return []
    believed = [entry.nomination.statistics for entry in entries if entry.pooled]
    believed = [each for each in believed if each.chunks] or [nomination.statistics for nomination in nominations]
    chunks = max(sum(each.chunks for each in believed), 1)
    rarities = rarity(chunks, sum(each.holding for each in believed))
    average = max(sum(each.length for each in believed) / chunks, 1)

    frequencies = np.concatenate([nomination.frequencies for nomination in nominations])
    lengths = np.concatenate([nomination.lengths for nomination in nominations])
    keyword = np.vecdot(saturation(frequencies, lengths[:, None], average), rarities)
    share = keyword / max(keyword.max(), 1e-9)
    usual = max((nomination.scale.weight for nomination in nominations if nomination.scale), default=0.0)
    scales = [structs.astuple(nomination.scale or Scale(0, 1, usual)) for nomination in nominations]
    unrelated, related, weight = np.array(scales, np.float64).repeat(sizes, axis=0).T
    meaning = meaning_of(np.concatenate([nomination.cosines for nomination in nominations]), unrelated, related)
    literals = np.concatenate([nomination.literals for nomination in nominations])
    trust = np.repeat([entry.trust for entry in entries], sizes)
    fused = fuse(question, share, meaning, weight, literals)
    telling = np.minimum(rarities, rarity(chunks, 1))  # in a small store, a word that none holds says no more than that
    coverage = np.vecdot(frequencies > 0, telling) / max(telling.sum(), 1e-9)

    places = [(entry, row) for entry, size in enumerate(sizes) for row in range(size)]
    documents = np.concatenate([nomination.documents for nomination in nominations]).tolist()
    text_keys = np.concatenate([nomination.text_keys for nomination in nominations]).tolist()
    feedback = np.zeros(len(fused))
    if question.mode == "hybrid" and usual:
        leading = _choose(fused * trust, places, documents, text_keys, FEEDBACK_CANDIDATES)
        for at, nudge in _feedback([(at, score, *places[at]) for score, at, _, _ in leading], nominations).items():
            feedback[at] = nudge
        for _, at, _, copies in leading:
            for copy in copies:
                feedback[places.index(copy)] = feedback[at]
    chosen = _choose((fused + feedback) * trust, places, documents, text_keys, limit)
    return [
        Ranked(
            *places[at],
            fused=score,
            keyword=float(keyword[at]),
            meaning=None if np.isnan(meaning[at]) or weight[at] < 0.25 else float(meaning[at]),
            keyword_share=float(share[at]),
            feedback=float(feedback[at]),
            coverage=float(coverage[at]),
            repeats=repeats,
            copies=copies,
        )
        for score, at, repeats, copies in chosen
    ]


def _feedback(leading: list[tuple[int, float, int, int]], nominations: Sequence[Nomination]) -> dict[int, float]:
    """Moves the query toward what sets the best candidates apart from the rest, as Rocchio's method does.

    Each of `leading` is a candidate's place, score, entry and row. Only the vectors of one model can be compared.
    """
    held = [
        (at, score, nominations[entry], vector)
        for at, score, entry, row in leading
        if (vector := nominations[entry].vector(row))
    ]
    held = [each for each in held if (each[2].fingerprint, len(each[3])) == (held[0][2].fingerprint, len(held[0][3]))]
    if len(held) < FEEDBACK_CANDIDATES // 2 or not (scale := held[0][2].scale):
        return {}
    places, scores, _, packed = zip(*held, strict=True)
    vectors = unit(np.frombuffer(b"".join(packed), np.int8).reshape(len(held), -1))
    vectors -= vectors.mean(axis=0)
    say = np.exp((np.array(scores, np.float32) - scores[0]) / _FEEDBACK_SPREAD)
    gain = _FEEDBACK_GAIN / (scale.related - scale.unrelated) * scale.weight / (scale.weight + KEYWORD_WEIGHT)
    nudges = np.clip(vectors @ (say @ vectors) * (gain / say.sum()), -_MOST_FEEDBACK, _MOST_FEEDBACK)
    return dict(zip(places, nudges.tolist(), strict=True))


def _choose(
    fused: Floats, places: list[tuple[int, int]], documents: list[int], text_keys: list[int], limit: int
) -> list[tuple[float, int, int, list[tuple[int, int]]]]:
    """Join the copies of a passage in several stores, and mark down the further passages of a document."""
    seen: dict[tuple[int, int], int] = {}
    by_text: dict[int, list[tuple[set[int], list[tuple[int, int]]]]] = {}
    chosen = []
    scores, unbeaten, awaited, alike = fused.tolist(), 0, 0, Counter(text_keys)
    for at in (-fused).argsort(kind="stable").tolist():
        if text_keys[at] in by_text:
            awaited -= 1
        elif unbeaten < limit:
            awaited += alike[text_keys[at]] - 1
        elif awaited:  # the page is full, and only copies still matter
            continue
        else:
            break
        entry = places[at][0]
        repeats = seen.get((entry, documents[at]), 0)
        seen[entry, documents[at]] = repeats + 1
        groups = by_text.setdefault(text_keys[at], [])
        if groups and (group := next((group for group in groups if entry not in group[0]), None)):
            group[0].add(entry)
            group[1].append(places[at])
        else:
            groups.append(({entry}, []))
            chosen.append((scores[at] * REPEAT**repeats, at, repeats, groups[-1][1]))
            unbeaten += not repeats
    return sorted(chosen, key=lambda choice: -choice[0])[:limit]
