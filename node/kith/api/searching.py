"""Searching, and verifying what a search returned."""

import functools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from msgspec import structs

from kith.api import folder_stores
from kith.api.finding.choosing import Chosen, choose, without_peers
from kith.api.finding.filters import narrowing
from kith.api.finding.inline import read_typed
from kith.api.finding.surveying import Facets, facets_of, why_nothing
from kith.api.freshness import search_afresh
from kith.api.parts import Parts, listed
from kith.errors import BadInputError, KithError
from kith.search.query import MOST_CHARACTERS, MOST_RANKED, Mode, Question, parse_query
from kith.search.results import SearchResult
from kith.search.verify import Verification
from kith.search.verify import verify as verify_citations
from kith.store.content import scans, sources
from kith.store.content.facets import NO_FILTERS, DiskFilters
from kith.store.content.scans import Recognition
from kith_protocol.messages import Clause, Condition, Filters

if TYPE_CHECKING:
    from kith.search.searcher import Options

Sort = Literal["best", "newest"]

LONGEST_TIMEOUT_SECONDS = 600


def search(
    parts: Parts,
    query: str | None = None,
    *,
    stores: Sequence[str] | None = None,
    limit: int = 10,
    offset: int = 0,
    mode: Mode = "hybrid",
    sort: Sort = "best",
    documents: bool = False,
    like: str | None = None,
    like_anywhere: bool = False,
    tags: Sequence[str] = (),
    meta: Mapping[str, str | list[str]] | None = None,
    path: str | None = None,
    type: str | list[str] | None = None,
    after: str | None = None,
    before: str | None = None,
    min_score: float | None = None,
    rerank: bool = False,
    peers: bool | None = None,
    from_peers: Sequence[str] = (),
    max_hops: int | None = None,
    timeout: float | None = None,
    explain: bool = False,
    excerpts: bool = False,
    proofs: bool = True,
    base: str | None = None,
    yes: bool = False,
) -> SearchResult:
    """Search local stores and mirrors. The query may hold filters, such as `tag:x`. With no words, the newest
    documents that pass are listed. `documents` gives one hit for each. `like` finds those like the one at an address,
    which must be in `stores` unless `like_anywhere` is true. A relative path on disk starts at `base`.

    `peers` true asks friends too. Left out, it asks only those of their stores that `stores` names and that have
    no mirror. False asks nobody. `yes` agrees that `like` may tell them what a document says.
    """
    from kith.search.searcher import Options

    _check(query or "", limit, offset, mode, sort, timeout)
    typed = read_typed(query or "")
    narrowed = narrowing(
        parts,
        typed,
        stores=listed(stores),
        origins=listed(from_peers),
        tags=tags,
        meta=meta or {},
        path=path,
        types=type,
        after=after,
        before=before,
        base=base,
    )
    filters, asked = narrowed.filters, None
    chosen = choose(parts, narrowed.stores, peers, narrowed.origins, max_hops)
    if isinstance(filters, DiskFilters):
        chosen = without_peers(parts, chosen, "it was not asked, since a path on this disk is never sent to a peer")
    if like:
        from kith.api.finding import likeness

        example = likeness.read_example(parts, like, listed(stores), like_anywhere, peers is not False, base)
        likeness.require_consent_to_send(parts, example, chosen.live, yes)
        itself = Clause((Condition("id", example.record.id),), negated=True)
        filters = structs.replace(filters, clauses=(*filters.clauses, itself))
        asked = likeness.query_like(example, typed.words)
    elif typed.words.strip():
        asked = parse_query(typed.words)
    elif query is not None and filters == NO_FILTERS and not narrowed.origins and sort == "best":
        raise BadInputError("The query is empty. Say what to search for, or leave it out to list the newest documents.")
    options = Options(parts.config.providers, rerank, min_score, explain, proofs, excerpts)

    def run() -> SearchResult:
        from kith.search.newest import search_newest
        from kith.search.paging import later_page

        with parts.catalogue.traffic.searching():
            if not asked:
                return _after(offset, _list(parts, chosen, filters, offset + limit, options, timeout))
            question = Question(asked, mode, filters, offset + limit, documents=documents or bool(like))
            ask = functools.partial(_ask, parts, chosen, timeout)
            if sort == "newest":
                return _after(offset, search_newest(question, options, ask))
            return later_page(question, options, offset, ask) if offset else ask(question, options)

    result = search_afresh(parts, chosen.own, bool(asked) and mode != "keyword", run)
    folder_stores.note_use(parts, [*narrowed.stores, *(hit.store for hit in result.citations)])
    notices = typed.notices
    if not result.citations and not offset and narrowed.filters != NO_FILTERS:
        answered = {report.store for report in result.stores if report.state == "ok"}
        chosen.live = [remote for remote in chosen.live if remote.name in answered]
        notices += why_nothing(parts, chosen, narrowed.filters)
    if asked and (result.weak or not result.citations):
        notices += _notices_of_waiting(chosen)
    return structs.replace(result, notices=(*result.notices, *notices)) if notices else result


def facets(parts: Parts, *, stores: str | Sequence[str] | None = None, peers: bool | None = None) -> Facets:
    """The tags, types, folders and authors to filter by, with counts. Stores are chosen as in `search`."""
    return facets_of(parts, choose(parts, listed(stores), peers, [], None))


def verify(parts: Parts, citations: object) -> Verification:
    """Check one citation, several, or a whole search result, offline. They may be objects or JSON."""
    return verify_citations(
        citations, parts.name_for, parts.identity.key, recognised=functools.partial(_recognised, parts)
    )


def _notices_of_waiting(chosen: Chosen) -> tuple[str, ...]:
    """What waits for consent is out of the index, which would otherwise look like a loss."""
    notices = []
    for store in chosen.own:
        with suppress(KithError), store.read() as snapshot:
            if sources.count_waiting(snapshot.db):
                notices.append(
                    f"Some of {store.name} waits for consent and is not searched. See `kith status --skipped`."
                )
    return tuple(notices)


def _recognised(parts: Parts, keys: list[bytes]) -> dict[bytes, Recognition]:
    """What any of the user's stores has read in these scans."""
    found: dict[bytes, Recognition] = {}
    for store in parts.catalogue.all():
        with suppress(KithError), store.read() as snapshot:
            found |= {key: each for key, each in scans.recognitions(snapshot.db, keys).items() if each.lines}
    return found


def _check(query: str, limit: int, offset: int, mode: str, sort: str, timeout: float | None) -> None:
    if len(query) > MOST_CHARACTERS:
        raise BadInputError(f"The query is longer than {MOST_CHARACTERS:,} characters. Shorten it.")
    if not 1 <= limit <= MOST_RANKED:
        raise BadInputError(f"The number of hits is from 1 to {MOST_RANKED}.")
    if not 0 <= offset <= MOST_RANKED - limit:
        raise BadInputError(
            f"An offset is 0 or more, and a search reaches only its first {MOST_RANKED} hits. Narrow it."
        )
    if mode not in ("hybrid", "keyword", "semantic"):
        raise BadInputError("The mode is hybrid, keyword or semantic.")
    if sort not in ("best", "newest"):
        raise BadInputError("Hits are sorted by best or newest.")
    if timeout is not None and not 0 < timeout <= LONGEST_TIMEOUT_SECONDS:
        raise BadInputError(f"A timeout is above 0 and at most {LONGEST_TIMEOUT_SECONDS} s.")


def _after(offset: int, result: SearchResult) -> SearchResult:
    return structs.replace(result, citations=result.citations[offset:])


def _ask(parts: Parts, chosen: Chosen, timeout: float | None, question: Question, options: "Options") -> SearchResult:
    from kith.search import searcher
    from kith.search.respondent import LocalRespondent

    asking = None
    if chosen.live:
        from kith.peers.client.asking import Asking

        asking = Asking(parts.network, chosen.live, timeout)
    stores = [LocalRespondent(*each) for each in chosen.on_disk]
    return searcher.search(question, stores, asking, chosen.unasked, options)


def _list(
    parts: Parts, chosen: Chosen, filters: Filters, limit: int, options: "Options", timeout: float | None
) -> SearchResult:
    from kith.search.newest import Answer, list_newest
    from kith.search.respondent import LocalRespondent

    stores, answers = [LocalRespondent(*each) for each in chosen.on_disk], []
    if chosen.live:
        from kith.peers.client.listing import newest_of_peers

        replies = newest_of_peers(parts.network, chosen.live, filters, limit + 1, timeout)
        for remote, answer in zip(chosen.live, replies, strict=True):
            if answer.report.state in ("timeout", "unreachable") and (mirror := parts.mirrors.find(remote)):
                stores.append(LocalRespondent(mirror, remote.lineage("mirror")))
                answer = Answer(structs.replace(answer.report, detail="it did not answer, so its mirror was searched"))
            answers.append(answer)
    return list_newest(filters, limit, stores, answers, chosen.unasked, options)
