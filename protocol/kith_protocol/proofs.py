"""Proof that a passage or a document is in a manifest, and of how the store came to be shared."""

from collections.abc import Sequence

from msgspec import Struct

from kith_protocol import merkle
from kith_protocol.codec import Count, decode, encode
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Hop, Link, SharePath, verified_path
from kith_protocol.manifest import ChunkRecord, DocumentRecord, Head, verified_head


class Inclusion(Struct, frozen=True, array_like=True):
    record: bytes  # encoded
    index: Count
    path: bytes  # the hashes from the leaf upward, joined


class Passage(Struct, frozen=True, array_like=True):
    document: Inclusion
    chunk: Inclusion


class Proof(Struct, frozen=True, array_like=True):
    """All that is needed to check a citation."""

    head: bytes  # signed
    share_path: SharePath  # empty for the origin's own citations
    passage: Passage


class Proven(Struct, frozen=True):
    head: Head
    hops: list[Hop]
    document: DocumentRecord
    chunk: ChunkRecord


def verified_store(signed_head: bytes, share_path: Sequence[Link]) -> tuple[Head, list[Hop]]:
    head, hops = verified_head(signed_head), verified_path(share_path)
    if hops and (hops[0].invite.origin, hops[0].invite.store) != (head.origin, head.store):
        raise InvalidError("its share path is for another store")
    return head, hops


def verified_document(head: Head, inclusion: Inclusion) -> DocumentRecord:
    if merkle.root_from(inclusion.record, inclusion.index, head.size, inclusion.path) != head.root:
        raise InvalidError("its document is not in the signed manifest")
    return decode(inclusion.record, DocumentRecord)


def verified_chunk(document: DocumentRecord, inclusion: Inclusion) -> ChunkRecord:
    _check_included(document, inclusion)
    chunk = decode(inclusion.record, ChunkRecord)
    _check_within(document, chunk)
    return chunk


def check_chunk(document: DocumentRecord, inclusion: Inclusion, chunk: ChunkRecord) -> None:
    """`verified_chunk`, for a caller that has itself encoded this chunk as the inclusion's record."""
    _check_included(document, inclusion)
    _check_within(document, chunk)


def _check_included(document: DocumentRecord, inclusion: Inclusion) -> None:
    if merkle.root_from(inclusion.record, inclusion.index, document.chunks, inclusion.path) != document.root:
        raise InvalidError("its passage is not in its document")


def _check_within(document: DocumentRecord, chunk: ChunkRecord) -> None:
    if chunk.end > document.size:
        raise InvalidError("its passage lies outside its document")
    check_text(chunk.text)


def check_text(text: bytes) -> None:
    try:
        text.decode()
    except UnicodeError:
        raise InvalidError("its text is not UTF-8") from None


def write_proof(signed_head: bytes, share_path: tuple[Link, ...], passage: Passage) -> bytes:
    return encode(Proof(signed_head, share_path, passage))


def verified_proof(data: bytes) -> Proven:
    proof = decode(data, Proof)
    head, hops = verified_store(proof.head, proof.share_path)
    document = verified_document(head, proof.passage.document)
    return Proven(head, hops, document, verified_chunk(document, proof.passage.chunk))
