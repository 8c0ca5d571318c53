"""Hits in order of date: those of a query, or with no query, whatever passes the filters."""

from collections.abc import Sequence

from msgspec import Struct, structs

from kith.search.citations import Hit, cite
from kith.search.paging import Search
from kith.search.query import MOST_RANKED, Question
from kith.search.respondent import LocalRespondent
from kith.search.results import Citation, Score, SearchResult, StoreReport
from kith.search.searcher import Options
from kith.store.content.dates import date_of
from kith.support.times import from_iso
from kith_protocol.messages import Filters

_FEWEST_CONSIDERED = 100
_MOST_ROUNDS = 6


class Answer(Struct, frozen=True):
    """What a friend's store listed."""

    report: StoreReport
    hits: Sequence[Hit] = ()


def list_newest(
    filters: Filters,
    limit: int,
    stores: Sequence[LocalRespondent],
    answers: Sequence[Answer],
    unasked: Sequence[StoreReport],
    options: Options,
) -> SearchResult:
    """The first passage of each of the newest documents that pass."""
    offered = []
    for store in stores:
        offered += [(date, store, chunk) for date, chunk in store.newest(filters, limit + 1)]
        store.close()
    winners = sorted(offered, key=lambda each: -each[0])[: limit + 1]
    hits: list[Hit] = []
    for store in dict.fromkeys(store for _, store, _ in winners):
        chunks = [chunk for _, holder, chunk in winners if holder is store]
        try:
            hits += filter(None, map(store.hits(chunks).get, chunks))
        finally:
            store.close()
    if stores and not answers and all(store.error for store in stores):
        raise next(store.error for store in stores if store.error)
    hits += [hit for answer in answers for hit in answer.hits]
    hits.sort(key=lambda hit: -date_of(hit.document).moment)
    reports = [*(store.report for store in stores), *(answer.report for answer in answers), *unasked]
    notices = tuple(f"{report.store}: {report.detail}." for report in reports if report.detail)
    citations = [_listed(hit, options) for hit in hits[:limit]]
    return SearchResult(citations, reports, weak=not hits, notices=notices, more=len(hits) > limit)


def _listed(hit: Hit, options: Options) -> Citation:
    citation = cite(hit, Score(0, None, None))
    if options.proofs:
        citation.proof = hit.proof()
    if options.excerpts:
        from kith.search.excerpt import opening_of

        citation.excerpt = opening_of(citation.snippet, hit.chunk.first_line, citation.type)
    return citation


def search_newest(question: Question, options: Options, search: Search) -> SearchResult:
    """The documents that match well, newest first.

    The ranker gives the best matches, and the newest may not be among them. So while there are more, the search is
    made again for dates no older than those that it has found.
    """
    wanted, considered = question.limit, min(max(2 * question.limit, _FEWEST_CONSIDERED), MOST_RANKED)
    asked = structs.replace(question, limit=considered, documents=True)
    every = structs.replace(options, only_good=True)
    result = search(asked, every)
    found = {(each.store, each.document_id): each for each in result.citations}
    latest, since = result, None
    for _ in range(_MOST_ROUNDS):
        dates = sorted(map(_moment, found.values()), reverse=True)
        if not latest.more or len(dates) <= wanted or dates[wanted - 1] == since:
            break
        since = dates[wanted - 1]
        latest = search(structs.replace(asked, filters=_no_older_than(question.filters, since)), every)
        found = {(each.store, each.document_id): each for each in latest.citations} | found
    ordered = sorted(found.values(), key=lambda each: (-_moment(each), -each.score.fused))
    return structs.replace(result, citations=ordered[:wanted], more=len(ordered) > wanted)


def _moment(citation: Citation) -> int:
    return from_iso(citation.date) or 0


def _no_older_than(filters: Filters, since: int) -> Filters:
    after = since if filters.after is None else max(filters.after, since)
    after_clock = after if filters.after_clock is None else max(filters.after_clock, since)
    return structs.replace(filters, after=after, after_clock=after_clock)
