"""Answers the origins whose stores this node keeps."""

import threading

from msgspec import structs

from kith.access import keeping
from kith.access.book.kept import Kept
from kith.ingest.indexing import tend_keywords
from kith.ingest.pipeline.embedding import tend_vectors
from kith.peers.keepers.copies import card_of
from kith.peers.mirror.receiving import Delivery, NoRoomError, Receiver
from kith.peers.network import Network
from kith.peers.originals import shelf
from kith_protocol import messages as wire
from kith_protocol.codec import decode
from kith_protocol.errors import InvalidError
from kith_protocol.keys import verified
from kith_protocol.leases import Lease, is_lost
from kith_protocol.tickets import MOST_OFFERS

_MOST_ROSTER_BYTES = 16 << 20
_MOST_PARTIAL_ROSTERS = 8  # of one origin; the oldest gives way
_REFUSED = wire.Failure("refused")


class Landlord:
    def __init__(self, network: Network, receiver: Receiver) -> None:
        self._network, self._book, self._copies, self._receiver = network, network.book, network.kept, receiver
        # Rosters that are arriving in parts, by origin and digest.
        self._partial: dict[tuple[bytes, bytes], bytes] = {}
        self._gathering = threading.Lock()

    def renew(self, origin: bytes, request: wire.Renew) -> wire.Renewed:
        lease = keeping.checked_lease(self._book, self._network.identity.key, origin, request)
        old, roster = self._book.kept.find(lease.store), None
        if not old or old.roster != request.roster:
            data = self._gather(origin, request)
            if not request.part or len(data) < request.part.size:
                return wire.Renewed(roster_from=len(data))
            # Not less the copies, which could then keep a revocation out.
            rolls = sum(self._book.kept.roll(each.store).size() for each in self._book.kept.all(origin))
            if max(len(data), rolls) > self._room(origin):
                raise NoRoomError
            roster = decode(data, wire.Roster)
        copy = self._copies.find(old) if old else None
        keeping.take_lease(self._book, request, roster, copy.state().seq if copy else 0)
        kept = self._book.kept.find(lease.store)
        return self._report(kept) if kept else wire.Renewed(roster_from=0)

    def push(self, kept: Kept, request: wire.Push, size: int) -> wire.Wanted | wire.Failure:
        copy = self._copies.find(kept)
        if kept.evicted:
            return _REFUSED
        if copy and is_lost(copy.state().seq, verified(kept.lease, Lease).lost):
            return wire.Failure("unavailable")  # its origin must take its notes back first
        room = self._copies.room_for(kept.store, kept.origin)
        return self._receiver.take(request, size, Delivery(self._copies.target(kept), room, lambda: self._tend(kept)))

    def release(self, origin: bytes, store: bytes) -> wire.Done:
        if (kept := self._book.kept.find(store)) and kept.origin == origin and not kept.evicted:
            self._book.kept.remove(store)
            self._copies.delete_unkept()
        return wire.Done()

    def poll(self, origin: bytes) -> wire.Polled:
        stores = []
        for kept in self._book.kept.all(origin):
            lacks_copy = not self._copies.path_of(kept.store).exists()
            news = lacks_copy or bool(self._book.kept.roll(kept.store).unreported(1))
            stores.append(wire.KeptStore(verified(kept.lease, Lease).nonce, kept.name, bool(news)))
        return wire.Polled(tuple(stores))

    def _room(self, origin: bytes) -> int:
        tenant = self._book.kept.tenant(origin)
        return tenant.room if tenant else 0

    def _gather(self, origin: bytes, request: wire.Renew) -> bytes:
        """What has come so far of the roster that a request names."""
        with self._gathering:
            data, part = self._partial.pop((origin, request.roster), b""), request.part
            if part and part.offset in (0, len(data)):
                data = data[: part.offset] + part.data
                if not len(data) <= part.size <= _MOST_ROSTER_BYTES:
                    raise InvalidError("the roster is too large")
            if data and (not part or len(data) < part.size):
                self._partial[origin, request.roster] = data
            for oldest in [key for key in self._partial if key[0] == origin][:-_MOST_PARTIAL_ROSTERS]:
                del self._partial[oldest]
            return data

    def _report(self, kept: Kept) -> wire.Renewed:
        unreported = self._book.kept.roll(kept.store).unreported(MOST_OFFERS)
        report = wire.Renewed(
            roster_from=None,
            lease=kept.lease,
            size=self._copies.size(kept) + self._copies.originals_size(kept.store),
            limit=self._room(kept.origin),
            contact=self._network.contact(),
            share_paths=tuple(access.links for access in unreported.grants),
            endings=tuple(unreported.endings),
            withdrawals=tuple(unreported.withdrawals),
        )
        if not (copy := self._copies.find(kept)):
            return report
        state, card = copy.state(), card_of(kept)
        embedded = state.embedded if card and card.fingerprint == state.fingerprint else 0
        return structs.replace(report, head=state.head, embedded=embedded)

    def _tend(self, kept: Kept) -> None:
        self._copies.delete_unkept()  # it may have been removed while the push was applied
        if copy := self._copies.find(kept):
            tend_keywords(copy)
            tend_vectors(copy)
        for each in self._book.kept.all(kept.origin):
            if self._copies.originals_of(each.store).exists():
                shelf.tidy(self._network, each)
