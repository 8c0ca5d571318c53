"""One store's answer to a question: its best candidates, with what the ranker needs to score them."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kith.search.query import Phrase, Question, count_literals, holds_phrases
from kith.search.rank import (
    FEEDBACK_CANDIDATES,
    REPEAT,
    Nomination,
    Scale,
    Statistics,
    fuse,
    meaning_of,
    rarity,
    repeats_of,
    saturation,
)
from kith.store import chunks as chunk_rows
from kith.store import postings, vectors
from kith.store.columns import Columns, Mask, columns, passing
from kith.store.neighbours import neighbours
from kith.store.postings import Ids, Postings
from kith.store.store import Snapshot

_SPREAD_ROUNDS = 4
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
    exhaustive: bool = False  # score every chunk: what benchmarks measure recall against


def depth_for(limit: int, share: float = 1.0) -> Depth:
    """`share` is the store's part of all the chunks searched: many small stores need less of each."""
    reach = max(share, 0.01) ** 0.5
    limit = max(limit, FEEDBACK_CANDIDATES // 2)
    return Depth(int(2 * limit + 60 * reach), int(3 * limit + 170 * reach), 2 * limit)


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
    scores = np.zeros(len(held.length), np.float32)
    holding = np.zeros(len(lists), np.intp)
    average = max(state.length / max(state.chunks, 1), 1)
    for term, (ids, counts) in enumerate(lists):
        if len(ids):
            weights = saturation(counts.astype(np.float32), held.length.take(ids), average)
            holding[term] = count = np.count_nonzero(weights)
            weights *= np.float32(rarity(state.chunks, int(count)))
            np.add.at(scores, ids, weights)
    best = np.empty(0, np.intp)
    if question.mode != "semantic":
        matched = scores > 0
        ids = (matched if allowed is None else matched & allowed).nonzero()[0]
        best = _best(snapshot, question, ids, scores.take(ids), held, depth.keyword)
    statistics = Statistics(state.chunks, state.length, holding)
    return KeywordLeg(snapshot, question, depth, held, allowed, lists, statistics, scores, best)


def nominate(leg: KeywordLeg, probe: Probe | None) -> Nomination:
    snapshot, question, held = leg.snapshot, leg.question, leg.columns
    heard = probe and (question.mode == "semantic" or (question.mode == "hybrid" and probe.scale.weight))
    probe = probe if heard and snapshot.state.embedded else None
    ids = np.union1d(leg.best, _near(leg, probe)) if probe else np.sort(leg.best)
    cosines = vectors.cosines(snapshot, probe.vector, ids) if probe else np.full(len(ids), np.nan)
    scale = probe.scale if probe else None
    literals = _literals(leg, ids)

    keyword = leg.scores.take(ids).astype(np.float64)
    share = keyword / max(keyword.max(initial=0), 1e-9)
    fused = fuse(question, share, meaning_of(cosines, scale), scale.weight if scale else 0, literals)
    order = (-fused).argsort(kind="stable")
    spread = fused.take(order) * REPEAT ** repeats_of(held.document.take(ids.take(order)))
    rows = order.take((-spread).argsort(kind="stable")[: leg.depth.nominees])

    ids = ids.take(rows)
    frequencies = np.zeros((len(ids), len(leg.lists)), np.intp)
    for term, (holders, counts) in enumerate(leg.lists):
        if len(holders):
            at = holders.searchsorted(ids)
            frequencies[:, term] = counts.take(at, mode="clip") * (holders.take(at, mode="clip") == ids)
    return Nomination(
        leg.statistics,
        scale,
        ids,
        held.document.take(ids),
        np.array(chunk_rows.text_keys(snapshot, ids.tolist()), np.intp),
        held.length.take(ids).astype(np.intp),
        frequencies,
        cosines.take(rows),
        literals.take(rows),
        snapshot.state.fingerprint,
        chunk_rows.stored_vectors(snapshot, ids[:FEEDBACK_CANDIDATES].tolist()) if probe else (),
    )


def _stems(snapshot: Snapshot, phrase: Phrase) -> list[str]:
    return [snapshot.analyser.stem(word) for word in phrase]


def _allowed(snapshot: Snapshot, question: Question, held: Columns) -> Mask | None:
    allowed = passing(snapshot, question.filters)
    for phrase in question.query.required:
        holders = np.zeros(len(held.length), np.bool_)
        holders[postings.holding(snapshot, _stems(snapshot, phrase))] = True
        allowed = holders if allowed is None else holders & allowed
    for phrase in question.query.excluded:
        allowed = held.document > 0 if allowed is None else allowed.copy()
        allowed[postings.holding(snapshot, _stems(snapshot, phrase))] = False
    return allowed


def _postings(snapshot: Snapshot, terms: tuple[Phrase, ...]) -> list[Postings]:
    stems = [_stems(snapshot, term) for term in terms]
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
        found.append(ids.take(scores.argpartition(-wanted)[-wanted:]))
        taken = set(held.document.take(found[-1]).tolist())
        documents += len(taken)
        if documents >= question.limit:
            break
        others = ~np.isin(held.document.take(ids), list(taken))
        ids, scores = ids[others], scores[others]
    return np.concatenate(found)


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
    counts = np.zeros(len(ids), np.intp)
    if leg.question.query.literals and len(leg.best):
        rows = ids.searchsorted(leg.best)
        texts = chunk_rows.texts(leg.snapshot, leg.best.tolist())
        counts[rows] = [count_literals(leg.question.query, text.decode()) for text in texts]
    return counts
