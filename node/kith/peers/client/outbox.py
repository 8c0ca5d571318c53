"""Delivers the errands that wait in the trust book: joins and withdrawals."""

from collections.abc import Collection, Sequence

from kith.access.book.outbox import Errand
from kith.access.share_paths import access_of
from kith.peers.calls import Call, PeerError
from kith.peers.network import Network
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.grants import SharePath

Outcome = PeerError | None  # none if the peer did as it was asked


def is_final(outcome: Outcome) -> bool:
    return outcome is None or outcome.state == "refused"


def run_errands(
    network: Network, seconds: float, only: Collection[Errand] | None = None, *, hurried: bool = False
) -> dict[Errand, Outcome]:
    """Try those that wait, all at once, and say how each went. One whose peer gives no answer stays.

    If `hurried`, as a search is, a peer that seems to be asleep is soon given up.
    """
    outbox = network.book.outbox
    calls: dict[Errand, Call[wire.Redeemed] | Call[wire.Done]] = {}
    for errand in outbox.waiting() if only is None else only:
        peer = outbox.recipient(errand)
        patience = network.dialler.presence.patience(peer.key, seconds) if hurried else None
        if not isinstance(errand.message, wire.Redeem):
            # Sent to a blocked origin too: otherwise whoever was to be cut off would go on reading.
            calls[errand] = network.dialler.call(peer, errand.message, wire.Done, seconds, patience)
        elif not peer.blocked:
            calls[errand] = network.dialler.call(peer, errand.message, wire.Redeemed, seconds, patience)
    return {errand: _finish(network, errand, call) for errand, call in calls.items()}


def deliver(network: Network, errands: Collection[Errand]) -> bool:
    """Try these errands now, and say whether all of them have arrived."""
    run_errands(network, network.config.peer_timeout_seconds, errands)
    return set(errands).isdisjoint(network.book.outbox.waiting())


def _finish(network: Network, errand: Errand, call: Call[wire.Redeemed] | Call[wire.Done]) -> Outcome:
    outcome: Outcome = None
    try:
        reply = call.reply()
        if isinstance(errand.message, wire.Redeem) and isinstance(reply, wire.Redeemed):
            with network.book.writing():
                if errand in network.book.outbox.waiting():  # or the user has given it up meanwhile
                    _keep_grants(network, errand.message, reply.share_paths)
    except InvalidError as error:
        outcome = PeerError.invalid(error)
    except PeerError as error:
        outcome = error
    if is_final(outcome):
        network.book.outbox.drop(errand)
    return outcome


def _keep_grants(network: Network, asked: wire.Redeem, paths: Sequence[SharePath]) -> None:
    for offer, links in zip(asked.offers, paths, strict=False):
        if not links:
            continue
        access = access_of(links)
        if links[-1].invite != offer.invite or access.holder != network.identity.key:
            raise InvalidError("it granted something other than what was offered")
        for hop in access.hops:
            if hop.invite.issuer != network.identity.key:
                network.book.people.meet(hop.invite.issuer, hop.invite.issuer_name)
        network.book.held.hold(access)
