"""Delivers the errands that wait in the trust book: joins, withdrawals, and the ends of leases."""

from collections.abc import Callable, Collection

from kith.access.book.outbox import Errand
from kith.access.book.people import Peer
from kith.access.share_paths import access_of
from kith.peers.calls import PeerError
from kith.peers.client.routing import Race, learn_keepers, usable_keepers
from kith.peers.network import Network
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Invite
from kith_protocol.keys import verified
from kith_protocol.leases import Ending, Keepers, Withdrawal

Outcome = PeerError | None  # none if the peer did as it was asked
Finish = Callable[[], bool]  # waits for an errand's reply, and says whether the errand is done; raises PeerError


def is_final(outcome: Outcome) -> bool:
    return outcome is None or outcome.state == "refused"


class Delivery:
    """Errands on their way, all at once. If `hurried`, as a search is, a sleeping peer is soon given up."""

    def __init__(
        self, network: Network, seconds: float, only: Collection[Errand] | None = None, *, hurried: bool = False
    ) -> None:
        self._network, self._seconds, self._hurried = network, seconds, hurried
        errands = network.book.outbox.waiting() if only is None else only
        self._started = {errand: finish for errand in errands if (finish := self._start(errand))}

    def outcomes(self) -> dict[Errand, Outcome]:
        """Waits for each. One whose peer gives no answer stays in the outbox."""
        outcomes: dict[Errand, Outcome] = {}
        for errand, finish in self._started.items():
            try:
                done, outcomes[errand] = finish(), None
            except InvalidError as error:
                done, outcomes[errand] = False, PeerError.invalid(error)
            except PeerError as error:
                done, outcomes[errand] = is_final(error), error
            if done:
                self._network.book.outbox.drop(errand)
        return outcomes

    def _start(self, errand: Errand) -> Finish | None:
        """All but a join go to a blocked peer too: otherwise whoever was to be cut off would go on reading."""
        network, message = self._network, errand.message
        peer = network.book.outbox.recipient(errand)
        if isinstance(message, wire.Redeem):
            return None if peer.blocked else self._start_join(errand, peer, message)
        if isinstance(message, wire.Withdraw) and verified(message.invites[0], Invite).origin != peer.key:
            return self._start_forwarding(peer, message)
        call = network.dialler.call(peer, message, wire.Done, self._seconds, self._patience(peer))

        def finish() -> bool:
            """A withdrawal is not done while a keeper has not heard, unless this node is telling that one itself."""
            unheard = call.reply().optional_field("unheard", tuple[bytes, ...]) or ()
            return set(unheard) <= {each.to for each in network.book.outbox.waiting() if each.message == message}

        return finish

    def _start_join(self, errand: Errand, origin: Peer, message: wire.Redeem) -> Finish:
        network, store = self._network, message.offers[0].verified().store
        if len(message.offers) > 1 or not usable_keepers(network, store):
            call = network.dialler.call(origin, message, wire.Redeemed, self._seconds, self._patience(origin))
            return lambda: _keep_grants(network, errand, message, call.reply())
        race = Race(network, origin, wire.Locate(store, ()), self._seconds, self._hurried)
        return lambda: _keep_grants(network, errand, message, self._redeem_at_first(race, origin, message))

    def _redeem_at_first(self, race: Race, origin: Peer, message: wire.Redeem) -> wire.Redeemed:
        """Show a ticket to one node at a time, so that it is not spent in two places."""
        failures = {}
        for peer, sign_of_life in race:
            try:
                if sign_of_life.future.exception():
                    sign_of_life.reply()
                return self._network.dialler.call(peer, message, wire.Redeemed, self._seconds).reply()
            except PeerError as error:
                if is_final(error):
                    raise
                failures[peer] = error
        raise failures[origin]

    def _start_forwarding(self, keeper: Peer, message: wire.Withdraw) -> Finish:
        """A keeper is asked again until the origin has heard, from it or directly: it may never be dialled."""
        identity, outbox = self._network.identity, self._network.book.outbox
        invites = [verified(each, Invite) for each in message.invites]
        forward = wire.Forward(tuple(identity.sign(Withdrawal(identity.key, each)) for each in message.invites))
        call = self._network.dialler.call(keeper, forward, wire.Forwarded, self._seconds, self._patience(keeper))
        to_origin = Errand(invites[0].origin, message)

        def finish() -> bool:
            endings = {verified(each, Ending) for each in call.reply().endings}
            if all(Ending(invite.origin, invite.id) in endings for invite in invites):
                outbox.drop(to_origin)
            return to_origin not in outbox.waiting()

        return finish

    def _patience(self, peer: Peer) -> float | None:
        return self._network.dialler.presence.patience(peer.key, self._seconds) if self._hurried else None


def run_errands(
    network: Network, seconds: float, only: Collection[Errand] | None = None, *, hurried: bool = False
) -> dict[Errand, Outcome]:
    """Try those that wait, and say how each went."""
    return Delivery(network, seconds, only, hurried=hurried).outcomes()


def deliver(network: Network, errands: Collection[Errand]) -> bool:
    """Try these errands now, and say whether all of them have arrived."""
    run_errands(network, network.config.peer_timeout_seconds, errands)
    return set(errands).isdisjoint(network.book.outbox.waiting())


def _keep_grants(network: Network, errand: Errand, asked: wire.Redeem, reply: wire.Redeemed) -> bool:
    book = network.book
    with book.writing():
        if errand not in book.outbox.waiting():  # the user has given it up meanwhile, or another process was quicker
            return True
        lists = {verified(each, Keepers).store: each for each in reply.keepers}
        for offer, links in zip(asked.offers, reply.share_paths, strict=False):
            if not links:
                continue
            access = access_of(links)
            if links[-1].invite != offer.invite or access.holder != network.identity.key:
                raise InvalidError("it granted something other than what was offered")
            for hop in access.hops:
                if hop.invite.issuer != network.identity.key:
                    book.people.meet(hop.invite.issuer, hop.invite.issuer_name)
            book.held.hold(access)
            store = access.first_invite.store
            learn_keepers(network, store, lists.get(store, b""))
    return True
