"""Reading documents, wherever they are: notes, sources' files, mirrors and friends' stores."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from kith.api import views
from kith.api.freshness import refresh_document
from kith.api.locating import (
    NoMirrorError,
    Place,
    folder_in,
    locate,
    locate_note,
    opened_document,
    path_for_peer,
    place_of,
)
from kith.api.parts import DEFAULT_STORE, Parts, listed
from kith.api.views import Branch, Chunk, Chunks, Document, Link, Links, ListEntry, Listing, Pager
from kith.errors import BadInputError, NotFoundError, RefusedError
from kith.ingest.sources.addresses import uris_of
from kith.notes import writing
from kith.peers.client import reading
from kith.search.results import Citation, Provenance, Range
from kith.search.verify import citation_from
from kith.store.content import chunks as chunk_rows
from kith.store.content import documents, places, versions
from kith.store.content import links as link_rows
from kith.store.content.documents import Stored
from kith.store.content.draft import title_of
from kith.store.content.paths import rooted
from kith.store.store import Snapshot
from kith.support.times import iso
from kith_protocol.cid import text_cid
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import DocumentRecord, verified_head

MOST_ENTRIES = 100_000
MOST_CHUNKS = 200
_MOST_TREE_DEPTH = 100


def get(
    parts: Parts,
    path: str,
    *,
    store: str | Sequence[str] | None = None,
    lines: str | None = None,
    version: int | None = None,
    peers: bool = True,
) -> Document:
    """A document's text, by any address or its file's name; `lines` is A:B. A friend's is asked for only if named."""
    if version is not None:
        return _get_version(parts, path, listed(store), version, lines)
    place, reference = locate(parts, path, listed(store), peers)
    if place.remote and not place.store:
        found = reading.fetch_document(parts.network, place.remote, reference)
        provenance = found.lineage.provenance(found.head, found.record)
        return _document(parts, place, found.record, found.text, found.cited, lines, provenance)
    if place.store and not place.remote:
        refresh_document(parts, place.store, reference)
    with opened_document(parts, place, reference) as (snapshot, stored):
        record, state = stored.record, snapshot.state
        provenance = place.lineage.provenance(verified_head(state.head), record, state.synced_at)
        text, cited = documents.text_of(snapshot, stored), documents.cited_by(snapshot, stored)
        uri, number = uris_of(snapshot, [record]).get(record.id, ""), versions.latest(snapshot, record.id)
        return _document(parts, place, record, text, cited, lines, provenance, uri, number or None)


def chunks(
    parts: Parts,
    path: str,
    *,
    store: str | Sequence[str] | None = None,
    offset: int = 0,
    limit: int = 10,
    around: int | None = None,
) -> Chunks:
    """A run of a document's chunks: from the `offset`th, or around a byte such as a citation's `span.start`."""
    if not 1 <= limit <= MOST_CHUNKS or not 0 <= offset < 2**53 or not 0 <= (around or 0) < 2**53:
        raise BadInputError(f"Ask for 1 to {MOST_CHUNKS} chunks, from a place of 0 or more.")
    place, id = locate(parts, path, listed(store), False)
    with opened_document(parts, place, id) as (snapshot, stored):
        if around is not None:
            offset = max(chunk_rows.position_at(snapshot, stored.number, around) - (limit - 1) // 2, 0)
        read = chunk_rows.read(snapshot, list(chunk_rows.cuts(snapshot, stored.number, offset, limit))).values()
    found = [
        Chunk(
            position,
            each.text.decode(),
            each.headings,
            Range(each.start, each.end),
            Range(each.first_line, each.last_line),
            each.page,
        )
        for position, each in ((chunk.position, chunk.record) for chunk in read)
    ]
    total = stored.record.chunks
    more = offset + limit if offset + limit < total else None
    return Chunks(place.lineage.store, stored.record.path, found, total, more, bool(place.remote))


def list_documents(
    parts: Parts,
    path: str = "/",
    *,
    store: str | None = None,
    recursive: bool = False,
    deleted: bool = False,
    after: str = "",
    limit: int = 1000,
    peers: bool = True,
) -> Listing:
    """What lies in a folder of a store; or with `deleted`, the notes there that can be brought back."""
    if not 1 <= limit <= MOST_ENTRIES:
        raise BadInputError(f"Ask for 1 to {MOST_ENTRIES:,} entries.")
    if not (found := _folder(parts, path, store, peers)):
        return Listing(DEFAULT_STORE, [], None, False)
    place, path = found
    store = place.lineage.store
    if deleted:
        with parts.own_store(store).read() as snapshot:
            gone = versions.notes_at(snapshot, path, only_deleted=True)
        entries = [ListEntry(each.path, "deleted", each.id, modified_at=iso(each.deleted or 0)) for each in gone]
        return Listing(store, entries, None, False)
    with _pager(parts, place, recursive) as page:
        entries, more = views.list_entries(page, path, after, recursive, limit)
    if not entries and not after and path != "/":
        entries = [views.entry_of(_record_at(place, path))]
    return Listing(store, entries, more, bool(place.remote))


def tree(parts: Parts, path: str = "/", *, store: str | None = None, max_depth: int | None = None) -> Branch:
    """A store's folders and documents, with how many documents each holds."""
    if max_depth is not None and max_depth < 1:
        raise BadInputError("The depth is 1 or more.")
    depth = min(max_depth or _MOST_TREE_DEPTH, _MOST_TREE_DEPTH)
    if not (found := _folder(parts, path, store, True)):
        return Branch(rooted(path))
    place, path = found
    if place.store:
        with place.store.read() as snapshot:
            return views.grow_tree(path, documents.paths_under(snapshot, path), depth)
    listing = list_documents(parts, f"{place.lineage.store}:{path}", recursive=True, limit=MOST_ENTRIES)
    return views.grow_tree(path, (entry.path for entry in listing.entries), depth)


def links(parts: Parts, path: str, *, store: str | Sequence[str] | None = None) -> Links:
    """What a document links to, and what links to it."""
    try:
        place, id = locate(parts, path, listed(store), False)
    except NoMirrorError:
        raise RefusedError("Links in a friend's store need a mirror of it. Run `kith mirror`, if you may.") from None
    with opened_document(parts, place, id) as (snapshot, stored):
        out = [_link(target, found) for target, found in link_rows.outgoing(snapshot, stored)]
        back = [_link(found.record.path, found) for found in link_rows.incoming(snapshot, stored)]
    return Links(place.lineage.store, stored.record.path, out, back)


def _folder(parts: Parts, text: str, store: str | None, peers: bool) -> tuple[Place, str] | None:
    """The store to list, and the folder as that store spells it. None if there are no stores yet."""
    name, address = folder_in(parts, text, store)
    if not (name := name or _usual_store(parts)):
        return None
    place = place_of(parts, name, peers)
    if not place.store:
        return place, path_for_peer(address)
    path = rooted(address.reference)
    with place.store.read() as snapshot:
        stored = documents.with_id(snapshot, address.id) if address.id else None
        return place, stored.record.path if stored else places.spelling(snapshot.db, path) or path


def _usual_store(parts: Parts) -> str | None:
    names = parts.catalogue.names()
    if len(names) > 1 and DEFAULT_STORE not in names:
        raise BadInputError(f"Say which store, with -s: {', '.join(names)}.")
    return DEFAULT_STORE if DEFAULT_STORE in names else next(iter(names), None)


@contextlib.contextmanager
def _pager(parts: Parts, place: Place, recursive: bool) -> Iterator[Pager]:
    if place.store:
        with place.store.read() as snapshot:
            yield lambda *window: [stored.record for stored in documents.under(snapshot, *window)]
    elif place.remote:
        yield reading.Browser(parts.network, place.remote, shallow=not recursive)


def _record_at(place: Place, path: str) -> DocumentRecord:
    if place.store:
        with place.store.read() as snapshot:
            if stored := documents.at_path(snapshot, path):
                return stored.record
    raise NotFoundError(f"There is nothing at {path} in {place.lineage.store}. See `kith tree`.")


def _get_version(parts: Parts, reference: str, stores: list[str], version: int, lines: str | None) -> Document:
    store, id = locate_note(parts, reference, stores)
    place = Place(parts.lineage(store), store)
    with store.read() as snapshot:
        note = writing.require(snapshot, id, deleted=True)
        content, written = writing.content_of(snapshot, note, version), _written(snapshot, note.id, version)
    record = writing.draft_for(content, written).with_id(note.id).record
    return _document(parts, place, record, content.body, content.cited, lines, None, "", version)


def _document(
    parts: Parts,
    place: Place,
    record: DocumentRecord,
    text: bytes,
    cited: Sequence[bytes],
    lines: str | None,
    provenance: Provenance | None,
    uri: str = "",
    version: int | None = None,
) -> Document:
    text, held, total = views.cut_lines(text, lines)
    named: dict[str, Any] = {name: getattr(record, name) for name in ("path", "id", "type", "tags", "metadata", "refs")}
    return Document(
        **named,
        store=place.lineage.store,
        uri=uri or place.lineage.uri(record.path),
        title=title_of(record),
        text=text.decode(),
        lines=held,
        total_lines=total,
        content_hash=text_cid(record.text),
        cites=list(_quoted(parts, cited)),
        version=version,
        modified_at=iso(record.modified),
        provenance=provenance,
        untrusted=bool(place.remote),
    )


def _quoted(parts: Parts, proofs: Sequence[bytes]) -> Iterator[Citation]:
    """A friend may have signed a note whose proofs are false. Those are left out."""
    for proof in proofs:
        with contextlib.suppress(InvalidError):
            yield citation_from(proof, parts.name_for, parts.identity.key)


def _written(snapshot: Snapshot, id: str, version: int) -> int:
    return next(each.written for each in versions.history(snapshot, id) if each.number == version)


def _link(target: str, found: Stored | None) -> Link:
    if not found:
        return Link(target, None, None, None)
    return Link(target, found.record.path, found.record.id, title_of(found.record))
