"""A node's signed addresses, and the one-line ticket that carries invites to a friend."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.cid import digest
from kith_protocol.codec import Count, Digest, Key, Name, decode, encode, from_base64, to_base64
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.grants import Invite
from kith_protocol.keys import Statement, verified
from kith_protocol.leases import Keepers

TICKET_VERSION = 1
KEPT_TICKET_VERSION = 2  # for a ticket that names keepers
KEEPER_TICKET_VERSION = 128
MOST_ADDRESSES = 16
MOST_OFFERS = 64
_MOST_CHARACTERS = 200_000
_TICKET = re.compile(r"kith:([A-Za-z0-9_\s-]+)", re.IGNORECASE)


class Contact(Statement, frozen=True):
    """Where a node can be dialled. The one with the highest `seq` counts."""

    context = b"kith/1 contact"

    key: Key
    name: Name
    seq: Count
    addresses: Annotated[tuple[Annotated[str, Meta(max_length=400)], ...], Meta(max_length=MOST_ADDRESSES)]

    @property
    def signer(self) -> bytes:
        return self.key


class Offer(Struct, frozen=True, array_like=True):
    invite: bytes  # signed
    secret: Digest  # opens the invite's lock

    def verified(self) -> Invite:
        invite = verified(self.invite, Invite)
        if digest(self.secret) != invite.lock:
            raise InvalidError("its secret does not belong to its invite")
        return invite


Offers = Annotated[tuple[Offer, ...], Meta(min_length=1, max_length=MOST_OFFERS)]


Signed = Annotated[tuple[bytes, ...], Meta(max_length=MOST_OFFERS)]


class Ticket(Struct, frozen=True, array_like=True):
    offers: Offers
    contacts: Signed  # one for each origin
    keepers: Signed = ()  # one list for each store that has keepers


class KeeperTicket(Struct, frozen=True, array_like=True):
    """A keeper's invitation to an origin."""

    contact: bytes  # signed
    secret: Digest
    limit: Count  # in bytes


def write_ticket(ticket: Ticket) -> str:
    if ticket.keepers:
        return _as_text(KEPT_TICKET_VERSION, ticket)
    return _as_text(TICKET_VERSION, (ticket.offers, ticket.contacts))


def write_keeper_ticket(ticket: KeeperTicket) -> str:
    return _as_text(KEEPER_TICKET_VERSION, ticket)


def is_keeper_ticket(text: str) -> bool:
    return _from_text(text)[:1] == bytes([KEEPER_TICKET_VERSION])


def read_keeper_ticket(text: str) -> KeeperTicket:
    if not is_keeper_ticket(text):
        raise InvalidError("it is not a keeper's")
    ticket = decode(_from_text(text)[1:], KeeperTicket)
    verified(ticket.contact, Contact)
    return ticket


def _as_text(version: int, value: object) -> str:
    return "kith:" + to_base64(bytes([version]) + encode(value), url=True)


def _from_text(text: str) -> bytes:
    """Takes a ticket as it gets pasted: in quotes, or broken over lines."""
    if len(text) > _MOST_CHARACTERS or not (found := _TICKET.search(text)):
        raise InvalidError("it does not begin with kith:")
    return from_base64("".join(found[1].split()), url=True)


def read_ticket(text: str) -> Ticket:
    data = _from_text(text)
    if data[:1] == bytes([TICKET_VERSION]):
        ticket = Ticket(*decode(data[1:], tuple[Offers, Signed]))
    elif data[:1] == bytes([KEPT_TICKET_VERSION]):
        ticket = decode(data[1:], Ticket)
    else:
        raise VersionError("it was made by another version of kith")
    stores = {offer.verified().store for offer in ticket.offers}
    if any(verified(each, Keepers).store not in stores for each in ticket.keepers):
        raise InvalidError("it names keepers of a store that it does not offer")
    origins = {offer.verified().origin for offer in ticket.offers}
    if sorted(verified(contact, Contact).key for contact in ticket.contacts) != sorted(origins):
        raise InvalidError("it does not say where each origin is")
    return ticket
