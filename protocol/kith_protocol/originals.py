"""A document's original: the file that its text was read from, as its signed record names it."""

from msgspec import Struct

from kith_protocol.codec import Count, Digest
from kith_protocol.manifest import DocumentRecord

PIECE_BYTES = 1 << 17  # an original travels in pieces of this size, but for the last
MOST_ORIGINAL_BYTES = 2_000_000_000


class File(Struct, frozen=True, array_like=True):
    digest: Digest
    size: Count


def file_of(record: DocumentRecord) -> File | None:
    """None unless its origin offers the file."""
    return record.optional_field("file", File)


def with_file(record: DocumentRecord, file: File) -> DocumentRecord:
    return record.with_optional_field("file", file)
