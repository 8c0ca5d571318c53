"""One search: gather nominations, rank them, fetch and verify the passages that won, and cite them."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Protocol

from msgspec import Struct, structs

from kith.errors import KithError
from kith.models.loading import load_reranker
from kith.search import peer_checks, verdict
from kith.search.citations import cite
from kith.search.matching import unknown_terms
from kith.search.nominate import Depth
from kith.search.query import Question
from kith.search.query_vectors import Probes
from kith.search.respondent import LocalRespondent
from kith.search.results import Citation, Explanation, Score, SearchResult, StoreReport
from kith.search.scoring import REPEAT, literal_bonus
from kith.search.settling import Found, settle
from kith.store.content.draft import embedding_input
from kith.store.sqlite.pool import POOL
from kith_protocol.terms import analyser_for

RERANKED = 20
RERANK_WEIGHT = 0.1
_RERANK_SPREAD = 2  # in logits


class Peers(Protocol):
    """The friends' stores that a search asks live."""

    @property
    def respondents(self) -> Sequence[peer_checks.PeerRespondent]: ...

    def ask(self, question: Question, probes: Probes) -> None: ...

    def collect(self) -> list[LocalRespondent]:
        """Wait for the answers. Returns the mirrors that stand in for peers that gave none."""

    def finish(self) -> None: ...


class Options(Struct, frozen=True):
    providers: Sequence[str]
    rerank: bool = False
    min_score: float | None = None
    explain: bool = False
    proofs: bool = True
    excerpts: bool = False
    depth: Depth | None = None  # for benchmarks
    only_good: bool = False  # leave out the hits that match weakly


def search(
    question: Question,
    stores: list[LocalRespondent],
    peers: Peers | None,
    unasked: Sequence[StoreReport],
    options: Options,
) -> SearchResult:
    notices = []
    wide = structs.replace(question, limit=max(question.limit, RERANKED)) if options.rerank else question
    with ExitStack() as stack:
        probes = Probes(wide, options.providers)
        _open(stores, probes, stack)
        if peers:
            peers.ask(wide, probes)
        _nominate(stores, wide, probes, options)
        if standing_in := peers.collect() if peers else []:
            _open(standing_in, probes, stack)
            _nominate(standing_in, wide, probes, options)
        remote = peers.respondents if peers else []
        question = structs.replace(question, tokens_in=probes.tokens_in)
        found = settle(question, [*stores, *standing_in], remote, wide.limit + 1)  # one more tells if there are more
    if peers:
        peers.finish()
    errors = [store.error for store in stores if store.error]
    if errors and not remote and len(errors) == len(stores):
        raise errors[0]
    if options.rerank and found:
        try:
            _rerank(question, found, options.providers)
        except KithError as error:
            notices.append(f"The hits were not reranked. {error}")
    found = [each for each in found if options.min_score is None or each.score >= options.min_score]
    if options.only_good:
        found = [each for each in found if not each.ranked.weak]
    found, more = found[: question.limit], len(found) > question.limit
    reports = [each.report for each in (*stores, *remote)] + list(unasked)
    notices += [f"{report.store}: {report.detail}." for report in reports if report.detail]
    citations = [_citation(question, each, options) for each in found]
    for citation in citations[verdict.clear_winners(found) :]:
        citation.set_apart = not options.only_good
    notices += verdict.unknown_words(question.query, found)
    corrected = verdict.corrections(question.query, found)
    return SearchResult(citations, reports, verdict.is_weak(found), tuple(notices), corrected, more)


def _open(stores: Sequence[LocalRespondent], probes: Probes, stack: ExitStack) -> None:
    for store in stores:
        stack.callback(store.close)
        store.open(probes)
    time.sleep(0)  # lets the embedding thread take the interpreter's lock, and get into native code


def _nominate(stores: Sequence[LocalRespondent], question: Question, probes: Probes, options: Options) -> None:
    total = max(sum(store.chunks for store in stores), 1)
    if len(stores) > 1 and question.mode != "semantic":  # a search by meaning makes no guesses
        question = _with_known_terms(question, stores)
    matched = []  # these wait for the query's vector, which is being made meanwhile
    for store in stores:
        store.match_keywords(question, store.chunks / total, options.depth)
        if POOL.is_crowded():
            store.nominate(probes)
        else:
            matched.append(store)
    for store in matched:
        store.nominate(probes)


def _with_known_terms(question: Question, stores: Sequence[LocalRespondent]) -> Question:
    """A small store lacks most words. Its guesses at those that another has would only be struck out again."""
    for store in stores:
        if unknown := unknown_terms(question):
            question = structs.replace(question, known=question.known | store.terms_held(question.query, unknown))
    return question


def _rerank(question: Question, found: list[Found], providers: Sequence[str]) -> None:
    """The cross-encoder's favourites get a bonus. It is no judge of the rest: on technical text, its order is worse."""
    top = found[:RERANKED]
    passages = [embedding_input(each.hit.document.title, each.hit.chunk) for each in top]
    logits = load_reranker(providers).logits(question.query.meaning, passages)
    for each, logit in zip(top, logits, strict=True):
        favour = math.exp((logit - max(logits)) / _RERANK_SPREAD)
        each.rerank = RERANK_WEIGHT * favour * each.entry.trust * REPEAT**each.ranked.repeats
    found.sort(key=lambda each: -each.score)


def _citation(question: Question, found: Found, options: Options) -> Citation:
    ranked, hit = found.ranked, found.hit
    cosine = float(found.entry.nomination.cosines[ranked.row])
    keyword = None if question.mode == "semantic" else round(ranked.keyword, 4)
    score = Score(round(found.score, 4), keyword, None if math.isnan(cosine) else round(cosine, 4))
    citation = cite(hit, score, found.copies)
    if options.proofs:
        citation.proof = hit.proof()
    if options.explain:
        citation.explanation = _explanation(question, found)
    if options.excerpts:
        from kith.search.excerpt import excerpt

        analyser = analyser_for(found.respondent.language)
        marked = verdict.words_to_mark(question.query, found)
        citation.excerpt = excerpt(marked, analyser, citation.snippet, hit.chunk.first_line, citation.type)
    return citation


def _explanation(question: Question, found: Found) -> Explanation:
    ranked, nomination = found.ranked, found.entry.nomination
    counts = enumerate(zip(question.query.terms, ranked.frequencies, strict=True))
    return Explanation(
        terms={term.text: count for at, (term, count) in counts if at != question.query.completion},
        keyword_share=round(ranked.keyword_share, 4),
        meaning=None if ranked.meaning is None else round(ranked.meaning, 4),
        weight=nomination.scale.weight if nomination.scale else 0,
        literal=round(float(literal_bonus(question.query, int(nomination.literals[ranked.row]))) + ranked.evidence, 4),
        feedback=round(ranked.feedback, 4),
        trust=found.entry.trust,
        repeat=round(REPEAT**ranked.repeats, 4),
        rerank=None if found.rerank is None else round(found.rerank, 4),
        name=round(ranked.name, 4),
        in_row=round(ranked.in_row, 4),
        spread=round(ranked.spread, 4),
    )
