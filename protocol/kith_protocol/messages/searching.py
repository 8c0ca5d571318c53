"""Messages that search, list and survey a store, and their filters."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from kith_protocol.codec import Count, Digest, Moment, Name
from kith_protocol.messages.core import MOST_HITS, Fraction, Message, Small
from kith_protocol.proofs import Passage

MOST_CANDIDATES = 512
MOST_PROVED = 1024
MOST_TESTS = 16
MOST_SURVEYED = 1000
Fit = Annotated[int, Meta(ge=0, le=100)]
Guessed = Annotated[tuple[Annotated[str, Meta(max_length=65)], ...], Meta(max_length=200)]
Words = Annotated[tuple[str, ...], Meta(max_length=64)]
ConditionKind = Literal["tag", "type", "path", "author", "words", "id"]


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
