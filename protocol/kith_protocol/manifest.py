"""What a store publishes: a signed head, over a tree of documents, each over a tree of chunks."""

import functools
from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.cid import digest, record_cid
from kith_protocol.codec import Count, Digest, Key, Moment, Versioned, encode
from kith_protocol.errors import InvalidError
from kith_protocol.keys import Statement, verified

MOST_PATH_CHARACTERS = 4096
_LONGEST_LEAP = 2**52  # half of the range is left for the writes that follow

Page = Count | str | None
Metadata = dict[str, str | list[str]]


class Cut(Struct, frozen=True, array_like=True):
    """Where a chunk lies in its document."""

    start: Count
    end: Count
    first_line: Count
    headings: tuple[str, ...]
    page: Page


class ChunkRecord(Struct, frozen=True, array_like=True):
    start: Count  # in bytes of the document's text
    first_line: Count
    headings: tuple[str, ...]
    page: Page
    text: bytes

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def last_line(self) -> int:
        return self.first_line + self.text.count(b"\n")


class DocumentRecord(Versioned, frozen=True):
    id: Annotated[str, Meta(pattern=r"^[0-9a-z]{1,64}\Z")]
    path: Annotated[str, Meta(pattern="^/", max_length=MOST_PATH_CHARACTERS)]
    title: str  # empty if the document states none
    type: str
    text: Digest
    size: Count  # of the text, in bytes
    chunks: Count
    root: Digest  # of its chunks' tree
    tags: tuple[str, ...]
    metadata: Metadata
    refs: tuple[str, ...]  # the paths and ids that its author attached to it
    cites: tuple[Digest, ...]  # of the proofs that it quotes
    modified: Moment
    indexed: Moment


class Head(Statement, frozen=True):
    context = b"kith/1 head"

    version: Annotated[int, Meta(ge=1)]  # always encoded, unlike that of other statements
    origin: Key
    nonce: Annotated[bytes, Meta(min_length=16, max_length=16)]
    seq: Count
    size: Count
    root: Digest

    @property
    def signer(self) -> bytes:
        return self.origin

    @property
    def store(self) -> bytes:
        return store_id(self.origin, self.nonce)

    @property
    def cid(self) -> str:
        return _cid_of(self)


@functools.lru_cache(maxsize=256)
def _cid_of(head: Head) -> str:
    return record_cid(encode(head))


def store_id(origin: bytes, nonce: bytes) -> bytes:
    return digest(b"kith/1 store" + origin + nonce)


def verified_head(signed: bytes) -> Head:
    return verified(signed, Head)


def next_seq(previous: int, now: int) -> int:
    """Follows the clock, so that a node whose files were put back by hand still moves forward."""
    return max(previous + 1, now)


def seq_after_restore(previous: int, now: int) -> int:
    """Counts in microseconds, so that it passes every seq that the restore lost, even one from a wrong clock."""
    return max(previous + 1, min(1000 * now, _LONGEST_LEAP))


def check_succession(seen_seq: int, seen_root: bytes, head: Head) -> None:
    if head.seq < seen_seq:
        raise InvalidError("its manifest is older than one seen before (a rollback)")
    if head.seq == seen_seq and head.root != seen_root:
        raise InvalidError("it signed two manifests with one number (a fork)")
