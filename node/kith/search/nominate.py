"""One store's answer to a question: its best candidates, with what the ranker needs to score them."""

import functools
import math

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kith.search.query import Phrase, Question, count_literals, holds_phrases
from kith.search.rank import (
    FEEDBACK_CANDIDATES,
    REPEAT,
    Floats,
    Nomination,
    Scale,
    Statistics,
    fuse,
    meaning_of,
    repeats_of,
    saturation,
)
from kith.store.content import chunks as chunk_rows
from kith.store.keyword_index import postings
from kith.store.keyword_index.columns import Columns, Mask, columns, passing
from kith.store.keyword_index.postings import Ids, Postings
from kith.store.store import Snapshot
from kith.store.vector_index import vectors
from kith.store.vector_index.neighbours import neighbours
from kith_protocol.terms import analyser_for, words

_SPREAD_ROUNDS = 4
_MOST_SPELLINGS_CHECKED = 120
_MOST_TEXTS_CHECKED = 2000


class Probe(Struct, frozen=True):
    """A query as one model sees it."""

    vector: bytes  # int8
    scale: Scale


class Depth(Struct, frozen=True):
    """How many chunks each stage passes on."""

    keyword: int
    semantic: int
    nominees: int
    unsorted: int = 0  # up to this many are all nominated, in any order: that is quicker than choosing among them
    exhaustive: bool = False  # score every chunk: what benchmarks measure recall against


def depth_for(limit: int, share: float = 1.0) -> Depth:
    """`share` is the store's part of all the chunks searched on this disk: many small stores need less of each."""
    reach = share**0.95
    # Ten nominees more than the ranker looks at, since a store's own statistics order them a little differently.
    limit = max(limit, FEEDBACK_CANDIDATES // 2)
    keyword, semantic, nominees = int(max(limit + 230 * reach, 2 * limit)), int(2 * limit + 180 * reach), 2 * limit + 10
    # A store that is asked alone always sorts: a reply to a peer carries vectors for its first rows only.
    return Depth(keyword, semantic, nominees, unsorted=2 * nominees if share < 1 else 0)


class KeywordLeg(Struct, frozen=True):
    """The half of the work that needs no vector, so it is done while the query is being embedded."""

    snapshot: Snapshot
    question: Question
    depth: Depth
    columns: Columns
    allowed: Mask | None
    lists: list[Postings]
    statistics: Statistics
    scores: NDArray[np.float32]  # BM25, by chunk id
    best: Ids


def keyword_leg(snapshot: Snapshot, question: Question, depth: Depth) -> KeywordLeg:
    held, state = columns(snapshot), snapshot.state
    allowed = _allowed(snapshot, question, held)
    lists = _postings(snapshot, question.query.terms)
    scores, holding = _bm25(lists, held, state.chunks, max(state.length / max(state.chunks, 1), 1))
    best = np.empty(0, np.intp)
    if question.mode != "semantic":
        matched = scores > 0
        ids = (matched if allowed is None else matched & allowed).nonzero()[0]
        best = _best(snapshot, question, ids, scores.take(ids), held, depth.keyword)
    statistics = Statistics(state.chunks, state.length, np.array(holding, np.intp))
    return KeywordLeg(snapshot, question, depth, held, allowed, lists, statistics, scores, best)


def _bm25(lists: list[Postings], held: Columns, chunks: int, average: float) -> tuple[NDArray[np.float32], list[int]]:
    """Each chunk's score, and how many chunks hold each term. All terms go through NumPy together."""
    scores, holding, at = np.zeros(len(held.length), np.float32), [], 0
    if lists:
        ids = np.concatenate([holders for holders, _ in lists])
        weights = saturation(
            np.concatenate([counts for _, counts in lists], dtype=np.float32), held.length.take(ids), average
        )
        for holders, _ in lists:
            own, at = weights[at : at + len(holders)], at + len(holders)
            holding.append(int(np.count_nonzero(own)))
            own *= math.log((chunks + 1) / (holding[-1] + 0.5))  # `rarity`, for one number
        np.add.at(scores, ids, weights)
    return scores, holding


def nominate(leg: KeywordLeg, probe: Probe | None) -> Nomination:
    snapshot, question, held = leg.snapshot, leg.question, leg.columns
    heard = probe and (question.mode == "semantic" or (question.mode == "hybrid" and probe.scale.weight))
    probe = probe if heard and snapshot.state.embedded else None
    ids = np.array(sorted({*leg.best.tolist(), *(_near(leg, probe).tolist() if probe else ())}), np.intp)
    cosines = vectors.cosines(snapshot, probe.vector, ids) if probe else np.full(len(ids), np.nan)
    literals = _literals(leg, ids)
    if len(ids) > leg.depth.unsorted:
        rows = _nominees(leg, ids, cosines, literals, probe.scale if probe else Scale(0, 1, 0))
        ids, cosines, literals = ids.take(rows), cosines.take(rows), literals.take(rows)

    listed = ids.tolist()
    frequencies = np.zeros((len(leg.lists), len(ids)), np.uint8)
    for own, (holders, counts) in zip(frequencies, leg.lists, strict=True):
        if len(holders):
            at = holders.searchsorted(ids)
            np.multiply(counts.take(at, mode="clip"), holders.take(at, mode="clip") == ids, out=own)
    return Nomination(
        leg.statistics,
        probe.scale if probe else None,
        ids,
        held.document.take(ids),
        held.text_key.take(ids),
        held.length.take(ids).astype(np.intp),
        frequencies.T.astype(np.intp),
        cosines,
        literals,
        snapshot.state.fingerprint,
        lambda row: chunk_rows.vector_of(snapshot, listed[row]) if probe and row < len(listed) else b"",
    )


def _nominees(leg: KeywordLeg, ids: Ids, cosines: Floats, literals: Ids, scale: Scale) -> Ids:
    """The rows of the candidates that rank best within this store."""
    keyword = leg.scores.take(ids).astype(np.float64)
    best = int(keyword.argmax())
    meaning = meaning_of(cosines, scale.unrelated, scale.related)
    fused = fuse(leg.question, keyword / max(keyword[best], 1e-9), meaning, scale.weight, literals)
    order = (-fused).argsort(kind="stable")
    spread = fused.take(order) * REPEAT ** repeats_of(leg.columns.document.take(ids.take(order)))
    rows = order.take((-spread).argsort(kind="stable")[: leg.depth.nominees])
    if best not in rows.tolist():
        rows[-1] = best  # every other keyword score is measured against this one
    return rows


@functools.lru_cache(maxsize=16)
def _stems(language: str, phrases: tuple[Phrase, ...]) -> tuple[Phrase, ...]:
    """Made once for all the stores of a search."""
    return tuple(tuple(map(analyser_for(language).stem, phrase)) for phrase in phrases)


def _allowed(snapshot: Snapshot, question: Question, held: Columns) -> Mask | None:
    allowed = passing(snapshot, question.filters)
    for phrase in _stems(snapshot.state.language, question.query.required):
        holders = np.zeros(len(held.length), np.bool_)
        holders[postings.holding(snapshot, phrase)] = True
        allowed = holders if allowed is None else holders & allowed
    for phrase in _stems(snapshot.state.language, question.query.excluded):
        allowed = held.document > 0 if allowed is None else allowed.copy()
        allowed[postings.holding(snapshot, phrase)] = False
    return allowed


def _postings(snapshot: Snapshot, terms: tuple[Phrase, ...]) -> list[Postings]:
    stems = _stems(snapshot.state.language, terms)
    single = postings.postings(snapshot, list({term[0] for term in stems if len(term) == 1}))
    lists = []
    for term in stems:
        if len(term) == 1:
            lists.append(single[term[0]])
        else:
            holders = postings.holding(snapshot, term)
            lists.append((holders, np.ones(len(holders), np.uint8)))
    return lists


def _near(leg: KeywordLeg, probe: Probe) -> Ids:
    if leg.depth.exhaustive:
        live = leg.columns.document > 0
        return (live if leg.allowed is None else live & leg.allowed).nonzero()[0]
    ids, shared = neighbours(leg.snapshot, probe.vector, leg.allowed)
    # Until there are enough vectors to centre, their signs say little, and all are few enough to score.
    wanted = leg.depth.semantic if leg.snapshot.state.trained_on else max(leg.depth.semantic, 1000)
    return _best(leg.snapshot, leg.question, ids, shared, leg.columns, wanted)


def _best(
    snapshot: Snapshot, question: Question, ids: Ids, scores: NDArray[np.number], held: Columns, wanted: int
) -> Ids:
    """The best chunks; and if those come from too few documents to fill a page, the best of the other documents."""
    if question.query.required:
        ids, scores = _word_for_word(snapshot, question, ids, scores, held, wanted)
    found = []
    documents = 0
    for _ in range(_SPREAD_ROUNDS):
        if len(ids) <= wanted:
            found.append(ids)
            break
        found.append(ids.take(_highest(scores, wanted)))
        taken = set(held.document.take(found[-1]).tolist())
        documents += len(taken)
        if documents >= question.limit:
            break
        others = ~np.isin(held.document.take(ids), list(taken))
        ids, scores = ids[others], scores[others]
    return np.concatenate(found)


def _highest(scores: NDArray[np.number], wanted: int) -> Ids:
    """Finding the cut-off by value is several times quicker than `argpartition`."""
    least = np.partition(scores, -wanted)[-wanted]
    rows = (scores >= least).nonzero()[0]
    return rows if len(rows) == wanted else rows.take((-scores.take(rows)).argsort(kind="stable")[:wanted])


def _word_for_word(
    snapshot: Snapshot, question: Question, ids: Ids, scores: NDArray[np.number], held: Columns, wanted: int
) -> tuple[Ids, NDArray[np.number]]:
    order = scores.argsort()[::-1][:_MOST_TEXTS_CHECKED]
    order = order.take(np.minimum(repeats_of(held.document.take(ids.take(order))) // 4, 1).argsort(kind="stable"))
    kept: list[int] = []
    for at in range(0, len(order), 32):
        rows = order[at : at + 32]
        texts = chunk_rows.texts(snapshot, ids.take(rows).tolist())
        kept += [row for row, text in zip(rows.tolist(), texts, strict=True) if holds_phrases(question.query, text)]
        if len(kept) >= min(wanted, 3 * question.limit):
            break
    return ids[kept], scores[kept]


def _literals(leg: KeywordLeg, ids: Ids) -> Ids:
    """Only a chunk that has a literal's words in a row can spell it, so no other's text is read."""
    counts, query = np.zeros(len(ids), np.intp), leg.question.query
    if query.literals and len(leg.best):
        lists, likely = dict(zip(query.terms, leg.lists, strict=True)), np.zeros(len(leg.best), np.bool_)
        for literal in query.literals:
            holders, _ = lists.get(tuple(words(literal.encode())), (np.sort(leg.best), None))
            if len(holders):
                likely |= holders.take(holders.searchsorted(leg.best), mode="clip") == leg.best
        read = leg.best[likely]
        read = read.take((-leg.scores.take(read)).argsort()[: max(_MOST_SPELLINGS_CHECKED, leg.depth.nominees)])
        texts = chunk_rows.texts(leg.snapshot, read.tolist())
        counts[ids.searchsorted(read)] = [count_literals(query, text.decode()) for text in texts]
    return counts
