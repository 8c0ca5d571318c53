"""Asks friends' stores for their newest documents, and for what there is to filter by: all at once, in one request."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from typing import TypeVar

from msgspec import structs

from kith.access.book.held import Remote
from kith.peers.calls import PeerError
from kith.peers.client.routing import Route, Routing
from kith.peers.network import Network
from kith.search.citations import Hit
from kith.search.newest import Answer
from kith.search.peer_claims import UNWANTED_HITS, pass_filters
from kith.search.results import StoreReport
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.proofs import verified_chunk, verified_document

M = TypeVar("M", bound=wire.Message)
T = TypeVar("T")

_MOST_AT_ONCE = 32


def newest_of_peers(
    network: Network, remotes: Sequence[Remote], filters: wire.Filters, count: int, timeout: float | None
) -> list[Answer]:
    count = min(count, wire.MOST_CANDIDATES)

    def verify(route: Route, reply: wire.Listed) -> Answer:
        head, lineage = route.accept_head(reply.head), route.lineage(route.accept_grant(reply.grant))
        hits = []
        for passage in reply.passages[:count]:
            document = verified_document(head, passage.document)
            hits.append(Hit(lineage, reply.head, head, passage, document, verified_chunk(document, passage.chunk)))
        if len({hit.document.id for hit in hits}) < len(hits):
            raise InvalidError("it offered one document as several")
        wanted = list(compress(hits, pass_filters(filters, hits)))
        report = StoreReport(route.remote.name, "ok", None)
        return Answer(report if wanted == hits else structs.replace(report, detail=UNWANTED_HITS), wanted)

    answers = _ask_each(network, remotes, lambda id: wire.Newest(id, filters, count), wire.Listed, verify, timeout)
    return [Answer(each) if isinstance(each, StoreReport) else each for each in answers]


def survey_peers(
    network: Network, remotes: Sequence[Remote], tests: tuple[wire.Filters, ...], tallies: bool
) -> tuple[list[wire.Surveyed], list[str]]:
    """Their surveys, which no proof covers; and a notice for each store that gave none."""

    def check(route: Route, reply: wire.Surveyed) -> wire.Surveyed:
        if len(reply.passing) != len(tests):
            raise InvalidError("it counted other filters than were sent")
        return reply

    answers = _ask_each(network, remotes, lambda id: wire.Survey(id, tests, tallies), wire.Surveyed, check, None)
    notices = [f"{each.store}: {each.detail}." for each in answers if isinstance(each, StoreReport)]
    return [each for each in answers if isinstance(each, wire.Surveyed)], notices


def _ask_each(
    network: Network,
    remotes: Sequence[Remote],
    request: Callable[[bytes], wire.Message],
    kind: type[M],
    accept: Callable[[Route, M], T],
    timeout: float | None,
) -> list[T | StoreReport]:
    """For each store, what `accept` makes of its reply, or a report of why there is none."""
    seconds = timeout or network.config.peer_timeout_seconds

    def ask(remote: Remote) -> T | StoreReport:
        route = None
        try:
            routing = Routing(network, remote, seconds / 2, hurried=not timeout)
            route, patience = routing.route(), None
            if routing.is_direct and not timeout:
                patience = network.dialler.presence.patience(remote.origin.key, seconds)
            call = route.call(request(remote.id), kind, seconds if routing.is_direct else seconds / 2, patience)
            return accept(route, call.reply())
        except InvalidError as error:
            return StoreReport(remote.name, "invalid", None, f"its answer is left out, since {error}")
        except PeerError as failure:
            heeded = route.heed(failure) if route else failure
            return StoreReport(remote.name, "invalid" if heeded.state == "ok" else heeded.state, None, str(heeded))

    network.dialler.transport()  # starts before the clock does
    with ThreadPoolExecutor(_MOST_AT_ONCE, "listing") as threads:
        return list(threads.map(ask, remotes))
