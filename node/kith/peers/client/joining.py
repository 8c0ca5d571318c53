"""Redeems a ticket with each origin that it names."""

from typing import Literal

from msgspec import Struct, structs

from kith.access.book import held, people
from kith.access.book.names import tidied
from kith.errors import BadInputError, RefusedError
from kith.peers.client.outbox import is_final, run_errands
from kith.peers.network import Network
from kith.search.results import Person
from kith.support.times import now_ms
from kith_protocol.codec import encode
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.keys import node_id, verified
from kith_protocol.messages import Redeem
from kith_protocol.tickets import Contact, Ticket, read_ticket


class JoinedStore(Struct, frozen=True):
    store: str
    state: Literal["joined", "pending", "refused"]  # pending: its origin will be tried again
    origin: Person
    via: tuple[Person, ...] = ()
    detail: str = ""


class Joined(Struct, frozen=True):
    stores: list[JoinedStore]


def join(network: Network, text: str, name: str) -> Joined:
    ticket, errands, own = _read(network, text), {}, network.contact()
    with network.book.transaction(write=True) as db:
        contacts = [
            contact for signed in ticket.contacts if (contact := verified(signed, Contact)).key != network.identity.key
        ]
        issuer = ticket.offers[0].verified()
        # With one origin, the name is for it, since its stores will go by that name.
        named = contacts[0].key if len(contacts) == 1 else issuer.issuer
        if name:
            people.save(db, structs.replace(people.with_key(db, named) or people.Peer(named, name), name=name))
        if issuer.issuer != network.identity.key:
            people.meet(db, issuer.issuer, issuer.issuer_name)
        for contact in contacts:
            if people.meet(db, contact.key, contact.name).blocked:
                raise RefusedError("The ticket is for a store of a peer that you have blocked. Unblock it first.")
            offers = tuple(offer for offer in ticket.offers if offer.verified().origin == contact.key)
            errands[contact.key] = encode(Redeem(offers, own))
            held.add_errand(db, contact.key, errands[contact.key], max(offer.verified().lapses for offer in offers))
        for signed in ticket.contacts:
            people.learn_contact(db, signed)
        known = people.everyone(db)
    outcomes = run_errands(network, 2 * network.config.peer_timeout_seconds, errands.values())
    granted = {access.links[-1].invite: (remote, access) for remote in network.remotes() for access in remote.live}
    stores = []
    for offer in ticket.offers:
        if (invite := offer.verified()).origin not in errands:
            continue
        outcome, origin = (
            outcomes.get(errands[invite.origin]),
            Person(node_id(invite.origin), known[invite.origin].name),
        )
        store = f"{origin.name}/{tidied(invite.store_name, 64)}"
        if outcome is None and offer.invite in granted:
            remote, access = granted[offer.invite]
            stores.append(JoinedStore(remote.name, "joined", origin, remote.lineage("live", access).via))
        elif is_final(outcome):
            stores.append(JoinedStore(store, "refused", origin, detail="it has been used, revoked or has expired"))
        elif outcome and outcome.state == "invalid":
            raise outcome.about(origin.name)
        else:
            stores.append(JoinedStore(store, "pending", origin, detail=str(outcome)))
    if all(each.state == "refused" for each in stores):
        raise RefusedError("The ticket was refused: it has been used, revoked or has expired. Ask for a new one.")
    return Joined(stores)


def _read(network: Network, text: str) -> Ticket:
    try:
        ticket = read_ticket(text)
    except VersionError as error:
        raise BadInputError(f"That ticket cannot be read: {error}. Both of you should upgrade kith.") from error
    except InvalidError as error:
        raise BadInputError(f"That is not a whole ticket: {error}. Copy it again, from kith: to its end.") from error
    invites = [offer.verified() for offer in ticket.offers]
    if all(invite.origin == network.identity.key for invite in invites):
        raise BadInputError("That ticket is for your own store. Give it to your friend, who joins with it.")
    if all(invite.lapses <= now_ms() for invite in invites):
        raise RefusedError("The ticket has lapsed: each is good for 7 days. Ask for a new one.")
    if all(invite.holder not in (None, network.identity.key) for invite in invites):
        raise RefusedError(
            "The ticket is bound to another node's key. Ask for one made for the key that `kith id` shows."
        )
    return ticket
