"""What every message shares, and those that any exchange may use."""

from typing import Annotated, Literal

from msgspec import Meta, field

from kith_protocol.codec import Extensible, Name
from kith_protocol.grants import SharePath
from kith_protocol.leases import Gaps
from kith_protocol.tickets import MOST_OFFERS

CAPABILITIES = (
    "keep",
    "mirror",
    "news",
    "originals",
    "read",
    "review",
    "search",
)  # the groups of requests that this kith answers
MOST_HITS = 100
MILLIONTHS = 1_000_000  # CBOR's floats have several encodings, so fractions travel as integers
Fraction = Annotated[int, Meta(ge=-MILLIONTHS, le=MILLIONTHS)]
Small = Annotated[int, Meta(ge=0, lt=2**32)]
Statements = Annotated[tuple[bytes, ...], Meta(max_length=256)]  # signed
SharePaths = Annotated[tuple[SharePath, ...], Meta(max_length=MOST_OFFERS)]
FailureCode = Literal["refused", "not-found", "bad-request", "busy", "unavailable", "unsupported", "full", "forgotten"]


class Message(Extensible, frozen=True, tag_field="is", tag=str.lower):
    """Messages have no versions of their own: a new kind or field comes with a capability.

    A capability only tells what a peer offers. A request that it does not know is answered with `unsupported`.
    """


class Failure(Message, frozen=True):
    """`refused` is alike for an unknown store and a forbidden one."""

    code: FailureCode
    endings: Statements = ()  # with a keeper's `refused`: the origin's word for it
    lost: Gaps = ()  # with `forgotten`


class Done(Message, frozen=True):
    pass


class Hello(Message, frozen=True):
    """Both request and reply: each side's signed contact, and what it can do. Unknown capabilities are ignored."""

    contact: bytes
    # From a factory, since a plain default would not be encoded.
    capabilities: Annotated[tuple[Name, ...], Meta(max_length=64)] = field(default_factory=lambda: CAPABILITIES)
