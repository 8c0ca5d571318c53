"""Messages that bring a copy of a store up to date, whichever side dials."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.cid import digest
from kith_protocol.codec import Count, Digest, Name, encode
from kith_protocol.manifest import Cut
from kith_protocol.messages.core import (
    Message,
)

NO_GRANT = bytes(32)  # in a page of changes that is pushed, or that an origin takes back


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


class Push(Message, frozen=True):
    """A sync, driven by its sender. The first has no page, and only asks what is wanted."""

    store: Digest
    asked: Sync | None = None  # the request that `page` answers
    page: Synced | None = None
    since: Count | None = None  # asks the receiver to begin this far back, for vectors that were made later


class Wanted(Message, frozen=True):
    next: Sync | None  # none once the receiver has applied it all
    busy: bool = False  # it is still applying: ask again, with no page
