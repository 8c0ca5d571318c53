"""Messages between a keeper, the origins that it keeps for, and their readers."""

from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.codec import Count, Digest, Extensible, Name
from kith_protocol.grants import SharePath
from kith_protocol.leases import Gaps, Nonce
from kith_protocol.messages.core import Fraction, Message, SharePaths, Statements
from kith_protocol.originals import PIECE_BYTES, File
from kith_protocol.tickets import MOST_OFFERS

MOST_LACKING = 256


class Locate(Message, frozen=True):
    """Asks whether a node would answer for a store now. It holds no query."""

    store: Digest
    share_paths: SharePaths  # the caller's own


class Located(Message, frozen=True):
    grant: Digest
    head: bytes
    keepers: bytes = b""  # signed
    lease: bytes = b""  # signed; only from a keeper
    endings: Statements = ()  # only from a keeper: for those of the caller's paths that have ended
    lost: Gaps = ()  # only from the origin


class Announce(Message, frozen=True):
    """From an origin to a reader, when a store's keepers have changed."""

    keepers: bytes  # signed


class Forward(Message, frozen=True):
    """From a reader to a keeper: withdrawals to honour, and to pass on to the origin."""

    withdrawals: Annotated[tuple[bytes, ...], Meta(max_length=MOST_OFFERS)]  # signed


class Forwarded(Message, frozen=True):
    endings: Statements  # for those that the origin has heard of


class Enrol(Message, frozen=True):
    """Redeems a keeper's ticket."""

    secret: Digest


class Roster(Extensible, frozen=True):
    """Who may read a kept store. Only its keepers see this."""

    salt: Digest
    share_paths: tuple[SharePath, ...]  # of every grant, ended or not
    endings: tuple[bytes, ...]  # signed
    blocked: tuple[Digest, ...]  # veiled keys


class RosterPart(Struct, frozen=True, array_like=True):
    offset: Count
    size: Count  # of the whole encoded roster
    data: bytes


class Model(Extensible, frozen=True):
    """What a keeper must know of a store's vectors to search them without the model."""

    fingerprint: Name
    dimensions: Annotated[int, Meta(ge=1, le=16_384)]
    unrelated: Fraction
    related: Fraction
    scripts: Annotated[tuple[Name, ...], Meta(max_length=64)]
    english_only: bool


class Renew(Message, frozen=True):
    lease: bytes  # signed
    name: Name  # the store's
    keepers: bytes  # signed
    model: Model | None
    roster: Digest  # the one that the lease seals
    part: RosterPart | None


class Renewed(Message, frozen=True):
    roster_from: Count | None  # the offset from which the keeper needs the roster; none once it has taken the lease
    lease: bytes = b""  # its newest, signed
    head: bytes = b""  # its copy's, signed
    embedded: Count = 0  # how many vectors the copy has
    size: Count = 0  # in bytes
    limit: Count = 0
    contact: bytes = b""  # its own, signed
    # Some of what it holds and the roster lacks:
    share_paths: SharePaths = ()
    endings: Statements = ()
    withdrawals: Statements = ()


class Release(Message, frozen=True):
    """From an origin to a keeper: stop answering for a store, and delete it."""

    store: Digest


class Poll(Message, frozen=True):
    """From an origin to a keeper: which of its stores are kept there, and for which is there news?"""


class KeptStore(Struct, frozen=True, array_like=True):
    nonce: Nonce
    name: Name
    news: bool


class Polled(Message, frozen=True):
    stores: Annotated[tuple[KeptStore, ...], Meta(max_length=256)]


class Stock(Message, frozen=True):
    """From an origin to a keeper: which of a store's originals does it lack, and have room for?"""

    store: Digest
    offered: bool  # false has it delete them all
    after: Annotated[bytes, Meta(max_length=32)]  # only those with a higher digest


class Lacking(Message, frozen=True):
    files: Annotated[tuple[tuple[File, Count], ...], Meta(max_length=MOST_LACKING)]  # each with where to go on from


class Deposit(Message, frozen=True):
    store: Digest
    file: File
    offset: Count
    data: Annotated[bytes, Meta(max_length=PIECE_BYTES)]
