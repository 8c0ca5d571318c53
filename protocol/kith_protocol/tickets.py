"""A node's signed addresses, and the one-line ticket that carries invites to a friend."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.cid import digest
from kith_protocol.codec import Count, Digest, Key, Name, decode, encode, from_base64, to_base64
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.grants import Invite
from kith_protocol.keys import Statement, verified

TICKET_VERSION = 1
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


class Ticket(Struct, frozen=True, array_like=True):
    offers: Offers
    contacts: Annotated[tuple[bytes, ...], Meta(max_length=MOST_OFFERS)]  # signed, one for each origin


def write_ticket(ticket: Ticket) -> str:
    return "kith:" + to_base64(bytes([TICKET_VERSION]) + encode(ticket), url=True)


def read_ticket(text: str) -> Ticket:
    """Takes a ticket as it gets pasted: in quotes, or broken over lines."""
    if len(text) > _MOST_CHARACTERS or not (found := _TICKET.search(text)):
        raise InvalidError("it does not begin with kith:")
    data = from_base64("".join(found[1].split()), url=True)
    if data[:1] != bytes([TICKET_VERSION]):
        raise VersionError("it was made by another version of kith")
    ticket = decode(data[1:], Ticket)
    origins = {offer.verified().origin for offer in ticket.offers}
    if sorted(verified(contact, Contact).key for contact in ticket.contacts) != sorted(origins):
        raise InvalidError("it does not say where each origin is")
    return ticket
