"""Redeems a ticket with each origin that it names."""

from typing import Literal

from msgspec import Struct, structs

from kith.access.book.outbox import Errand
from kith.access.book.people import Peer
from kith.access.names import tidied
from kith.errors import BadInputError, RefusedError
from kith.peers.client.greeting import greet
from kith.peers.client.outbox import Outcome, is_final, run_errands
from kith.peers.client.routing import keeper_notice, learn_keepers, usable_keepers
from kith.peers.network import Network
from kith.search.results import Person
from kith.support.times import now_ms
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.keys import node_id, verified
from kith_protocol.leases import Keepers
from kith_protocol.messages import Redeem
from kith_protocol.tickets import Offer, Ticket, is_keeper_ticket, read_ticket


class JoinedStore(Struct, frozen=True):
    store: str
    state: Literal["joined", "pending", "refused"]  # pending: its origin will be tried again
    origin: Person
    via: tuple[Person, ...] = ()
    detail: str = ""
    keepers: tuple[Person, ...] = ()  # they will see what this node asks while the origin is away


class Joined(Struct, frozen=True):
    stores: list[JoinedStore]
    notices: list[str] = []


def join(network: Network, text: str, name: str) -> Joined:
    """`name` is the user's for the ticket's origin, or for its sender if there are several origins."""
    ticket = usable_ticket(network.identity.key, text)
    with network.book.writing():
        errands = _write_down(network, ticket, name)
    outcomes = run_errands(network, 2 * network.config.peer_timeout_seconds, set(errands.values()))
    stores = [_report(network, offer, outcomes[errands[offer]]) for offer in ticket.offers if offer in errands]
    if all(each.state == "refused" for each in stores):
        raise RefusedError("The ticket was refused: it has been used, revoked or has expired. Ask for a new one.")
    _greet_origins(network, ticket)
    return Joined(stores, _keeper_notices(stores))


def _keeper_notices(stores: list[JoinedStore]) -> list[str]:
    by_keepers: dict[tuple[Person, ...], list[str]] = {}
    for each in stores:
        if each.keepers:
            by_keepers.setdefault(each.keepers, []).append(each.store)
    return [keeper_notice(" or ".join(names), [each.name for each in keepers]) for keepers, names in by_keepers.items()]


def _greet_origins(network: Network, ticket: Ticket) -> None:
    """Those that have just answered, for the signed contact that a ticket has no room for."""
    origins = filter(None, (network.book.people.with_key(each.key) for each in ticket.origins))
    awake = [peer for peer in origins if network.dialler.presence.of(peer.key).reachable]
    greet(network, awake, network.config.peer_timeout_seconds)


def _write_down(network: Network, ticket: Ticket, name: str) -> dict[Offer, Errand]:
    """Meet the people on a ticket, and make its errands. A keeper must be shown only the offer for its own store."""
    people, own_key = network.book.people, network.identity.key
    origins = [each for each in ticket.origins if each.key != own_key]
    first = ticket.offers[0].verified()
    if name:
        named = origins[0].key if len(origins) == 1 else first.issuer
        people.save(structs.replace(people.with_key(named) or Peer(named, name), name=name))
    if first.issuer != own_key:
        people.meet(first.issuer, first.issuer_name)
    errands: dict[Offer, Errand] = {}
    lists = {verified(signed, Keepers).store: signed for signed in ticket.keepers}
    for hint in origins:
        people.meet(hint.key, hint.name)
        origin = people.take_hint(hint.key, hint.addresses)
        if origin.blocked:
            raise RefusedError("The ticket is for a store of a peer that you have blocked. Unblock it first.")
        batches: dict[bytes | None, list[Offer]] = {}
        for offer in ticket.offers:
            if (invite := offer.verified()).origin == origin.key:
                learn_keepers(network, invite.store, lists.get(invite.store, b""))
                batches.setdefault(invite.store if network.book.keepers.of(invite.store) else None, []).append(offer)
        for offers in batches.values():
            lapses = max(offer.verified().lapses for offer in offers)
            errand = network.book.outbox.add(origin, Redeem(tuple(offers), network.contact()), lapses)
            errands |= dict.fromkeys(offers, errand)
    return errands


def _report(network: Network, offer: Offer, outcome: Outcome) -> JoinedStore:
    invite = offer.verified()
    origin = Person(node_id(invite.origin), network.book.people.name_of(invite.origin))
    usable = usable_keepers(network, invite.store)
    network.book.keepers.tell_of(invite.store, usable)
    keepers = tuple(Person(node_id(each.key), each.name) for each in usable)
    if outcome is None and (remote := network.book.held.with_id(invite.store)):
        for access in remote.live:
            if access.links[-1].invite == offer.invite:
                return JoinedStore(remote.name, "joined", origin, remote.lineage("live", access).via, keepers=keepers)
    store = f"{origin.name}/{tidied(invite.store_name, 64)}"
    if is_final(outcome):
        return JoinedStore(store, "refused", origin, detail="it has been used, revoked or has expired")
    if outcome and outcome.state == "invalid":
        raise outcome.about(origin.name)
    return JoinedStore(store, "pending", origin, detail=str(outcome), keepers=keepers)


def usable_ticket(own_key: bytes, text: str) -> Ticket:
    """Refuses, with the reason, a ticket that its origin would only refuse."""
    try:
        if is_keeper_ticket(text):
            raise BadInputError("That is a keeper's ticket. To have a store kept there, run `kith keeper add`.")
        ticket = read_ticket(text)
    except VersionError as error:
        raise BadInputError(f"That ticket cannot be read: {error}. Both of you should upgrade kith.") from error
    except InvalidError as error:
        raise BadInputError(f"That is not a whole ticket: {error}. Copy it again, from kith: to its end.") from error
    invites = [offer.verified() for offer in ticket.offers]
    if all(invite.origin == own_key for invite in invites):
        raise BadInputError("That ticket is for your own store. Give it to your friend, who joins with it.")
    if all(invite.lapses <= now_ms() for invite in invites):
        raise RefusedError("The ticket has lapsed: each is good for 7 days. Ask for a new one.")
    if all(invite.holder not in (None, own_key) for invite in invites):
        raise RefusedError(
            "The ticket is bound to another node's key. Ask for one made for the key that `kith id` shows."
        )
    return ticket
