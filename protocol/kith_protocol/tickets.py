"""A node's signed addresses, and the one-line ticket that carries invites to a friend."""

import base64
import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.cid import digest
from kith_protocol.codec import Count, Digest, Key, Name, decode, encode, leading_value, to_base64
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.grants import Invite
from kith_protocol.keys import Statement, verified
from kith_protocol.leases import Keepers
from kith_protocol.packing import (
    PackedNode,
    PackedOffer,
    Secret,
    pack_node,
    pack_offer,
    unpack_invite,
)

LONG_TICKET_VERSION = 1  # kith 0.1 made these
TICKET_VERSION = 2
KEEPER_TICKET_VERSION = 128
MOST_ADDRESSES = 16
MOST_OFFERS = 64
_MOST_CHARACTERS = 200_000
_MOST_TRIES = 8
_CHECK_BYTES = 2
_START = re.compile("kith:", re.IGNORECASE)
_BASE64 = re.compile(r"[A-Za-z0-9_-]*")
# What mail and chats add inside a long line: breaks, quoting marks, soft hyphens, and backslashes before underscores.
_ADDED = re.compile(r"(?:&gt;|[\s>|=\\\u00ad\u200b-\u200d\u2060\ufeff])+")
_DASHES = str.maketrans({"\u2014": "--", "\u2013": "-", "\u2010": "-", "\u2011": "-"})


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
    secret: Secret  # opens the invite's lock

    def verified(self) -> Invite:
        invite = verified(self.invite, Invite)
        if digest(self.secret) != invite.lock:
            raise InvalidError("its secret does not belong to its invite")
        return invite


Offers = Annotated[tuple[Offer, ...], Meta(min_length=1, max_length=MOST_OFFERS)]


Signed = Annotated[tuple[bytes, ...], Meta(max_length=MOST_OFFERS)]


class Origin(Struct, frozen=True):
    """Where a ticket says that an origin is. Only a hint: dialling proves the key, and brings a signed contact."""

    key: bytes
    name: str
    addresses: tuple[str, ...]


class Ticket(Struct, frozen=True):
    offers: tuple[Offer, ...]
    origins: tuple[Origin, ...]
    keepers: tuple[bytes, ...] = ()  # one signed list for each store that has keepers


class _Packed(Struct, frozen=True, array_like=True):
    nodes: Annotated[tuple[PackedNode, ...], Meta(max_length=MOST_OFFERS + 1)]
    offers: Annotated[tuple[PackedOffer, ...], Meta(min_length=1, max_length=MOST_OFFERS)]
    keepers: Signed


class KeeperTicket(Struct, frozen=True, array_like=True):
    """A keeper's invitation to an origin."""

    contact: bytes  # signed
    secret: Digest
    limit: Count  # in bytes


def write_ticket(ticket: Ticket) -> str:
    nodes = {each.key: pack_node(each.key, each.name, each.addresses) for each in ticket.origins}
    for invite in (offer.verified() for offer in ticket.offers):
        addresses = nodes[invite.issuer].addresses if invite.issuer in nodes else ()
        nodes[invite.issuer] = pack_node(invite.issuer, invite.issuer_name, addresses)
    offers = tuple(pack_offer(offer.invite, offer.secret, list(nodes)) for offer in ticket.offers)
    return _as_text(TICKET_VERSION, _Packed(tuple(nodes.values()), offers, ticket.keepers))


def read_ticket(text: str) -> Ticket:
    """Takes a ticket as it gets pasted: amid other text, in quotes, or broken over lines."""
    version, data = _from_text(text)
    if version == KEEPER_TICKET_VERSION:
        raise InvalidError("it is a keeper's")
    ticket = _read_long(data) if version == LONG_TICKET_VERSION else _unpacked(decode(data, _Packed))
    invites = [offer.verified() for offer in ticket.offers]
    if any(verified(each, Keepers).store not in {invite.store for invite in invites} for each in ticket.keepers):
        raise InvalidError("it names keepers of a store that it does not offer")
    if sorted(each.key for each in ticket.origins) != sorted({invite.origin for invite in invites}):
        raise InvalidError("it does not say where each origin is")
    return ticket


def write_keeper_ticket(ticket: KeeperTicket) -> str:
    return _as_text(KEEPER_TICKET_VERSION, ticket)


def is_keeper_ticket(text: str) -> bool:
    return _from_text(text)[0] == KEEPER_TICKET_VERSION


def read_keeper_ticket(text: str) -> KeeperTicket:
    version, data = _from_text(text)
    if version != KEEPER_TICKET_VERSION:
        raise InvalidError("it is not a keeper's")
    ticket = decode(data, KeeperTicket)
    verified(ticket.contact, Contact)
    return ticket


def _read_long(data: bytes) -> Ticket:
    offers, signed = decode(data, tuple[Offers, Signed])
    contacts = (verified(each, Contact) for each in signed)
    return Ticket(offers, tuple(Origin(each.key, each.name, each.addresses) for each in contacts))


def _unpacked(packed: _Packed) -> Ticket:
    offers = tuple(Offer(unpack_invite(each, packed.nodes), each.secret) for each in packed.offers)
    nodes = (packed.nodes[place] for place in dict.fromkeys(each.origin for each in packed.offers))
    origins = tuple(Origin(each.key, each.name, each.addresses) for each in nodes)
    return Ticket(offers, origins, packed.keepers)


def _as_text(version: int, value: object) -> str:
    data = bytes([version]) + encode(value)
    return "kith:" + to_base64(data + digest(data)[:_CHECK_BYTES], url=True)


def _from_text(text: str) -> tuple[int, bytes]:
    """The version and the encoded value of the one ticket in a text."""
    found, faults = set(), [InvalidError("it does not begin with kith:")]
    for data in _candidates(text) if len(text) <= _MOST_CHARACTERS else ():
        try:
            found.add((data[0], _checked(data)))
        except InvalidError as error:
            faults.append(error)
    if len(found) > 1:
        raise InvalidError("it holds several tickets")
    if not found:
        raise faults[-1]
    return found.pop()


def _candidates(text: str) -> Iterator[bytes]:
    """What follows each `kith:`. Words after a ticket may run on into it, since it states its own length."""
    for rest in _START.split(text, _MOST_TRIES)[1:]:
        found = _BASE64.match(_ADDED.sub("", rest.translate(_DASHES)))
        if found and len(run := found[0]) > 1:
            whole = run[:-1] if len(run) % 4 == 1 else run  # one character by itself holds no byte
            yield base64.urlsafe_b64decode(f"{whole}==")


def _checked(data: bytes) -> bytes:
    if data[0] not in (LONG_TICKET_VERSION, TICKET_VERSION, KEEPER_TICKET_VERSION):
        raise VersionError("it was made by another version of kith")
    try:
        value = leading_value(data[1:])
    except InvalidError:
        raise InvalidError("it is cut short") from None
    check = data[1 + len(value) :][:_CHECK_BYTES]
    if data[0] != LONG_TICKET_VERSION and check != digest(data[: 1 + len(value)])[:_CHECK_BYTES]:
        raise InvalidError("it is cut short, or a character in it has changed")
    return value
