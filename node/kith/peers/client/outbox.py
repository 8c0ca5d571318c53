"""Messages that must reach an origin some time: joins and withdrawals. Each is written down before it is sent."""

from collections.abc import Collection, Sequence

from kith.access.book import held, people
from kith.peers.network import Network, PeerError
from kith_protocol import messages as wire
from kith_protocol.codec import decode, encode
from kith_protocol.errors import InvalidError
from kith_protocol.grants import SharePath, verified_path
from kith_protocol.tickets import MOST_OFFERS

Errand = wire.Redeem | wire.Withdraw
Outcome = PeerError | None


def read_errand(data: bytes) -> Errand:
    return decode(data, Errand)  # type: ignore[arg-type]


def is_final(outcome: Outcome) -> bool:
    return outcome is None or outcome.state == "refused"


def run_errands(network: Network, seconds: float, only: Collection[bytes] | None = None) -> dict[bytes, Outcome]:
    """Try those that wait, all at once, and say how each went. One whose origin gives no answer stays."""
    with network.book.transaction() as db:
        known = people.everyone(db)
        waiting = [
            (known[origin], data, read_errand(data))
            for origin, data in held.errands(db)
            if origin in known and not known[origin].blocked and (only is None or data in only)
        ]
    calls = [
        network.call(peer, errand, wire.Redeemed if isinstance(errand, wire.Redeem) else wire.Done, seconds)
        for peer, _, errand in waiting
    ]
    outcomes: dict[bytes, Outcome] = {}
    for (peer, data, errand), call in zip(waiting, calls, strict=True):
        try:
            reply, outcomes[data] = call.reply(), None
            if isinstance(errand, wire.Redeem) and isinstance(reply, wire.Redeemed):
                _keep_grants(network, errand, reply.share_paths)
        except InvalidError as error:
            outcomes[data] = PeerError("invalid", f"its answer was not accepted, since {error}")
        except PeerError as error:
            outcomes[data] = error
        if is_final(outcomes[data]):
            with network.book.transaction(write=True) as db:
                held.drop_errand(db, peer.key, data)
    return outcomes


def _keep_grants(network: Network, errand: wire.Redeem, paths: Sequence[SharePath]) -> None:
    with network.book.transaction(write=True) as db:
        for offer, links in zip(errand.offers, paths, strict=False):
            if hops := verified_path(links):
                if links[-1].invite != offer.invite or hops[-1].grant.holder != network.identity.key:
                    raise InvalidError("it granted something other than what was offered")
                if held.owner_of(db, hops[0].invite.store) not in (None, hops[0].invite.origin):
                    raise InvalidError("it claims another node's store")
                for hop in hops:
                    if hop.invite.issuer != network.identity.key:
                        people.meet(db, hop.invite.issuer, hop.invite.issuer_name)
                held.hold(db, links)


def withdraw(network: Network, origin: bytes, invites: Sequence[bytes]) -> list[bytes]:
    """Write down a withdrawal of these signed invites, and return its errands."""
    batches = (invites[at : at + MOST_OFFERS] for at in range(0, len(invites), MOST_OFFERS))
    errands = [encode(wire.Withdraw(tuple(batch))) for batch in batches]
    with network.book.transaction(write=True) as db:
        for errand in errands:
            held.add_errand(db, origin, errand, None)
    return errands
