"""Tells notes, which exist nowhere else, from files, by the signed record alone: a copy has nothing else to go by."""

from kith_protocol.codec import encode
from kith_protocol.manifest import DocumentRecord

NOTE_TYPES = ("md", "txt", "json")
_SAME_MOMENT_MS = 50


def is_note(record: DocumentRecord) -> bool:
    """Format 1 did not mark notes, but indexed each at the moment when it was written."""
    if record.type not in NOTE_TYPES:
        return False
    if mark := dict(record.optional).get("note"):
        return mark == encode(True)
    return 0 <= record.indexed - record.modified <= _SAME_MOMENT_MS


def as_note(record: DocumentRecord) -> DocumentRecord:
    return record.with_optional_field("note", True)


def as_file(record: DocumentRecord) -> DocumentRecord:
    """Only one that could be taken for a note of format 1 needs a mark."""
    return record.with_optional_field("note", False) if is_note(record) else record


def unmarked(record: DocumentRecord) -> DocumentRecord:
    return record.with_optional_field("note", None) if record.optional else record
