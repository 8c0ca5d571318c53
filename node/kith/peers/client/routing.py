"""Chooses who answers for a friend's store: its origin, or else one of its keepers. No query is sent until then."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from typing import TypeVar

from msgspec import structs

from kith.access.book.held import Remote
from kith.access.book.people import Peer
from kith.access.book.sightings import Sighting
from kith.access.share_paths import Access
from kith.peers.calls import Call, PeerError
from kith.peers.network import Network
from kith.search.citations import Lineage
from kith.search.results import Person
from kith.support.times import now_ms
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.keys import node_id, verified
from kith_protocol.leases import Ending, Gap, Keepers, Lease
from kith_protocol.manifest import Head

M = TypeVar("M", bound=wire.Message)

_GRACE_SECONDS = 0.35  # for the origin, once a keeper has answered
_KEEPER_PATIENCE_SECONDS = 1.5
_MOST_PATHS = 12  # so that the request fits a stranger's frame


def usable_keepers(network: Network, store: bytes) -> list[Peer]:
    """A store's keepers, without those that the user has refused or blocked."""
    if not network.config.use_keepers or not (keepers := network.book.keepers.of(store)):
        return []
    refused = network.book.keepers.refused()
    return [keeper for keeper in keepers if keeper.key not in refused and not keeper.blocked]


def keeper_notice(store: str, keepers: Sequence[str]) -> str:
    """What a reader is told before a keeper first sees a query."""
    return (
        f"While its origin is away, {store} is answered by {' or '.join(keepers)}, who will see what you ask of it. "
        f"To prevent that, run `kith keeper refuse {keepers[0]}`."
    )


def learn_keepers(network: Network, store: bytes, signed: bytes) -> None:
    if signed:
        if verified(signed, Keepers).store != store:
            raise InvalidError("it named the keepers of another store")
        network.book.keepers.learn(signed)


class Race:
    """Sends `locate` to a store's origin and keepers at once. If `hurried`, sleepers are soon given up."""

    def __init__(self, network: Network, origin: Peer, request: wire.Locate, seconds: float, hurried: bool) -> None:
        self._presence, self._origin = network.dialler.presence, origin
        self._calls: dict[Peer, Call[wire.Located]] = {}
        for peer in (origin, *usable_keepers(network, request.store)):
            patience = self._patience(peer, seconds) if hurried else None
            self._calls[peer] = network.dialler.call(peer, request, wire.Located, seconds, patience)

    def __iter__(self) -> Iterator[tuple[Peer, Call[wire.Located]]]:
        """Each call as it ends, except that a keeper's answer waits a moment for the origin's."""
        waiting = dict(self._calls)
        while waiting:
            wait([call.future for call in waiting.values()], return_when=FIRST_COMPLETED)
            peer = next(peer for peer, call in waiting.items() if call.future.done())
            if peer != self._origin and self._origin in waiting and self._origin_catches_up(waiting[peer]):
                peer = self._origin
            yield peer, waiting.pop(peer)

    def _patience(self, peer: Peer, seconds: float) -> float:
        """A keeper is the last resort, and is not waited for at all if the origin answers."""
        if peer == self._origin:
            return self._presence.patience(peer.key, seconds)
        return _GRACE_SECONDS if self._presence.of(peer.key).asleep else _KEEPER_PATIENCE_SECONDS

    def _origin_catches_up(self, keepers_call: Call[wire.Located]) -> bool:
        origin = self._calls[self._origin].future
        if keepers_call.future.exception() or self._presence.of(self._origin.key).asleep:
            return origin.done()
        wait([origin], timeout=max(keepers_call.ended_at + _GRACE_SECONDS - time.monotonic(), 0))
        if not origin.done():  # a command may be over before the call itself times out
            self._presence.note(self._origin.key, Sighting(missed_at=now_ms(), silent=True, waited_at=now_ms()))
        return origin.done()


class Route:
    """The one node that is asked about a store, and the checks on what it says."""

    def __init__(
        self, network: Network, remote: Remote, keeper: Peer | None = None, located: wire.Located | None = None
    ) -> None:
        self._network, self.remote, self.keeper, self.located = network, remote, keeper, located
        self.lease = verified(located.lease, Lease) if keeper and located else None
        self._seen = network.book.held.newest_seen(remote.id)

    @property
    def lost(self) -> tuple[Gap, ...]:
        """The heads that the origin has lost in restores."""
        return self.lease.lost if self.lease else self.located.lost if self.located else ()

    def call(self, message: wire.Message, kind: type[M], seconds: float, patience: float | None = None) -> Call[M]:
        self._seen = self._network.book.held.newest_seen(self.remote.id)
        return self._network.dialler.call(self.keeper or self.remote.origin, message, kind, seconds, patience)

    def accept_head(self, signed: bytes) -> Head:
        """Of the reply to the latest call."""
        head = self._network.book.held.accept_head(self.remote, signed, self._seen)
        if self.lease and head.seq < self.lease.head_seq:
            raise InvalidError("its keeper's copy is older than its lease says (a rollback)")
        return head

    def accept_grant(self, id: bytes) -> Access:
        """The grant under which this node was answered. From the origin, it also shows that better ones have ended."""
        if self.keeper:
            return next((access for access in self.remote.grants if access.id == id), self.remote.best)
        return self._network.book.held.accept_grant(self.remote, id)

    def lineage(self, access: Access | None = None) -> Lineage:
        if not self.keeper or not self.lease:
            return self.remote.lineage("live", access)
        keeper = Person(node_id(self.keeper.key), self.keeper.name)
        return structs.replace(self.remote.lineage("keeper", access), keeper=keeper, synced_at=self.lease.issued)

    def heed(self, error: PeerError) -> PeerError:
        """Act on the origin's refusal of a request, and return the error to report. A keeper's ends nothing."""
        if error.code != "refused" or self.located:
            return error
        if not self.remote.mirrored:
            self._network.mirrors.accept_refusal(self.remote)
        if not self.remote.live:
            return error
        # `locate` says which hop has ended. Or the origin has only lost the grant in a restore, and then the mirror
        # may be all that is left.
        try:
            Routing(self._network, self.remote, self._network.config.peer_timeout_seconds, always=True).route()
        except PeerError as second:
            return second if second.code == "forgotten" else error
        return error


class Routing:
    """A route in the making, so that several can be found at once.

    A store that has never had a keeper needs no `locate`, unless `always` asks for one.
    """

    def __init__(
        self, network: Network, remote: Remote, seconds: float, *, always: bool = False, hurried: bool = False
    ) -> None:
        self._network, self._remote = network, remote
        self._race: Race | None = None
        if always or usable_keepers(network, remote.id) or any(access.is_leased for access in remote.live):
            paths = tuple(access.links for access in (remote.live or remote.grants)[:_MOST_PATHS])
            self._race = Race(network, remote.origin, wire.Locate(remote.id, paths), seconds, hurried)

    @property
    def is_direct(self) -> bool:
        return self._race is None

    def route(self) -> Route:
        """Waits for it. Raises PeerError: the origin's, with what went wrong at each keeper."""
        if not self._race:
            return Route(self._network, self._remote)
        failures: dict[Peer, PeerError] = {}
        for peer, call in self._race:
            try:
                return self._accept(peer, call.reply())
            except InvalidError as error:
                failures[peer] = PeerError.invalid(error)
            except PeerError as error:
                if self._is_final(peer, error):
                    raise
                failures[peer] = error
        origins = failures.pop(self._remote.origin)
        raise origins.adding(f"its keeper {peer.name}: {_of_keeper(error)}" for peer, error in failures.items())

    def _accept(self, peer: Peer, located: wire.Located) -> Route:
        network, remote = self._network, self._remote
        learn_keepers(network, remote.id, located.keepers)
        if peer == remote.origin:
            self._take_endings(located.endings)
            return Route(network, network.book.held.with_id(remote.id) or remote, None, located)
        lease = verified(located.lease, Lease)
        if (lease.store, lease.keeper) != (remote.id, peer.key):
            raise InvalidError("its lease is not its own")
        if lease.ends <= now_ms() or peer.key not in (each.key for each in network.book.keepers.of(remote.id)):
            raise InvalidError("its lease has ended")
        self._take_endings(located.endings)
        route = Route(network, network.book.held.with_id(remote.id) or remote, peer, located)
        route.accept_head(located.head)
        return route

    def _is_final(self, peer: Peer, error: PeerError) -> bool:
        """Whether the origin has ended all of this node's access, in person or by its signature."""
        if error.code != "refused" or not error.failure:
            return False
        if peer == self._remote.origin:
            with contextlib.suppress(InvalidError):
                self._take_endings(error.failure.endings)
            self._network.mirrors.accept_refusal(self._remote)
            return True
        with contextlib.suppress(InvalidError):
            ended = self._take_endings(error.failure.endings)
            return bool(ended) and all(access in ended for access in self._remote.live)
        return False

    def _take_endings(self, endings: Sequence[bytes]) -> list[Access]:
        remote, signed = self._remote, [verified(each, Ending) for each in endings]
        ids = {each.ended for each in signed if each.origin == remote.origin.key}
        if ended := [access for access in remote.grants if ids.intersection(access.ids)]:
            # Which hop has ended is kept too, so that `grants` blames the right one.
            self._network.book.issued.end_ids(ids.intersection(id for each in ended for id in each.ids), remote.id)
            self._network.book.held.mark_refused(ended)
            self._network.mirrors.delete_lapsed(self._network.book.held.remotes())
        return ended


def _of_keeper(error: PeerError) -> str:
    return "it holds no lease under which to answer you" if error.code == "refused" else str(error)
