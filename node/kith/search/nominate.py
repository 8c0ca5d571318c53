"""One store's answer to a question: its best candidates, with what the ranker needs to score them."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from kith.search.evidence import Findings, Gatherer
from kith.search.holders import Holders
from kith.search.matching import Matches, match_terms
from kith.search.nomination import Floats, Nomination, Scale, Statistics
from kith.search.query import Question
from kith.search.scoring import FEEDBACK_CANDIDATES, fuse, meaning_of, rarity, repeat_share, repeats_of
from kith.search.shortlist import Scores, best_by_keyword, best_of
from kith.store.content import chunks as chunk_rows
from kith.store.keyword_index import postings
from kith.store.keyword_index.columns import Columns, Mask, columns, passing
from kith.store.keyword_index.postings import Ids
from kith.store.store import Snapshot, State
from kith.store.vector_index.cosines import cosines_of, vectors_of
from kith.store.vector_index.neighbours import neighbours
from kith_protocol.queries import Query, count_literals, ends_in_long_number, holds_phrases
from kith_protocol.terms import words

_MOST_COPIES = 10  # of one passage, so that copies do not crowd out the other candidates
_TYPED_NOMINEES = 10
_MOST_SPELLINGS_CHECKED = 120


class _Scored(NamedTuple):
    holders: Holders
    holding: int  # how many chunks its rarity is reckoned from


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
    # More nominees than the ranker looks at, since pooled counts, guesses and evidence order them differently.
    limit = max(limit, FEEDBACK_CANDIDATES // 2)
    keyword, semantic = int(max(limit + 230 * reach, 2 * limit)), int(2 * limit + 180 * reach)
    nominees = 2 * limit + 40 + int(60 * share)
    return Depth(keyword, semantic, nominees, unsorted=nominees if share < 1 else 0)


def depth_for_peer(limit: int) -> Depth:
    """Fewer nominees, since each costs bytes. They are sorted, as a reply carries vectors for its first rows only."""
    return structs.replace(depth_for(limit), nominees=depth_for(limit, 0).nominees)


class KeywordLeg(Struct, frozen=True):
    """The half of the work that needs no vector, so it is done while the query is being embedded."""

    snapshot: Snapshot
    question: Question
    depth: Depth
    columns: Columns
    allowed: Mask | None
    matches: Matches
    findings: Findings
    statistics: Statistics
    scores: Scores
    typed_scores: Scores | None  # without the store's guesses, if it made any: another store may have the typed word
    best: Ids


def keyword_leg(snapshot: Snapshot, question: Question, depth: Depth) -> KeywordLeg:
    held, state, query = columns(snapshot), snapshot.state, question.query
    allowed = _allowed(snapshot, question, held)
    matches = match_terms(snapshot, question)
    holding = [each.living for each in matches.lists]
    typed, guessed = _scored_lists(query, matches, holding)
    scores = typed_scores = _bm25(typed, held, state)
    if guessed:
        scores = typed_scores + _bm25(guessed, held, state)
    findings = Gatherer(snapshot, question, held, allowed, matches, holding, scores).gather()
    if query.required and findings.candidates:
        ids = sorted(findings.candidates)
        texts = chunk_rows.texts(snapshot, ids)
        findings.candidates = {id for id, text in zip(ids, texts, strict=True) if holds_phrases(query, text)}
    best = np.empty(0, np.intp)
    if question.mode != "semantic":
        best = best_by_keyword(snapshot, question, scores, allowed, depth.keyword)
        if guessed and typed:
            best = postings.in_any([best, best_by_keyword(snapshot, question, typed_scores, allowed, depth.nominees)])
    in_row, complete = findings.documents_in_row, findings.documents_complete
    statistics = Statistics(
        state.chunks, state.length, np.array(holding, np.intp), (in_row[0], in_row[1]), (complete[0], complete[1])
    )
    return KeywordLeg(
        snapshot, question, depth, held, allowed, matches, findings, statistics, scores,
        typed_scores if guessed else None, best,
    )  # fmt: skip


def _scored_lists(query: Query, matches: Matches, holding: list[int]) -> tuple[list[_Scored], list[_Scored]]:
    """The lists that BM25 scores: those of the words that were typed, and those of the words that were guessed."""
    typed, guessed = [], []
    for at, term in enumerate(query.terms):
        scored = _Scored(matches.lists[at], holding[at])
        if at == query.completion:
            if ends_in_long_number(query):
                guessed.append(scored)
        elif not term.loose or (holding[at] and not matches.guessed[at]):
            typed.append(scored)
        elif at == query.last and query.completion is not None:
            either = matches.lists[at].joined([matches.lists[query.completion]])
            guessed.append(_Scored(either, holding[at] + holding[query.completion]))
        else:
            guessed.append(scored)
    return [each for each in typed if each.holding], [each for each in guessed if each.holding]


def _bm25(lists: list[_Scored], held: Columns, state: State) -> Scores:
    scores = np.zeros(len(held.length), np.float32)
    for holders, holding in lists:
        np.add.at(scores, holders.ids, holders.weights * float(rarity(state.chunks, holding)))
    return scores


def nominate(leg: KeywordLeg, probe: Probe | None) -> Nomination:
    snapshot, question, held = leg.snapshot, leg.question, leg.columns
    heard = probe and (question.mode == "semantic" or (question.mode == "hybrid" and probe.scale.weight))
    probe = probe if heard and snapshot.state.embedded else None
    ids = postings.in_any(
        [leg.best, np.fromiter(leg.findings.candidates, np.intp), *([_near(leg, probe)] if probe else [])]
    )
    cosines = cosines_of(snapshot, probe.vector, ids) if probe else np.full(len(ids), np.nan)
    literals = _literals(leg, ids)
    if len(ids) > leg.depth.unsorted:
        rows = _nominees(leg, ids, cosines, literals, probe.scale if probe else Scale(0, 1, 0))
        ids, cosines, literals = ids.take(rows), cosines.take(rows), literals.take(rows)

    numbers = held.document.take(ids)
    frequencies = np.zeros((len(leg.matches.lists), len(ids)), np.uint8)
    for own, holders in zip(frequencies, leg.matches.lists, strict=True):
        if len(holders.ids):
            at = holders.ids.searchsorted(ids)
            np.multiply(holders.counts.take(at, mode="clip"), holders.ids.take(at, mode="clip") == ids, out=own)
    return Nomination(
        leg.statistics,
        probe.scale if probe else None,
        leg.matches.guesses,
        ids,
        numbers,
        held.text_key.take(ids),
        held.length.take(ids).astype(np.intp),
        frequencies.T.astype(np.intp),
        cosines,
        literals,
        leg.findings.of(ids, numbers, len(frequencies)),
        snapshot.state.fingerprint,
        lambda rows: vectors_of(snapshot, ids.take(rows).tolist()) if probe else [b""] * len(rows),
    )


def _first_in_their_documents(leg: KeywordLeg, ids: Ids) -> Mask:
    """A passage that its own document repeats is no further place, and must not use up the room for copies."""
    return repeats_of(leg.columns.text_key.take(ids) ^ leg.columns.document.take(ids)) == 0


def _nominees(leg: KeywordLeg, ids: Ids, cosines: Floats, literals: Ids, scale: Scale) -> Ids:
    """The rows of the candidates that rank best within this store, then of those that have evidence."""
    meaning = meaning_of(cosines, scale.unrelated, scale.related)

    def leading(scores: Scores, wanted: int) -> list[int]:
        keyword = scores.take(ids).astype(np.float64)
        best = int(keyword.argmax())  # every other keyword score is measured against this one
        fused = fuse(leg.question, keyword / max(keyword[best], 1e-9), meaning, scale.weight, literals)
        order = (-fused).argsort(kind="stable")
        order = order[_first_in_their_documents(leg, ids.take(order))]
        ordered = ids.take(order)
        spread = fused.take(order) * repeat_share(leg.question) ** repeats_of(leg.columns.document.take(ordered))
        copies = repeats_of(leg.columns.text_key.take(ordered))
        by_spread = (-spread).argsort(kind="stable")
        order, copies = order.take(by_spread), copies.take(by_spread)
        kept = (np.cumsum(copies == 0) <= wanted) & (copies < _MOST_COPIES)
        return [*order[kept][: 2 * wanted].tolist(), best]

    rows = leading(leg.scores, leg.depth.nominees)
    if leg.typed_scores is not None:
        rows += leading(leg.typed_scores, _TYPED_NOMINEES)
    rows += ids.searchsorted(sorted(leg.findings.candidates)).tolist()
    return np.array(list(dict.fromkeys(rows)), np.intp)


def _allowed(snapshot: Snapshot, question: Question, held: Columns) -> Mask | None:
    allowed, stems = passing(snapshot, question.filters), snapshot.analyser.stems
    for phrases in question.query.required:
        holders = np.zeros(len(held.length), np.bool_)
        holders[postings.holding(snapshot, list(map(stems, phrases)))] = True
        allowed = holders if allowed is None else holders & allowed
    if question.query.excluded:
        allowed = held.document > 0 if allowed is None else allowed.copy()
        allowed[postings.holding(snapshot, list(map(stems, question.query.excluded)))] = False
    return allowed


def _near(leg: KeywordLeg, probe: Probe) -> Ids:
    if leg.depth.exhaustive:
        live = leg.columns.document > 0
        return (live if leg.allowed is None else live & leg.allowed).nonzero()[0]
    ids, shared = neighbours(leg.snapshot, probe.vector, leg.allowed)
    # Until there are enough vectors to centre, their signs say little, and all are few enough to score.
    wanted = leg.depth.semantic if leg.snapshot.state.trained_on else max(leg.depth.semantic, 1000)
    return best_of(leg.snapshot, leg.question, ids, shared, wanted)


def _literals(leg: KeywordLeg, ids: Ids) -> Ids:
    """How many literals each chunk spells. Only one that has a literal's words in a row can, so no other is read."""
    counts, query = np.zeros(len(ids), np.intp), leg.question.query
    if query.literals and len(leg.best):
        pairs = zip(query.terms, leg.matches.lists, strict=True)
        lists = {term.forms[0]: found.ids for term, found in pairs if term.forms}
        likely = np.zeros(len(leg.best), np.bool_)
        for literal in query.literals:
            holders = lists.get(tuple(words(literal.encode())))
            if holders is None:  # it is no term of the query, so any chunk may spell it
                likely[:] = True
            elif len(holders):
                likely |= holders.take(holders.searchsorted(leg.best), mode="clip") == leg.best
        read = leg.best[likely]
        read = read.take((-leg.scores.take(read)).argsort()[: max(_MOST_SPELLINGS_CHECKED, leg.depth.nominees)])
        texts = chunk_rows.texts(leg.snapshot, read.tolist())
        counts[ids.searchsorted(read)] = [count_literals(query, text.decode()) for text in texts]
    return counts
