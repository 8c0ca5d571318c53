"""Makes a citation from a verified passage. All that it shows of the document comes from inside the proof."""

from copy import copy
from urllib.parse import quote

from msgspec import Struct

from kith.search.results import Citation, Copy, Person, Provenance, Range, Score, Served
from kith.store.content.dates import date_of
from kith.store.content.draft import title_of
from kith.store.content.scans import is_recognised
from kith.support.times import iso
from kith_protocol.cid import record_cid, text_cid
from kith_protocol.codec import to_base64
from kith_protocol.grants import Link
from kith_protocol.manifest import ChunkRecord, DocumentRecord, Head
from kith_protocol.proofs import Passage, write_proof


class Lineage(Struct, frozen=True):
    """How a store comes to this node, under the user's own names."""

    store: str
    origin: Person
    served: Served = "local"
    via: tuple[Person, ...] = ()
    share_path: tuple[Link, ...] = ()
    trust: float = 1.0
    keeper: Person | None = None
    synced_at: int | None = None  # when the origin last vouched for the keeper's copy

    def uri(self, path: str) -> str:
        return f"kith://{self.origin.id}/{quote(self.store.rpartition('/')[2] + path)}"

    def provenance(self, head: Head, document: DocumentRecord, synced_at: int | None = None) -> Provenance:
        synced_at = self.synced_at if synced_at is None else synced_at
        synced = None if synced_at is None else iso(synced_at)
        return Provenance(
            self.origin, self.via, self.served, head.cid, head.seq, iso(document.indexed), True, synced, self.keeper
        )


class Hit(Struct, frozen=True):
    """A passage whose proofs have been checked."""

    lineage: Lineage
    signed_head: bytes
    head: Head
    passage: Passage
    document: DocumentRecord
    chunk: ChunkRecord
    uri: str = ""  # only for the user's own files and pages
    synced_at: int | None = None

    def proof(self) -> str:
        return to_base64(write_proof(self.signed_head, self.lineage.share_path, self.passage))

    def provenance(self) -> Provenance:
        return self.lineage.provenance(self.head, self.document, self.synced_at)


def cite(hit: Hit, score: Score, copies: tuple[Hit, ...] = ()) -> Citation:
    document, chunk = hit.document, hit.chunk
    return Citation(
        store=hit.lineage.store,
        path=document.path,
        uri=hit.uri or hit.lineage.uri(document.path),
        document_id=document.id,
        content_hash=text_cid(document.text),
        chunk_id=record_cid(hit.passage.chunk.record),
        title=title_of(document),
        type=document.type,
        heading_path=chunk.headings,
        snippet=chunk.text.decode(),
        span=Range(chunk.start, chunk.end),
        lines=Range(chunk.first_line, chunk.last_line),
        page=chunk.page,
        tags=document.tags,
        metadata={key: copy(value) for key, value in document.metadata.items()},  # the record is kept for others
        score=score,
        provenance=hit.provenance(),
        also_in=tuple(Copy(each.lineage.store, each.document.path, each.provenance()) for each in copies),
        date=str(date_of(document)),
        untrusted=hit.lineage.served != "local",
        recognised=is_recognised(document.metadata, chunk.page),
    )
