"""An origin's dealings with all of its keepers. They are dialled together, so one that is down delays no other."""

import contextlib
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from kith.access import leasing
from kith.access.book.leases import Leased
from kith.access.book.people import Peer
from kith.errors import KithError, NotFoundError
from kith.peers.calls import PeerError
from kith.peers.client import outbox
from kith.peers.keepers.pushing import PushReport, Tenancy
from kith.peers.mirror import taking_back
from kith.peers.network import Network
from kith.peers.server.derived import published
from kith.support.progress import Progress
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import store_id

_MOST_AT_ONCE = 32
_ANNOUNCING_SECONDS = 2


def renew_all(network: Network, leases: list[Leased]) -> list[PushReport]:
    """Exchange leases and readers with keepers, without pushing any text."""

    def renew(leased: Leased) -> PushReport:
        with _reporting(network, leased) as report:
            Tenancy(network, leased).renew()
        return report

    with ThreadPoolExecutor(_MOST_AT_ONCE, "renewing") as threads:
        return list(threads.map(renew, leases))


def push_one(network: Network, leased: Leased, progress: Progress) -> PushReport:
    """A failure is reported, and written down for `status`."""
    with _reporting(network, leased) as report:
        Tenancy(network, leased).push(progress, report)
        network.book.leases.update(leased, problem="")
    return report


def push_all(network: Network, leases: list[Leased], progress: Progress, *, recover: bool = False) -> list[PushReport]:
    """With `recover`, each keeper is first asked for stores that this node has lost."""
    polls = start_polls(network, keepers_of(network) if recover else ())
    renewed, reports = renew_all(network, leases), []
    for keeper, polled in polls().items():
        reports += recover_unleased(network, keeper, polled, progress)
    for leased, report in zip(leases, renewed, strict=True):
        is_back = report.code == NotFoundError.code and published(network, leased.store, leased.name)
        reports.append(report if report.error and not is_back else push_one(network, leased, progress))
    return reports


def tell_denials(network: Network, stores: Container[bytes] | None = None) -> bool:
    """Tell the keepers of these stores, or of all, who has lost access. Says whether every one has heard."""

    def unheard() -> list[Leased]:
        leases = (each for each in network.book.leases.all() if stores is None or each.store in stores)
        return [each for each in leases if leasing.has_unheard_denial(network.book, network.identity, each)]

    renew_all(network, unheard())
    return tell_releases(network, stores) and not unheard()


def tell_releases(network: Network, stores: Container[bytes] | None = None) -> bool:
    """Tell removed keepers to stop, since until then they serve whom they did. Says whether all have heard."""
    releases = [
        errand
        for errand in network.book.outbox.waiting()
        if isinstance(errand.message, wire.Release) and (stores is None or errand.message.store in stores)
    ]
    return outbox.deliver(network, releases)


def start_polls(network: Network, keepers: Iterable[Peer]) -> Callable[[], dict[Peer, wire.Polled]]:
    """Ask keepers what they hold. The result waits for those that answer."""
    seconds = network.config.peer_timeout_seconds
    calls = {keeper: network.dialler.call(keeper, wire.Poll(), wire.Polled, seconds) for keeper in keepers}

    def answers() -> dict[Peer, wire.Polled]:
        found = {}
        for keeper, call in calls.items():
            with contextlib.suppress(PeerError):  # the next push says why
                found[keeper] = call.reply()
        return found

    return answers


def keepers_of(network: Network) -> list[Peer]:
    keys = dict.fromkeys(each.keeper for each in network.book.leases.all())
    return [peer for key in keys if (peer := network.book.people.with_key(key))]


def recover_unleased(network: Network, keeper: Peer, polled: wire.Polled, progress: Progress) -> list[PushReport]:
    """Take notes back from the stores that a keeper holds, and whose leases or files this node has lost.

    None of them is leased again: only the user can say that a keeper may read a store.
    """
    reports = []
    for kept in polled.stores:
        id = store_id(network.identity.key, kept.nonce)
        if network.book.shared_parts.with_id(id):  # it is made from its parent
            continue
        store, leased = taking_back.own_store_with_id(network, id), bool(network.book.leases.all(store=id))
        report = PushReport(store.name if store else kept.name, keeper.name)
        try:
            if store and not network.book.leases.all(store=id, keeper=keeper.key):
                report.recovered = taking_back.fetch_back(network, keeper, store, progress)
            elif not store and (leased or not network.book.keepers.signed(id)):  # or it was removed on purpose
                report.store, report.recovered = taking_back.fetch_store_back(network, keeper, kept, progress)
        except (PeerError, InvalidError):
            continue  # it has no sound copy to give
        if report.recovered:
            reports.append(report)
    return reports


def publish_keepers(network: Network, stores: Iterable[bytes]) -> None:
    """Tell keepers, and the readers that can be dialled, who keeps these stores now. Others hear when they call."""
    book, calls, leases = network.book, [], []
    for store in stores:
        leases += book.leases.all(store=store)
        holders = {access.holder for access in book.issued.readers(store)}
        for reader in filter(None, map(book.people.with_key, holders)):
            if reader.addresses:
                request = wire.Announce(book.keepers.signed(store))
                calls.append(network.dialler.call(reader, request, wire.Done, _ANNOUNCING_SECONDS))
    renew_all(network, leases)
    for call in calls:
        with contextlib.suppress(PeerError):
            call.reply()


@contextlib.contextmanager
def _reporting(network: Network, leased: Leased) -> Iterator[PushReport]:
    report = PushReport(leased.name, network.book.people.name_of(leased.keeper))
    try:
        yield report
    except (PeerError, InvalidError, KithError) as fault:
        fault = PeerError.invalid(fault) if isinstance(fault, InvalidError) else fault
        error = fault.about(f"{report.keeper}, keeper of {report.store}") if isinstance(fault, PeerError) else fault
        report.error, report.code = str(error), error.code
        report.full = isinstance(fault, PeerError) and fault.code == "full"
        if (now := network.book.leases.fresh(leased)) and now.problem != report.error:
            network.book.leases.update(leased, problem=report.error)
