"""The one ranker. Local stores, mirrors and peers each nominate candidates, and `rank` merges them as one index would.

A candidate is scored from the stores' pooled counts (`pooling`, `scoring`). The top twenty are nudged by how much each
is like the very best of them. Then the evidence that it is the one thing meant is added (`weighing`).

A new signal must travel in a `Nomination` and on the wire (`nomination_messages`), and be checked in `peer_claims`.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from kith.search.nomination import Candidates, Entry, Floats, Nomination, Place, Scale
from kith.search.pooling import pool
from kith.search.query import Question
from kith.search.scoring import (
    FEEDBACK_CANDIDATES,
    KEYWORD_WEIGHT,
    REPEAT,
    fuse,
    meaning_of,
    rarity,
    saturation,
)
from kith.search.weighing import Pool, weigh
from kith.store.vector_index.codebook import unit

_FEEDBACK_GAIN, _FEEDBACK_SPREAD, _MOST_FEEDBACK = 0.8, 0.1, 0.2
_WEAK_COVERAGE, _WEAK_MEANING, _WEAK_EVIDENCE = 0.5, 0.75, 0.5
_WEAK_COVERAGE_BESIDE_UNKNOWN = 0.7  # a word that no store has is likely to be what the query is about
_BY_CHANCE, _FEW_CHUNKS = 0.08, 50  # what the least meaning rises by for each tenfold of chunks, and from how many
_HEARD = 0.25  # the least weight at which a model's cosines say anything by themselves
_LETTERS_IN_A_TOKEN = 2.6  # fewer than in nearly any real word


class Ranked(Struct, frozen=True):
    entry: int
    row: int
    fused: float
    keyword: float
    meaning: float | None  # the cosine, on the common scale
    keyword_share: float
    feedback: float
    name: float  # the bonuses for the three kinds of evidence
    in_row: float
    spread: float
    coverage: float  # the share of the query's terms that it holds, by their rarity
    frequencies: list[int]  # of each term, without what was counted under a wrong guess
    least_meaning: float  # for it to be a good hit by its meaning alone
    least_coverage: float  # and by its words alone
    matched: list[int]  # the terms that added to its BM25
    unknown: tuple[int, ...]  # the words that no store has, or has a good guess at
    replaced: tuple[int, ...]  # the loose words that no store has
    repeats: int  # better passages of the same document
    copies: list[Place]  # of the same text, in this store or others

    @property
    def evidence(self) -> float:
        return self.name + self.in_row + self.spread

    @property
    def weak(self) -> bool:
        if (self.meaning or 0) >= self.least_meaning or self.name + self.in_row >= _WEAK_EVIDENCE:
            return False
        return self.coverage < self.least_coverage


class _Choice(NamedTuple):
    score: float
    at: int  # among the candidates
    repeats: int
    copies: list[int]


def rank(question: Question, entries: Sequence[Entry], limit: int) -> list[Ranked]:
    """The best `limit` of the entries' candidates, best first."""
    nominations = [entry.nomination for entry in entries]
    sizes = [len(nomination.chunks) for nomination in nominations]
    if not any(sizes):
        return []
    pooled = pool(question, entries)
    keyword, share = _keyword_scores(pooled, nominations)
    usual = max((nomination.scale.weight for nomination in nominations if nomination.scale), default=0.0)
    scales = [structs.astuple(nomination.scale or Scale(0, 1, usual)) for nomination in nominations]
    unrelated, related, weight = np.array(scales, np.float64).repeat(sizes, axis=0).T
    meaning = meaning_of(np.concatenate([nomination.cosines for nomination in nominations]), unrelated, related)
    literals = np.concatenate([nomination.literals for nomination in nominations])
    trust = np.repeat([entry.trust for entry in entries], sizes)
    fused = fuse(question, share, meaning, weight, literals)
    candidates = Candidates.of(nominations)
    feedback = np.zeros(len(fused))
    if question.mode == "hybrid" and usual:
        leading = _choose(fused * trust, candidates, FEEDBACK_CANDIDATES)
        for choice, nudge in _feedback(leading, candidates, nominations):
            for at in (choice.at, *choice.copies):
                feedback[at] = nudge
    heard = meaning[(weight >= _HEARD) & ~np.isnan(meaning)]
    bonuses = weigh(question.query, pooled, candidates, fused + feedback, float(heard.max(initial=0)))
    # Evidence is several times the rest of a score, so trust weighs it twice, or no trust could be low enough.
    scores = (fused + feedback + (bonuses.name + bonuses.row + bonuses.spread) * trust) * trust
    replaced = tuple(pooled.replaced.nonzero()[0].tolist())
    unknown = tuple(at for at in question.query.core if not pooled.holding[at] or not pooled.belief[at])
    least_meaning = _least_meaning(question, pooled)
    # That a small store lacks a word says little.
    least_coverage = _WEAK_COVERAGE_BESIDE_UNKNOWN if unknown and pooled.chunks >= _FEW_CHUNKS else _WEAK_COVERAGE
    coverage = _coverage(question, pooled, bonuses.spread >= _WEAK_EVIDENCE)
    chosen = _choose(scores, candidates, limit, best_only=question.documents)
    rows = [choice.at for choice in chosen]
    evidence = (each * trust for each in (bonuses.name, bonuses.row, bonuses.spread))
    numbers = np.array([keyword, meaning, share, feedback, *evidence, coverage, weight])[:, rows].T.tolist()
    counted = (pooled.belief > 0).tolist()
    ranking = []
    for choice, own, frequencies in zip(chosen, numbers, pooled.frequencies[rows].tolist(), strict=True):
        bm25, cosine, keyword_share, nudge, name, in_row, spread, covered, heard_by = own
        if choice.score <= 0 and math.isnan(cosine):
            continue  # it was nominated only for a guess that has been struck out
        ranking.append(
            Ranked(
                entry=candidates.entries[choice.at],
                row=candidates.rows[choice.at],
                fused=choice.score,
                keyword=bm25,
                meaning=None if math.isnan(cosine) or heard_by < _HEARD else cosine,
                keyword_share=keyword_share,
                feedback=nudge,
                name=name,
                in_row=in_row,
                spread=spread,
                coverage=covered,
                frequencies=frequencies,
                least_meaning=least_meaning,
                least_coverage=least_coverage,
                matched=[at for at, count in enumerate(frequencies) if count and counted[at]],
                unknown=unknown,
                replaced=replaced,
                repeats=choice.repeats,
                copies=[candidates.place(copy) for copy in choice.copies],
            )
        )
    return ranking


def _keyword_scores(pooled: Pool, nominations: Sequence[Nomination]) -> tuple[Floats, Floats]:
    """Each candidate's BM25, and its share of the best. Guesses count fully in that best, so none has all of it."""
    rarities = np.where(pooled.belief > 0, rarity(pooled.chunks, pooled.holding), 0)
    lengths = np.concatenate([nomination.lengths for nomination in nominations])
    saturated = saturation(pooled.frequencies, lengths[:, None], pooled.length / pooled.chunks)
    keyword = np.vecdot(saturated, rarities * pooled.belief)
    return keyword, keyword / max(np.vecdot(saturated, rarities).max(), 1e-9)


def _coverage(question: Question, pooled: Pool, whole: NDArray[np.bool_]) -> Floats:
    """The share of the query that each candidate holds, or its document if it was found as a `whole`."""
    # In a small store, a word that none holds says no more than a word that one holds.
    telling = np.minimum(rarity(pooled.chunks, pooled.holding), rarity(pooled.chunks, 1))
    held = (pooled.frequencies > 0) | ((pooled.evidence.spread > 0) & whole[:, None])
    last, completion = question.query.last, question.query.completion
    if completion is not None:
        telling[completion] = 0
        if last is not None and pooled.replaced[last]:
            held[:, last] |= held[:, completion]
    return np.vecdot(held, telling * pooled.belief) / max(telling.sum(), 1e-9)


def _least_meaning(question: Question, pooled: Pool) -> float:
    """The meaning that makes a hit good whatever its words. The more passages, the nearer one is by chance."""
    if all(pooled.replaced[at] and _is_unwordlike(question, at) for at in question.query.core):
        return math.inf  # the cosines of nonsense say nothing
    return _WEAK_MEANING + _BY_CHANCE * max(math.log10(pooled.chunks / _FEW_CHUNKS), 0)


def _is_unwordlike(question: Question, term: int) -> bool:
    word = question.query.terms[term].text
    tokens = question.tokens_in(word)
    return tokens > 1 and len(word) < _LETTERS_IN_A_TOKEN * tokens


def _feedback(
    leading: list[_Choice], candidates: Candidates, nominations: Sequence[Nomination]
) -> list[tuple[_Choice, float]]:
    """Moves the query toward what sets the best candidates apart from the rest, as Rocchio's method does.

    Only the vectors of one model can be compared, so only those of the best candidate's model take part.
    """
    places = [candidates.place(each.at) for each in leading]
    held = zip(leading, places, _vectors(places, nominations), strict=True)
    embedded = [(choice, nominations[place.entry], vector) for choice, place, vector in held if vector]
    if not embedded:
        return []
    _, first, first_vector = embedded[0]
    choices, packed = [], []
    for choice, nomination, vector in embedded:
        if nomination.fingerprint == first.fingerprint and len(vector) == len(first_vector):
            choices.append(choice)
            packed.append(vector)
    if len(choices) < FEEDBACK_CANDIDATES // 2 or not (scale := first.scale):
        return []
    vectors = unit(np.frombuffer(b"".join(packed), np.int8).reshape(len(choices), -1))
    vectors -= vectors.mean(axis=0)
    scores = np.array([choice.score for choice in choices], np.float32)
    say = np.exp((scores - scores[0]) / _FEEDBACK_SPREAD)
    gain = _FEEDBACK_GAIN / (scale.related - scale.unrelated) * scale.weight / (scale.weight + KEYWORD_WEIGHT)
    nudges = np.clip(vectors @ (say @ vectors) * (gain / say.sum()), -_MOST_FEEDBACK, _MOST_FEEDBACK)
    return list(zip(choices, nudges.tolist(), strict=True))


def _vectors(places: list[Place], nominations: Sequence[Nomination]) -> list[bytes]:
    """Each store is asked once."""
    found: dict[Place, bytes] = {}
    for entry in {place.entry for place in places}:
        own = [place for place in places if place.entry == entry]
        found.update(zip(own, nominations[entry].vectors([place.row for place in own]), strict=True))
    return [found[place] for place in places]


def _choose(scores: Floats, candidates: Candidates, limit: int, best_only: bool = False) -> list[_Choice]:
    """Join the copies of a passage, and mark down a document's further passages or, with `best_only`, drop them."""
    documents, text_keys = candidates.documents, candidates.text_keys
    passages: defaultdict[int, int] = defaultdict(int)  # seen of each document
    by_text: dict[int, _Choice] = {}
    chosen, listed, firsts = [], scores.tolist(), 0
    has_copies = len(set(text_keys)) < len(text_keys)
    for at in (-scores).argsort(kind="stable").tolist():
        if firsts >= limit and not has_copies:
            break
        document, original = documents[at], by_text.get(text_keys[at])
        if original:
            if document not in {documents[each] for each in (original.at, *original.copies)}:
                original.copies.append(at)
                passages[document] += 1
        elif firsts < limit and not (best_only and passages[document]):  # once the page is full, only copies matter
            repeats = passages[document]
            passages[document] += 1
            firsts += not repeats
            chosen.append(_Choice(listed[at] * REPEAT**repeats, at, repeats, []))
            by_text[text_keys[at]] = chosen[-1]
    return sorted(chosen, key=lambda choice: -choice.score)[:limit]
