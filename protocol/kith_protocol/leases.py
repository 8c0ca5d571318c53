"""What an origin signs so that a keeper can answer for it, and what a reader signs so that a keeper can relay it."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.cid import digest
from kith_protocol.codec import Count, Digest, Key, Moment, encode
from kith_protocol.keys import Statement
from kith_protocol.manifest import store_id

MOST_KEEPERS = 8  # of one store
MOST_GAPS = 64

Nonce = Annotated[bytes, Meta(min_length=16, max_length=16)]


class Gap(Struct, frozen=True, array_like=True):
    """A restore lost every head whose seq lies between these, and the origin has not taken its notes back yet."""

    low: Count
    high: Count


Gaps = Annotated[tuple[Gap, ...], Meta(max_length=MOST_GAPS)]


def is_lost(seq: int, gaps: Iterable[Gap]) -> bool:
    return any(gap.low < seq < gap.high for gap in gaps)


class _OfStore(Statement, frozen=True):
    """Names its store by the nonce, so that no other key can sign one for the same store id."""

    origin: Key
    nonce: Nonce

    @property
    def signer(self) -> bytes:
        return self.origin

    @property
    def store(self) -> bytes:
        return store_id(self.origin, self.nonce)


class Lease(_OfStore, frozen=True):
    """A keeper's authority to answer for a store, and to redeem its tickets. The highest `seq` counts."""

    context = b"kith/1 lease"

    keeper: Key
    seq: Count
    head: Digest  # the id of the store's head when this was signed
    head_seq: Count  # the keeper may serve no older one under this lease
    readers: Digest  # see `seal_roster`
    issued: Moment
    ends: Moment
    lost: Gaps = ()


class Keepers(_OfStore, frozen=True):
    """Where else a store's readers may ask. The highest `seq` counts."""

    context = b"kith/1 keepers"

    seq: Count
    contacts: Annotated[tuple[bytes, ...], Meta(max_length=MOST_KEEPERS)]  # signed


class Ending(Statement, frozen=True):
    """The origin's word that an invite or a grant has ended for good, with all that came of it."""

    context = b"kith/1 ending"

    origin: Key
    ended: Digest  # its id

    @property
    def signer(self) -> bytes:
        return self.origin


class Withdrawal(Statement, frozen=True):
    """A reader's or introducer's request to end an invite, which a keeper can carry to the origin but not invent."""

    context = b"kith/1 withdrawal"

    key: Key
    invite: bytes  # signed

    @property
    def signer(self) -> bytes:
        return self.key


def roster_digest(salt: bytes, grants: Iterable[bytes], ended: Iterable[bytes], blocked: Iterable[bytes]) -> bytes:
    """Over ids alone, so that an origin can tell cheaply whether a keeper's roster is current."""
    return digest(encode([salt, sorted(grants), sorted(ended), sorted(blocked)]))


def seal_roster(roster: bytes, seq: int) -> bytes:
    """Differs in every lease, so that readers, who see leases, cannot tell when the roster changed."""
    return digest(encode([roster, seq]))


def veil_key(salt: bytes, key: bytes) -> bytes:
    """A keeper can test a caller against the origin's blocked keys, but cannot read the list."""
    return digest(salt + key)
