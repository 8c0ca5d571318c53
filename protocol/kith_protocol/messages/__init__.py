"""Requests and replies between peers. A message is one byte of version, then one CBOR map whose `is` names its type."""

from typing import TypeVar, get_args

from kith_protocol.codec import decode, encode, parse
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.messages.copying import NO_GRANT, Cursor, Piece, Prefix, Push, Sync, Synced, Wanted, prefix_digest
from kith_protocol.messages.core import (
    CAPABILITIES,
    MILLIONTHS,
    MOST_HITS,
    Done,
    Failure,
    FailureCode,
    Fraction,
    Hello,
    Message,
    SharePaths,
    Small,
    Statements,
)
from kith_protocol.messages.keeping import (
    MOST_LACKING,
    Announce,
    Deposit,
    Enrol,
    Forward,
    Forwarded,
    KeptStore,
    Lacking,
    Locate,
    Located,
    Model,
    Poll,
    Polled,
    Release,
    Renew,
    Renewed,
    Roster,
    RosterPart,
    Stock,
)
from kith_protocol.messages.reading import (
    RECORD_ONLY,
    Browse,
    Browsed,
    Fetch,
    Fetched,
    News,
    NewsItem,
    NewsItems,
    Part,
    Read,
)
from kith_protocol.messages.searching import (
    MOST_CANDIDATES,
    MOST_PROVED,
    MOST_SURVEYED,
    MOST_TESTS,
    Ask,
    Candidate,
    Clause,
    Condition,
    ConditionKind,
    Evidence,
    Filters,
    Fit,
    Guessed,
    Listed,
    Newest,
    Nominated,
    Prove,
    Proved,
    Survey,
    Surveyed,
    Tallies,
    Tally,
    Words,
)
from kith_protocol.messages.sharing import MOST_REVIEWED, Redeem, Redeemed, Review, Reviewed, Withdraw

__all__ = [
    "CAPABILITIES",
    "MILLIONTHS",
    "MOST_CANDIDATES",
    "MOST_FRAME_BYTES",
    "MOST_HITS",
    "MOST_LACKING",
    "MOST_PROVED",
    "MOST_REVIEWED",
    "MOST_STRANGER_FRAME_BYTES",
    "MOST_SURVEYED",
    "MOST_TESTS",
    "NO_GRANT",
    "RECORD_ONLY",
    "WIRE_VERSION",
    "Announce",
    "Ask",
    "Browse",
    "Browsed",
    "Candidate",
    "Clause",
    "Condition",
    "ConditionKind",
    "Cursor",
    "Deposit",
    "Done",
    "Enrol",
    "Evidence",
    "Failure",
    "FailureCode",
    "Fetch",
    "Fetched",
    "Filters",
    "Fit",
    "Forward",
    "Forwarded",
    "Fraction",
    "Guessed",
    "Hello",
    "KeeperRequest",
    "KeptStore",
    "Lacking",
    "Listed",
    "Locate",
    "Located",
    "Message",
    "Model",
    "Newest",
    "News",
    "NewsItem",
    "NewsItems",
    "Nominated",
    "Part",
    "Piece",
    "Poll",
    "Polled",
    "Prefix",
    "Prove",
    "Proved",
    "Push",
    "Read",
    "Reading",
    "Redeem",
    "Redeemed",
    "Release",
    "Renew",
    "Renewed",
    "Request",
    "Review",
    "Reviewed",
    "Roster",
    "RosterPart",
    "SharePaths",
    "Small",
    "Statements",
    "Stock",
    "Survey",
    "Surveyed",
    "Sync",
    "Synced",
    "Tallies",
    "Tally",
    "Wanted",
    "Withdraw",
    "Words",
    "prefix_digest",
    "read_reply",
    "read_request",
    "write_message",
]

WIRE_VERSION = 2
MOST_FRAME_BYTES = 1 << 20
MOST_STRANGER_FRAME_BYTES = 1 << 16

KeeperRequest = Enrol | Renew | Release | Poll | Forward
Reading = Ask | Prove | Read | Browse | Newest | Survey | Sync | News
Request = (
    Hello | Redeem | Withdraw | Review | Reading | Fetch | Stock | Deposit | Locate | Announce | Push | KeeperRequest
)
M = TypeVar("M", bound=Message)


def write_message(message: Message) -> bytes:
    return bytes([WIRE_VERSION]) + encode(message)


def read_request(data: bytes) -> Request:
    """Raises VersionError for another version of the wire, and for a kind or field that this kith does not know."""
    body = _body(data)
    try:
        return decode(body, Request)  # type: ignore[arg-type]
    except InvalidError:
        plain = parse(body)
        kind = plain.get("is") if isinstance(plain, dict) else None
        if isinstance(kind, str) and kind not in {known.__name__.lower() for known in get_args(Request)}:
            raise VersionError("it is a kind of request that this kith does not know") from None
        raise


def read_reply(data: bytes, kind: type[M]) -> M | Failure:
    return decode(_body(data), kind | Failure)  # type: ignore[arg-type]


def _body(data: bytes) -> bytes:
    if not data:
        raise InvalidError("it is empty")
    if data[0] != WIRE_VERSION:
        older = "this node" if data[0] > WIRE_VERSION else "that peer"
        raise VersionError(
            f"it speaks version {data[0]} of the protocol, not {WIRE_VERSION}: {older} must upgrade kith"
        )
    return data[1:]
