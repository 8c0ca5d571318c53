"""Later pages of a search, with no hit shown twice and none passed over."""

from collections.abc import Callable

from msgspec import structs

from kith.search.query import MOST_RANKED, Question
from kith.search.results import Citation, SearchResult
from kith.search.searcher import Options

Search = Callable[[Question, Options], SearchResult]

_DEPTHS = (40, 160, MOST_RANKED)


def later_page(question: Question, options: Options, offset: int, search: Search) -> SearchResult:
    """The hits from `offset` up to the question's limit.

    A deeper search weighs more candidates, and so orders the first ones a little differently. One order is kept for all
    pages: the first page as it was shown, and then what each of a few fixed depths adds to it.
    """
    end = question.limit
    first_page = min(end - offset, offset)
    ordered: dict[tuple[str, str, int], Citation] = {}
    for depth in (first_page, *(each for each in _DEPTHS if each > first_page)):
        result = search(structs.replace(question, limit=depth), options)
        for hit in result.citations:
            ordered.setdefault((hit.store, hit.document_id, 0 if question.documents else hit.span.start), hit)
        if depth >= end or not result.more:
            break
        ordered = dict(list(ordered.items())[:depth])
    citations = list(ordered.values())
    return structs.replace(result, citations=citations[offset:end], more=result.more or len(citations) > end)
