"""One search: gather nominations, rank them, fetch and verify the passages that won, and cite them."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Protocol

from msgspec import Struct, structs

from kith.errors import KithError
from kith.models.loading import load_reranker
from kith.search import peer_checks
from kith.search.citations import Hit, cite
from kith.search.nominate import Depth
from kith.search.query import Question
from kith.search.query_vectors import Probes
from kith.search.rank import REPEAT, Entry, Ranked, literal_bonus
from kith.search.respondent import LocalRespondent, Respondent
from kith.search.results import Citation, Explanation, Score, SearchResult, StoreReport
from kith.store.content.draft import embedding_input
from kith.store.sqlite.pool import POOL
from kith_protocol.codec import to_base64
from kith_protocol.proofs import write_proof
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


class _Found(Struct):
    ranked: Ranked
    respondent: Respondent
    entry: Entry
    hit: Hit
    copies: tuple[Hit, ...]
    rerank: float | None = None

    @property
    def score(self) -> float:
        return self.ranked.fused + (self.rerank or 0)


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
        found = _settle(question, [*stores, *standing_in], remote, wide.limit)
    if peers:
        peers.finish()
    if stores and not remote and all(store.error for store in stores):
        raise stores[0].error  # type: ignore[misc]
    if options.rerank and found:
        try:
            _rerank(question, found, options.providers)
        except KithError as error:
            notices.append(f"The hits were not reranked. {error}")
    found = [each for each in found if options.min_score is None or each.score >= options.min_score][: question.limit]
    reports = [each.report for each in (*stores, *remote)] + list(unasked)
    notices += [f"{report.store}: {report.detail}." for report in reports if report.detail]
    weak = all(each.ranked.weak for each in found[:3])
    return SearchResult([_citation(question, each, options) for each in found], reports, weak, tuple(notices))


def _open(stores: Sequence[LocalRespondent], probes: Probes, stack: ExitStack) -> None:
    for store in stores:
        stack.callback(store.close)
        store.open(probes)
    time.sleep(0)  # lets the embedding thread take the interpreter's lock, and get into native code


def _nominate(stores: Sequence[LocalRespondent], question: Question, probes: Probes, options: Options) -> None:
    total = max(sum(store.chunks for store in stores), 1)
    matched = []  # these wait for the query's vector, which is being made meanwhile
    for store in stores:
        store.match_keywords(question, store.chunks / total, options.depth)
        if POOL.is_crowded():
            store.nominate(probes)
        else:
            matched.append(store)
    for store in matched:
        store.nominate(probes)


def _settle(
    question: Question, local: Sequence[Respondent], remote: Sequence[peer_checks.PeerRespondent], size: int
) -> list[_Found]:
    """Ranks again without a store that fails, or a peer that is caught lying. Only then is there a third round trip."""
    peers = {id(peer): peer for peer in remote}
    fetched: dict[int, dict[int, Hit | None]] = {id(each): {} for each in (*local, *remote)}
    while True:
        live = [each for each in (*local, *remote) if each.entry]
        entries = [each.entry for each in live if each.entry]
        origins = [each.lineage.origin.id if id(each) in peers else None for each in live]
        checkable = [id(each) not in peers or bool(peers[id(each)].model) for each in live]
        ranking = peer_checks.fair_ranking(question, entries, origins, checkable, size)

        wanted: dict[int, dict[int, int]] = {}  # for each entry, its rows' chunks
        for at, row in (place for ranked in ranking for place in [(ranked.entry, ranked.row), *ranked.copies]):
            wanted.setdefault(at, {})[row] = int(entries[at].nomination.chunks[row])
        missing = {
            at: [chunk for chunk in rows.values() if chunk not in fetched[id(live[at])]] for at, rows in wanted.items()
        }
        for at, chunks in missing.items():
            if chunks:
                live[at].request(chunks)
        for at, chunks in missing.items():
            if chunks:
                fetched[id(live[at])] |= dict.fromkeys(chunks) | live[at].hits(chunks)
        hits = {
            (at, row): hit
            for at in wanted
            for row, chunk in wanted[at].items()
            if (hit := fetched[id(live[at])][chunk])
        }
        found = [
            _Found(
                ranked,
                live[ranked.entry],
                entries[ranked.entry],
                hit,
                tuple(filter(None, map(hits.get, ranked.copies))),
            )
            for ranked in ranking
            if (hit := hits.get((ranked.entry, ranked.row)))
        ]
        if found and peer_checks.monopolist(ranking[: question.limit], origins, entries):
            # Its term counts have been checked, so only a cosine can have been inflated: most likely this one's.
            suspect = min(found[: question.limit], key=lambda each: each.ranked.keyword)
            peer, claimed = peers[id(suspect.respondent)], suspect.entry.nomination.cosines[suspect.ranked.row]
            if (
                peer.model
                and not math.isnan(claimed)
                and not peer_checks.cosine_holds(peer.model, claimed, suspect.hit)
            ):
                peer.reject("the similarity that it claimed is not that of its text")
        if all(each.entry for each in live):
            return found


def _rerank(question: Question, found: list[_Found], providers: Sequence[str]) -> None:
    """The cross-encoder's favourites get a bonus. It is no judge of the rest: on technical text, its order is worse."""
    top = found[:RERANKED]
    passages = [embedding_input(each.hit.document.title, each.hit.chunk) for each in top]
    logits = load_reranker(providers).logits(question.query.meaning, passages)
    for each, logit in zip(top, logits, strict=True):
        favour = math.exp((logit - max(logits)) / _RERANK_SPREAD)
        each.rerank = RERANK_WEIGHT * favour * each.entry.trust * REPEAT**each.ranked.repeats
    found.sort(key=lambda each: -each.score)


def _citation(question: Question, found: _Found, options: Options) -> Citation:
    ranked, hit = found.ranked, found.hit
    cosine = float(found.entry.nomination.cosines[ranked.row])
    keyword = None if question.mode == "semantic" else round(ranked.keyword, 4)
    score = Score(round(found.score, 4), keyword, None if math.isnan(cosine) else round(cosine, 4))
    citation = cite(hit, score, found.copies)
    if options.proofs:
        citation.proof = to_base64(write_proof(hit.signed_head, hit.lineage.share_path, hit.passage))
    if options.explain:
        citation.explanation = _explanation(question, found)
    if options.excerpts:
        from kith.search.excerpt import excerpt

        analyser = analyser_for(found.respondent.language)
        citation.excerpt = excerpt(question.query, analyser, citation.snippet, hit.chunk.first_line)
    return citation


def _explanation(question: Question, found: _Found) -> Explanation:
    ranked, nomination = found.ranked, found.entry.nomination
    terms = (" ".join(term).removesuffix("0caps") for term in question.query.terms)
    return Explanation(
        terms=dict(zip(terms, nomination.frequencies[ranked.row].tolist(), strict=True)),
        keyword_share=round(ranked.keyword_share, 4),
        meaning=None if ranked.meaning is None else round(ranked.meaning, 4),
        weight=nomination.scale.weight if nomination.scale else 0,
        literal=float(literal_bonus(question.query, int(nomination.literals[ranked.row]))),
        feedback=round(ranked.feedback, 4),
        trust=found.entry.trust,
        repeat=round(REPEAT**ranked.repeats, 4),
        rerank=None if found.rerank is None else round(found.rerank, 4),
    )
