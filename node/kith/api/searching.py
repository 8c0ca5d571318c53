"""Searching, and verifying what a search returned."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from kith.access.book.held import Remote
from kith.api import folder_stores
from kith.api.freshness import search_afresh
from kith.api.parts import Parts, listed
from kith.errors import BadInputError, KithError, NotFoundError
from kith.search.citations import Lineage
from kith.search.query import MOST_HITS, Mode, Question, parse_query
from kith.search.results import SearchResult, StoreReport
from kith.search.verify import Verification
from kith.search.verify import verify as verify_citations
from kith.store.content import scans
from kith.store.content.paths import rooted
from kith.store.content.scans import Recognition
from kith.store.store import Store
from kith.support.times import parse_moment
from kith_protocol.messages import Filters

if TYPE_CHECKING:
    from kith.peers.client.asking import Asking

MOST_FILTERS = 64
MOST_FILTER_CHARACTERS = 10_000
LONGEST_TIMEOUT_SECONDS = 600


def search(
    parts: Parts,
    query: str,
    *,
    stores: Sequence[str] | None = None,
    limit: int = 10,
    mode: Mode = "hybrid",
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
) -> SearchResult:
    """Search local stores and mirrors.

    `peers` true asks friends too. Left out, it asks only those of their stores that `stores` names and that have
    no mirror. False asks nobody.
    """
    from kith.search.respondent import LocalRespondent
    from kith.search.searcher import Options
    from kith.search.searcher import search as run_search

    if not 1 <= limit <= MOST_HITS:
        raise BadInputError(f"The number of hits is from 1 to {MOST_HITS}.")
    if mode not in ("hybrid", "keyword", "semantic"):
        raise BadInputError("The mode is hybrid, keyword or semantic.")
    if (timeout is not None and not 0 < timeout <= LONGEST_TIMEOUT_SECONDS) or (max_hops or 0) < 0:
        raise BadInputError(f"A timeout is above 0 and at most {LONGEST_TIMEOUT_SECONDS} s, and hops are 0 or more.")
    question = Question(parse_query(query), mode, _filters(tags, meta or {}, path, type, after, before), limit)
    options = Options(parts.config.providers, rerank, min_score, explain, proofs, excerpts)
    on_disk, live, unasked = _choose(parts, listed(stores), peers, listed(from_peers), max_hops)

    def run() -> SearchResult:
        with parts.catalogue.traffic.searching():
            asking = _asking(parts, live, timeout) if live else None
            return run_search(question, [LocalRespondent(*each) for each in on_disk], asking, unasked, options)

    own = [store for store, lineage in on_disk if lineage.served == "local"]
    result = search_afresh(parts, own, mode != "keyword", run)
    folder_stores.note_use(parts, [*listed(stores), *(hit.store for hit in result.citations)])
    return result


def verify(parts: Parts, citations: object) -> Verification:
    """Check one citation, several, or a whole search result, offline. They may be objects or JSON."""
    return verify_citations(citations, parts.name_for, parts.identity.key, recognised=partial(_recognised, parts))


def _recognised(parts: Parts, keys: list[bytes]) -> dict[bytes, Recognition]:
    """What any of the user's stores has read in these scans."""
    found: dict[bytes, Recognition] = {}
    for store in filter(None, map(parts.catalogue.find, parts.catalogue.names())):
        with suppress(KithError), store.read() as snapshot:
            found |= {key: each for key, each in scans.recognitions(snapshot.db, keys).items() if each.lines}
    return found


def _asking(parts: Parts, remotes: list[Remote], seconds: float | None) -> "Asking":
    from kith.peers.client.asking import Asking

    return Asking(parts.network, remotes, seconds)


def _choose(
    parts: Parts, names: list[str], peers: bool | None, origins: list[str], max_hops: int | None
) -> tuple[list[tuple[Store, Lineage]], list[Remote], list[StoreReport]]:
    """The stores to read from disk, those to ask live, and those that are left alone."""
    friends_named = [name for name in names if "/" in name]
    if peers or (peers is None and friends_named):
        from kith.peers.client.outbox import run_errands

        run_errands(parts.network, min(parts.config.peer_timeout_seconds, 1.5), hurried=True)
    remotes = parts.book.held.remotes() if friends_named or not names else []
    parts.mirrors.delete_lapsed(remotes)
    for name in set(friends_named) - {remote.name for remote in remotes}:
        raise NotFoundError(f"No friend shares a store named {name} with you. See `kith store list`.")
    me, keys = parts.me(), set()
    if origins:
        keys = {parts.book.people.require(name).key for name in origins if name not in ("you", me.id)}
    own = [parts.catalogue.require(name) for name in names if "/" not in name]
    if not names:
        own = [store for name in parts.catalogue.names() if (store := parts.catalogue.find(name))]
    on_disk = [(store, Lineage(store.name, me)) for store in own if not origins or {"you", me.id} & {*origins}]
    live, unasked = [], []
    for remote in (each for each in remotes if not names or each.name in names):
        silenced = remote.origin.blocked or remote.origin.muted or not remote.origin.trust
        wanted = (
            not silenced
            and (not origins or remote.origin.key in keys)
            and (max_hops is None or remote.hops <= max_hops)
        )
        mirror = parts.mirrors.find(remote) if wanted else None
        if wanted and (peers or (peers is None and names and not mirror)):
            live.append(remote)
        elif mirror:
            on_disk.append((mirror, remote.lineage("mirror")))
        else:
            unasked.append(
                StoreReport(remote.name, "not-asked", None, "its peer is muted or blocked" * (silenced and bool(names)))
            )
    return on_disk, live, unasked


def _filters(
    tags: Sequence[str],
    meta: Mapping[str, str | list[str]],
    path: str | None,
    types: str | list[str] | None,
    after: str | None,
    before: str | None,
) -> Filters:
    pairs = tuple((key, value) for key, values in meta.items() for value in listed(values))
    prefix = rooted(path) + "/" * path.endswith("/") if path and path.strip("/") else ""
    moments = (parse_moment(each) if each else None for each in (after, before))
    filters = Filters(tuple(listed(tags)), pairs, tuple(listed(types)), prefix, *moments)
    if (
        len(filters.tags) + len(pairs) + len(filters.types) > MOST_FILTERS
        or len(repr(filters)) > MOST_FILTER_CHARACTERS
    ):
        raise BadInputError(
            f"A search takes {MOST_FILTERS} filters, of {MOST_FILTER_CHARACTERS:,} characters in all. Use fewer."
        )
    return filters
