"""Cuts a store's passages, documents and changes into replies that each fit a frame."""

from itertools import islice

from kith.store import manifest
from kith.store.content import chunks, documents, facets, news, places
from kith.store.store import Snapshot
from kith_protocol import messages as wire
from kith_protocol.codec import encode
from kith_protocol.proofs import Passage

PAGE_BYTES = 190_000  # under yamux's window, so that a reply never waits for one to open
PIECE_BYTES = 48_000
_PIECE_CHUNKS = 32
_MOST_BROWSED = 300
_LARGE_BYTES = 256_000  # a text worth a round trip, to learn how much of it a copy has


def proved(snapshot: Snapshot, request: wire.Prove) -> wire.Proved:
    found, room = manifest.passages(snapshot, request.chunks), wire.MOST_FRAME_BYTES - 10_000
    passages: list[Passage | None] = []
    for passage in map(found.get, request.chunks):
        room -= len(encode(passage))
        passages.append(passage if room > 0 else None)
    return wire.Proved(snapshot.state.head, tuple(passages))


def listed(snapshot: Snapshot, request: wire.Newest, grant: bytes) -> wire.Listed:
    firsts = tuple(chunk for _, chunk in facets.newest_passing(snapshot.db, request.filters, request.limit))
    passages = proved(snapshot, wire.Prove(request.store, firsts)).passages
    return wire.Listed(grant, snapshot.state.head, tuple(filter(None, passages)))


def part(snapshot: Snapshot, request: wire.Read) -> wire.Part | wire.Failure:
    if not (stored := documents.find(snapshot, request.reference)):
        return wire.Failure("not-found")
    cited = () if request.offset else documents.cited_by(snapshot, stored)
    text = documents.text_of(snapshot, stored, request.offset, request.offset + PAGE_BYTES)
    return wire.Part(snapshot.state.head, manifest.inclusion(snapshot, stored.number), cited, text)


def browsed(snapshot: Snapshot, request: wire.Browse) -> wire.Browsed:
    listed, size = [], 0
    numbers = list(islice(places.listing(snapshot.db, request.folder, request.after, request.shallow), _MOST_BROWSED))
    proofs = manifest.inclusions(snapshot, numbers)
    for number in numbers:
        listed.append(proofs[number])
        if (size := size + len(listed[-1].record) + len(listed[-1].path)) > PAGE_BYTES:
            break
    return wire.Browsed(snapshot.state.head, tuple(listed))


def news_items(snapshot: Snapshot, request: wire.News) -> wire.NewsItems:
    chosen, total = news.choose(snapshot.db, request.since, request.limit)
    items, size = [], 0
    for each in chosen:
        items.append(wire.NewsItem(manifest.inclusion(snapshot, each.document), each.added, each.at, each.tier))
        if (size := size + len(items[-1].document.record) + len(items[-1].document.path)) > PAGE_BYTES:
            break
    return wire.NewsItems(snapshot.state.head, tuple(items), total)


def synced(snapshot: Snapshot, request: wire.Sync, grant: bytes) -> wire.Synced:
    state, size = snapshot.state, 0
    pieces: list[wire.Piece] = []
    for slot, number in manifest.changed_slots(snapshot, request.since, request.cursor.slot):
        stored = documents.numbered(snapshot, [number])[number]
        is_first = slot == request.cursor.slot
        cursor: wire.Cursor | None = request.cursor if is_first else wire.Cursor(slot)
        opens = cursor == wire.Cursor(slot)
        if opens and request.since and stored.record.size > _LARGE_BYTES:
            if not is_first or not request.prefix:
                return wire.Synced(grant, state.head, state.language, tuple(pieces), cursor, stored.record.id)
            if _begins_with(snapshot, stored, request.prefix):
                cursor = wire.Cursor(slot, request.prefix.offset, request.prefix.position)
        while cursor:
            if size > PAGE_BYTES - PIECE_BYTES:
                return wire.Synced(grant, state.head, state.language, tuple(pieces), cursor)
            piece, cursor = _piece(snapshot, stored, cursor, opens, request.fingerprint == state.fingerprint)
            pieces.append(piece)
            size, opens = size + _rough_size(piece), False
    return wire.Synced(grant, state.head, state.language, tuple(pieces), None)


def _begins_with(snapshot: Snapshot, stored: documents.Stored, prefix: wire.Prefix) -> bool:
    if not 0 < prefix.offset < stored.record.size:
        return False
    cuts = list(chunks.cuts(snapshot, stored.number, 0, prefix.position + 1).values())
    if any(cut.start < prefix.offset for cut in cuts[prefix.position :]):
        return False
    text = documents.text_of(snapshot, stored, 0, prefix.offset)
    return wire.prefix_digest(stored.record.id, text, cuts[: prefix.position]) == prefix.digest


def _rough_size(piece: wire.Piece) -> int:
    """Encoded, without encoding it."""
    headings = sum(len(heading.encode()) + 3 for cut in piece.cuts for heading in cut.headings)
    return (
        sum(map(len, (piece.record, piece.text, *piece.cited, *piece.vectors))) + headings + 40 * len(piece.cuts) + 30
    )


def _piece(
    snapshot: Snapshot, stored: documents.Stored, at: wire.Cursor, opens: bool, with_vectors: bool
) -> tuple[wire.Piece, wire.Cursor | None]:
    ahead = list(chunks.cuts(snapshot, stored.number, at.position, _PIECE_CHUNKS + 1).items())
    end = min(at.offset + PIECE_BYTES, stored.record.size, *(cut.start for _, cut in ahead[_PIECE_CHUNKS:]))
    # An empty document has one empty chunk, which begins at its end.
    begun = {id: cut for id, cut in ahead if cut.start < end or end == stored.record.size}
    piece = wire.Piece(
        at.slot,
        at.offset,
        encode(stored.record) if opens else b"",
        documents.cited_by(snapshot, stored) if opens else (),
        documents.text_of(snapshot, stored, at.offset, end),
        tuple(begun.values()),
        chunks.stored_vectors(snapshot, list(begun)) if with_vectors else (b"",) * len(begun),
    )
    # A cursor from before an edit may not fit the document now. The mirror asks for that slot again.
    more = at.offset < end < stored.record.size
    return piece, wire.Cursor(at.slot, end, at.position + len(begun)) if more else None
