"""Messages that fetch documents, their originals, and news of them."""

from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.codec import Count, Digest, Moment
from kith_protocol.messages.core import MOST_HITS, Message, Small
from kith_protocol.news import Since
from kith_protocol.originals import PIECE_BYTES, File
from kith_protocol.proofs import Inclusion

RECORD_ONLY = 2**40  # as the offset of a `read`: beyond any text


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
    shallow: bool = False  # of each subfolder, only the first document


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
