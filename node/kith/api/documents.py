"""Reading documents, wherever they are: notes, sources' files, mirrors and friends' stores."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from kith.api import views
from kith.api.locating import Locating, Place
from kith.api.parts import DEFAULT_STORE, listed, operation
from kith.api.views import Branch, Chunk, Chunks, Document, Entry, Link, Links, Listing, Pager
from kith.errors import BadInputError, NotFoundError
from kith.ingest.sources.mounting import uris_of
from kith.notes import writing
from kith.peers.client import reading
from kith.search.results import Citation, Provenance, Range
from kith.search.verify import citation_from
from kith.store.content import chunks, documents, links, versions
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


class Documents(Locating):
    @operation
    def get(
        self,
        path: str,
        *,
        store: str | Sequence[str] | None = None,
        lines: str | None = None,
        version: int | None = None,
        peers: bool = True,
    ) -> Document:
        """A document's text, by path or id; `lines` is A:B. A friend's is verified, and asked for only if named."""
        if version is not None:
            return self._get_version(path, listed(store), version, lines)
        place, reference = self._locate(path, listed(store), peers)
        if place.remote and not place.store:
            found = reading.fetch_document(self._network, place.remote, reference)
            provenance = place.lineage.provenance(found.head, found.record)
            return self._document(place, found.record, found.text, found.cited, lines, provenance)
        with self._opened(place, reference) as (snapshot, stored):
            record, state = stored.record, snapshot.state
            provenance = place.lineage.provenance(verified_head(state.head), record, state.synced_at)
            text, cited = documents.text_of(snapshot, stored), documents.cited_by(snapshot, stored)
            uri, number = uris_of(snapshot, [record]).get(record.id, ""), versions.latest(snapshot, record.id)
            return self._document(place, record, text, cited, lines, provenance, uri, number or None)

    @operation
    def chunks(
        self,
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
        place, id = self._locate(path, listed(store), False)
        with self._opened(place, id) as (snapshot, stored):
            if around is not None:
                offset = max(chunks.position_at(snapshot, stored.number, around) - (limit - 1) // 2, 0)
            read = chunks.read(snapshot, list(chunks.cuts(snapshot, stored.number, offset, limit))).values()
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

    @operation
    def list_documents(
        self,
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
        path = rooted(path)
        if not (store := store or self._usual_store()):
            return Listing(DEFAULT_STORE, [], None, False)
        if deleted:
            with self._own(store).read() as snapshot:
                gone = versions.notes_at(snapshot, path, only_deleted=True)
            return Listing(
                store,
                [Entry(each.path, "deleted", each.id, modified_at=iso(each.deleted or 0)) for each in gone],
                None,
                False,
            )
        place = self._place(store, peers)
        with self._pager(place) as page:
            entries, more = views.list_entries(page, path, after, recursive, limit)
        if not entries and not after and path != "/":
            entries = [views.entry_of(self._record_at(place, path))]
        return Listing(store, entries, more, bool(place.remote))

    @operation
    def tree(self, path: str = "/", *, store: str | None = None, max_depth: int | None = None) -> Branch:
        """A store's folders and documents, with how many documents each holds."""
        if max_depth is not None and max_depth < 1:
            raise BadInputError("The depth is 1 or more.")
        path, depth = rooted(path), min(max_depth or _MOST_TREE_DEPTH, _MOST_TREE_DEPTH)
        if not (store := store or self._usual_store()):
            return Branch(path)
        if opened := self._place(store, True).store:
            with opened.read() as snapshot:
                return views.grow_tree(path, documents.paths_under(snapshot, path), depth)
        listing = self.list_documents(path, store=store, recursive=True, limit=MOST_ENTRIES)
        return views.grow_tree(path, (entry.path for entry in listing.entries), depth)

    @operation
    def links(self, path: str, *, store: str | None = None) -> Links:
        """What a document links to, and what links to it."""
        place, id = self._locate(path, listed(store), False)
        with self._opened(place, id) as (snapshot, stored):
            out = [_link(target, found) for target, found in links.outgoing(snapshot, stored)]
            back = [_link(found.record.path, found) for found in links.incoming(snapshot, stored)]
        return Links(place.lineage.store, stored.record.path, out, back)

    def _usual_store(self) -> str | None:
        names = self._catalogue.names()
        if len(names) > 1 and DEFAULT_STORE not in names:
            raise BadInputError(f"Say which store, with -s: {', '.join(names)}.")
        return DEFAULT_STORE if DEFAULT_STORE in names else next(iter(names), None)

    @contextlib.contextmanager
    def _pager(self, place: Place) -> Iterator[Pager]:
        if place.store:
            with place.store.read() as snapshot:
                yield lambda *window: [stored.record for stored in documents.under(snapshot, *window)]
        elif place.remote:
            yield reading.Browser(self._network, place.remote)

    def _record_at(self, place: Place, path: str) -> DocumentRecord:
        if place.store:
            with place.store.read() as snapshot:
                if stored := documents.at_path(snapshot, path):
                    return stored.record
        raise NotFoundError(f"There is nothing at {path} in {place.lineage.store}. See `kith tree`.")

    def _get_version(self, reference: str, stores: list[str], version: int, lines: str | None) -> Document:
        reference, stores = self._qualified(reference, stores)
        if len(stores) > 1:
            raise BadInputError("Name the one store that the note is in.")
        place = self._place(self._own(stores[0] if stores else DEFAULT_STORE).name, False)
        assert place.store
        with place.store.read() as snapshot:
            note = writing.require(snapshot, reference, deleted=True)
            content, written = writing.content_of(snapshot, note, version), _written(snapshot, note.id, version)
        record = writing.draft_for(content, written).with_id(note.id).record
        return self._document(place, record, content.body, content.cited, lines, None, "", version)

    def _document(
        self,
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
        named: dict[str, Any] = {
            name: getattr(record, name) for name in ("path", "id", "type", "tags", "metadata", "refs")
        }
        return Document(
            **named,
            store=place.lineage.store,
            uri=uri or place.lineage.uri(record.path),
            title=title_of(record),
            text=text.decode(),
            lines=held,
            total_lines=total,
            content_hash=text_cid(record.text),
            cites=list(self._quoted(cited)),
            version=version,
            modified_at=iso(record.modified),
            provenance=provenance,
            untrusted=bool(place.remote),
        )

    def _quoted(self, proofs: Sequence[bytes]) -> Iterator[Citation]:
        """A friend may have signed a note whose proofs are false. Those are left out."""
        for proof in proofs:
            with contextlib.suppress(InvalidError):
                yield citation_from(proof, self._name_for, self._network.identity.key)


def _written(snapshot: Snapshot, id: str, version: int) -> int:
    return next(each.written for each in versions.history(snapshot, id) if each.number == version)


def _link(target: str, found: Stored | None) -> Link:
    return (
        Link(target, found.record.path, found.record.id, title_of(found.record))
        if found
        else Link(target, None, None, None)
    )
