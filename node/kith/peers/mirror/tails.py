"""Puts a document together from its pieces, and from the start of it that the copy already holds.

So a large file that has only grown, such as a log, costs a sync its new tail and not its whole text.
"""

from msgspec import Struct

from kith.store.content import chunks, documents
from kith.store.store import Snapshot
from kith_protocol import messages as wire
from kith_protocol.codec import decode
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import Cut, DocumentRecord

NO_PREFIX = wire.Prefix(0, 0, b"")
_UNSETTLED_CHUNKS = 3  # at a document's end, which may be cut anew when it grows


class Assembled(Struct, frozen=True):
    record: DocumentRecord
    cited: tuple[bytes, ...]
    text: bytes
    cuts: list[Cut]
    vectors: list[bytes]  # for each cut; empty where none was sent


def record_of(pieces: list[wire.Piece]) -> DocumentRecord:
    """A tail brings a newer record than the pieces before it."""
    return decode(_opening(pieces).record, DocumentRecord)


def assemble(copy: Snapshot | None, pieces: list[wire.Piece]) -> Assembled:
    """Nothing is verified here: the result counts only if it gives its record again."""
    record = record_of(pieces)
    text, cuts = _held(copy, record.id, pieces[0].offset) if pieces[0].offset else (b"", [])
    return Assembled(
        record,
        _opening(pieces).cited,
        b"".join([text, *(piece.text for piece in pieces)]),
        [*cuts, *(cut for piece in pieces for cut in piece.cuts)],
        [*(b"" for _ in cuts), *(vector for piece in pieces for vector in piece.vectors)],
    )


def prefix_of(copy: Snapshot | None, id: str, staged: list[wire.Piece]) -> wire.Prefix:
    """The start of a document that need not be sent again. `staged` are its pieces from an earlier pass, if any."""
    if staged:
        document = assemble(copy, staged)
        text, cuts, ends = document.text, document.cuts, [piece.offset for piece in staged]
    else:
        text, cuts = _held(copy, id, None)
        ends = [cut.start for cut in cuts]
    if len(cuts) <= _UNSETTLED_CHUNKS:
        return NO_PREFIX
    offset = max((end for end in ends if end <= cuts[-_UNSETTLED_CHUNKS].start), default=ends[0])
    before = [cut for cut in cuts if cut.start < offset]
    return wire.Prefix(offset, len(before), wire.prefix_digest(id, text[:offset], before))


def _opening(pieces: list[wire.Piece]) -> wire.Piece:
    if piece := next((piece for piece in reversed(pieces) if piece.record), None):
        return piece
    raise InvalidError("a document came without its record")


def _held(copy: Snapshot | None, id: str, end: int | None) -> tuple[bytes, list[Cut]]:
    """A document's text up to `end`, and the chunks that begin in it. Nothing, if the copy lacks it."""
    if not copy or not (stored := documents.with_id(copy, id)):
        return b"", []
    text = documents.text_of(copy, stored, 0, end)
    cuts = chunks.cuts(copy, stored.number, 0, stored.record.chunks).values()
    return text, [cut for cut in cuts if cut.start < len(text)]
