"""The short form of a ticket. Each key is written once, and each invite is rebuilt from its parts by the reader."""

import ipaddress
import re
from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.cid import digest
from kith_protocol.codec import Count, Digest, Key, Moment, Name
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.grants import Invite, Rights
from kith_protocol.keys import key_of, node_id, signature_of, verified, with_signature

Secret = Annotated[bytes, Meta(min_length=16, max_length=32)]

_DEPTH_BITS, _MIRROR, _ORIGINALS = 3, 4, 8
_IP_ADDRESS = re.compile(r"/ip[46]/([^/]+)/tcp/(\d+)(?:/p2p/(\w+)/p2p-circuit)?", re.ASCII)
_IP_BYTES = {6: 4, 18: 16, 38: 4, 50: 16}  # by the length of a packed address, which may end in a relay's key


class PackedNode(Struct, frozen=True, array_like=True):
    key: Key
    name: Name
    # Only an origin has addresses.
    packed_addresses: Annotated[tuple[bytes, ...], Meta(max_length=16)]
    other_addresses: Annotated[tuple[Annotated[str, Meta(max_length=400)], ...], Meta(max_length=16)]

    @property
    def addresses(self) -> tuple[str, ...]:
        return (*map(_unpack_address, self.packed_addresses), *self.other_addresses)


class PackedOffer(Struct, frozen=True, array_like=True):
    origin: Count  # its place among the ticket's nodes, as is the issuer's
    issuer: Count
    store: Digest
    store_name: Name
    parent: Digest | None
    holder: Key | None
    rights: Count
    expires: Moment | None
    lapses: Moment
    secret: Secret
    signature: Annotated[bytes, Meta(min_length=64, max_length=64)]


def pack_offer(signed: bytes, secret: bytes, keys: list[bytes]) -> PackedOffer:
    invite = verified(signed, Invite)
    rights = invite.rights.depth
    if invite.rights.mirror:
        rights |= _MIRROR
    if invite.rights.originals:
        rights |= _ORIGINALS
    return PackedOffer(
        origin=keys.index(invite.origin),
        issuer=keys.index(invite.issuer),
        store=invite.store,
        store_name=invite.store_name,
        parent=invite.parent,
        holder=invite.holder,
        rights=rights,
        expires=invite.rights.expires,
        lapses=invite.lapses,
        secret=secret,
        signature=signature_of(signed),
    )


def unpack_invite(offer: PackedOffer, nodes: tuple[PackedNode, ...]) -> bytes:
    """Signed, but not verified."""
    if max(offer.origin, offer.issuer) >= len(nodes):
        raise InvalidError("it names a node that it does not describe")
    if offer.rights & ~(_DEPTH_BITS | _MIRROR | _ORIGINALS):
        raise VersionError("it gives a right that this kith does not know")
    invite = Invite(
        origin=nodes[offer.origin].key,
        store=offer.store,
        store_name=offer.store_name,
        issuer=nodes[offer.issuer].key,
        issuer_name=nodes[offer.issuer].name,
        parent=offer.parent,
        holder=offer.holder,
        rights=Rights(
            offer.rights & _DEPTH_BITS, bool(offer.rights & _MIRROR), offer.expires, bool(offer.rights & _ORIGINALS)
        ),
        lapses=offer.lapses,
        lock=digest(offer.secret),
    )
    return with_signature(invite, offer.signature)


def pack_node(key: bytes, name: str, addresses: tuple[str, ...]) -> PackedNode:
    packed = {text: _pack_address(text) for text in addresses}
    return PackedNode(
        key, name, tuple(filter(None, packed.values())), tuple(text for text in packed if not packed[text])
    )


def _pack_address(text: str) -> bytes | None:
    """An IP address becomes its bytes, its port and any relay's key. Any other must stay text."""
    if not (found := _IP_ADDRESS.fullmatch(text)):
        return None
    try:
        relay = key_of(found[3]) if found[3] else b""
        return ipaddress.ip_address(found[1]).packed + int(found[2]).to_bytes(2) + relay
    except (ValueError, OverflowError):
        return None


def _unpack_address(packed: bytes) -> str:
    if not (size := _IP_BYTES.get(len(packed))):
        raise InvalidError("an address in it is malformed")
    host, port, relay = ipaddress.ip_address(packed[:size]), int.from_bytes(packed[size : size + 2]), packed[size + 2 :]
    direct = f"/ip{host.version}/{host}/tcp/{port}"
    return f"{direct}/p2p/{node_id(relay)}/p2p-circuit" if relay else direct
