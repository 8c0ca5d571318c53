"""Requests and replies between peers. A message is one byte of version, then one CBOR map whose `is` names its type."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar, get_args

from msgspec import Meta, Struct, field

from kith_protocol.cid import digest
from kith_protocol.codec import Count, Digest, Extensible, Moment, Name, decode, encode, parse
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.grants import SharePath
from kith_protocol.leases import Gaps, Nonce
from kith_protocol.manifest import Cut
from kith_protocol.news import Since
from kith_protocol.originals import PIECE_BYTES, File
from kith_protocol.proofs import Inclusion, Passage
from kith_protocol.tickets import MOST_OFFERS, Offers

WIRE_VERSION = 2
CAPABILITIES = (
    "keep",
    "mirror",
    "news",
    "originals",
    "read",
    "review",
    "search",
)  # the groups of requests that this kith answers

MOST_FRAME_BYTES = 1 << 20
MOST_STRANGER_FRAME_BYTES = 1 << 16
MOST_HITS = 100
MOST_REVIEWED = 200
MOST_LACKING = 256
RECORD_ONLY = 2**40  # as the offset of a `read`: beyond any text
MOST_CANDIDATES = 512
MOST_PROVED = 1024
NO_GRANT = bytes(32)  # in a page of changes that is pushed, or that an origin takes back
MOST_TESTS = 16
MOST_SURVEYED = 1000
MILLIONTHS = 1_000_000  # CBOR's floats have several encodings, so fractions travel as integers

Fraction = Annotated[int, Meta(ge=-MILLIONTHS, le=MILLIONTHS)]
Small = Annotated[int, Meta(ge=0, lt=2**32)]
Fit = Annotated[int, Meta(ge=0, le=100)]
Guessed = Annotated[tuple[Annotated[str, Meta(max_length=65)], ...], Meta(max_length=200)]
Words = Annotated[tuple[str, ...], Meta(max_length=64)]
Statements = Annotated[tuple[bytes, ...], Meta(max_length=256)]  # signed
SharePaths = Annotated[tuple[SharePath, ...], Meta(max_length=MOST_OFFERS)]
FailureCode = Literal["refused", "not-found", "bad-request", "busy", "unavailable", "unsupported", "full", "forgotten"]
ConditionKind = Literal["tag", "type", "path", "author", "words", "id"]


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


class Redeem(Message, frozen=True):
    offers: Offers
    contact: bytes


class Redeemed(Message, frozen=True):
    share_paths: SharePaths  # for each offer; empty if refused
    keepers: Statements = ()  # for each granted store that has any


class Withdraw(Message, frozen=True):
    """Ends invites that the sender issued or holds, and all that came of them."""

    invites: Annotated[tuple[bytes, ...], Meta(max_length=MOST_OFFERS)]


class Condition(Struct, frozen=True, array_like=True):
    kind: ConditionKind
    value: str


class Clause(Struct, frozen=True, array_like=True):
    """A document passes if it meets any of the conditions; or, if `negated`, none of them."""

    any_of: Annotated[tuple[Condition, ...], Meta(min_length=1, max_length=64)]
    negated: bool = False


class Filters(Struct, frozen=True):
    """A document passes if it has every tag and value, any of the types, and fits the rest."""

    tags: Words = ()
    meta: Annotated[tuple[tuple[str, str], ...], Meta(max_length=64)] = ()
    types: Words = ()
    path: str = ""
    after: Moment | None = None  # inclusive
    before: Moment | None = None  # exclusive
    # The same two by the asker's clock, read as UTC, for documents whose dates have no zone.
    after_clock: Moment | None = None
    before_clock: Moment | None = None
    clauses: Annotated[tuple[Clause, ...], Meta(max_length=65)] = ()


class Ask(Message, frozen=True):
    store: Digest
    query: str
    mode: Literal["hybrid", "keyword", "semantic"]
    filters: Filters
    limit: Annotated[int, Meta(ge=1, le=MOST_HITS)]
    vectors: Annotated[dict[str, bytes], Meta(max_length=4)]  # the query as int8, by model fingerprint
    documents: bool = False  # only the best passage of each is wanted


class Evidence(Struct, frozen=True, array_like=True):
    """What marks a candidate as the one thing meant. A pair is for the last word whole, and for it unfinished."""

    named: tuple[Fit, Fit]
    in_row: tuple[bool, bool]
    size: Small  # of its document, in terms; 0 if the next three are empty
    spread: Annotated[tuple[Small, ...], Meta(max_length=128)]  # each query term's count in the whole document
    verbatim: Annotated[tuple[bool, ...], Meta(max_length=128)]  # whether the document has it letter for letter
    witnesses: Annotated[tuple[Count, ...], Meta(max_length=9)]  # other chunks of the document, which bear those out


class Candidate(Struct, frozen=True, array_like=True):
    chunk: Count
    document: Count
    text_key: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
    length: Small
    frequencies: Annotated[bytes, Meta(max_length=128)]  # one byte for each query term
    cosine: Fraction | None
    literals: Annotated[int, Meta(ge=0, le=128)]
    vector: Annotated[bytes, Meta(max_length=16_384)]  # int8; empty after the thirtieth, or if there is none
    evidence: Evidence | None


class Nominated(Message, frozen=True):
    grant: Digest  # the best of the asker's grants that still holds
    contact: Count  # the seq of the origin's contact, so that the asker can tell when to say hello
    language: Name
    fingerprint: Name
    scale: tuple[Fraction, Fraction, Fraction] | None
    embedded: Fraction
    chunks: Small
    length: Count
    holding: Annotated[tuple[Small, ...], Meta(max_length=128)]
    candidates: Annotated[tuple[Candidate, ...], Meta(max_length=MOST_CANDIDATES)]
    keepers: Count = 0  # the seq of the store's list of keepers, so that the asker can tell when to fetch it
    guesses: Annotated[tuple[Guessed, ...], Meta(max_length=128)] = ()  # for each term, the words taken in its place
    in_row: tuple[Small, Small] = (0, 0)  # how many documents have the query's words in a row
    complete: tuple[Small, Small] = (0, 0)  # and how many have all of them


class Prove(Message, frozen=True):
    store: Digest
    chunks: Annotated[tuple[Count, ...], Meta(max_length=MOST_PROVED)]


class Proved(Message, frozen=True):
    head: bytes
    passages: tuple[Passage | None, ...]  # for each chunk; none if it is gone, or the frame is full


class Newest(Message, frozen=True):
    store: Digest
    filters: Filters
    limit: Annotated[int, Meta(ge=1, le=MOST_CANDIDATES)]


class Listed(Message, frozen=True):
    grant: Digest
    head: bytes
    passages: tuple[Passage, ...]  # the first of each document, newest first


class Survey(Message, frozen=True):
    store: Digest
    tests: Annotated[tuple[Filters, ...], Meta(max_length=MOST_TESTS)]
    tallies: bool


class Tally(Struct, frozen=True, array_like=True):
    name: Annotated[str, Meta(max_length=200)]
    documents: Count


Tallies = Annotated[tuple[Tally, ...], Meta(max_length=MOST_SURVEYED)]


class Surveyed(Message, frozen=True):
    documents: Count
    oldest: Moment | None
    newest: Moment | None
    passing: tuple[Count, ...]  # for each test, how many documents pass it
    tags: Tallies = ()
    types: Tallies = ()
    folders: Tallies = ()
    authors: Tallies = ()


class Read(Message, frozen=True):
    store: Digest
    reference: str  # a path or an id
    offset: Count


class Part(Message, frozen=True):
    head: bytes
    document: Inclusion
    cited: tuple[bytes, ...]  # with the first part only
    text: bytes


class Browse(Message, frozen=True):
    store: Digest
    folder: str
    after: str


class Browsed(Message, frozen=True):
    head: bytes
    documents: tuple[Inclusion, ...]  # in order of path; empty after the last


class News(Message, frozen=True):
    store: Digest
    since: Since
    limit: Annotated[int, Meta(ge=1, le=MOST_HITS)]


class NewsItem(Struct, frozen=True, array_like=True):
    document: Inclusion
    added: bool  # rather than changed
    at: Moment
    tier: Small  # higher for the later documents of an import


class NewsItems(Message, frozen=True):
    head: bytes
    items: Annotated[tuple[NewsItem, ...], Meta(max_length=MOST_HITS)]
    total: Count


class Fetch(Message, frozen=True):
    """For one piece of a document's original."""

    store: Digest
    reference: str
    file: File  # as the asker has it from the signed record
    offset: Count


class Fetched(Message, frozen=True):
    data: Annotated[bytes, Meta(max_length=PIECE_BYTES)]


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


class Review(Message, frozen=True):
    """From an introducer to the origin: what has become of these invites?"""

    store: Digest
    invites: Annotated[tuple[Digest, ...], Meta(max_length=MOST_REVIEWED)]


class Reviewed(Message, frozen=True):
    share_paths: Annotated[tuple[SharePath, ...], Meta(max_length=MOST_REVIEWED)]  # of all who read through the asker
    over: Annotated[tuple[Digest, ...], Meta(max_length=MOST_REVIEWED)]  # the invites through which nobody can read


class Cursor(Struct, frozen=True, array_like=True):
    slot: Count = 0
    offset: Count = 0  # in the slot's text
    position: Count = 0  # among its chunks


class Prefix(Struct, frozen=True, array_like=True):
    """The start of a document, as a copy holds it."""

    offset: Count
    position: Count  # how many chunks begin in it
    digest: Annotated[bytes, Meta(max_length=32)]


def prefix_digest(id: str, text: bytes, cuts: Sequence[Cut]) -> bytes:
    return digest(encode([id, digest(text), cuts]))


class Sync(Message, frozen=True):
    store: Digest
    since: Count  # only the slots that changed after this seq
    cursor: Cursor
    fingerprint: Name  # vectors are wanted if they are this model's
    prefix: Prefix | None = None  # of the document at the cursor, in answer to `large`


class Piece(Struct, frozen=True, array_like=True):
    """A stretch of one slot's text, with the chunks that begin in it."""

    slot: Count
    offset: Count
    record: bytes  # with the first piece that is sent only, as is `cited`
    cited: tuple[bytes, ...]
    text: bytes
    cuts: tuple[Cut, ...]
    vectors: tuple[bytes, ...]  # for each cut, empty where there is none


class Synced(Message, frozen=True):
    grant: Digest
    head: bytes
    language: Name
    pieces: tuple[Piece, ...]
    next: Cursor | None
    large: Name = ""  # the id of the document at `next`, if the sender asks how much of it the copy holds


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


class Push(Message, frozen=True):
    """A sync, driven by its sender. The first has no page, and only asks what is wanted."""

    store: Digest
    asked: Sync | None = None  # the request that `page` answers
    page: Synced | None = None
    since: Count | None = None  # asks the receiver to begin this far back, for vectors that were made later


class Wanted(Message, frozen=True):
    next: Sync | None  # none once the receiver has applied it all
    busy: bool = False  # it is still applying: ask again, with no page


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
