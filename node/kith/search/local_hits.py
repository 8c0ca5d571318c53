"""Reads passages from a store on this disk, and checks them against its signed head, so that damage is never cited."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from kith.ingest.sources.addresses import uris_of
from kith.search.citations import Hit, Lineage
from kith.store import manifest
from kith.store.content import chunks
from kith.store.store import Snapshot
from kith.support.memo import Memo
from kith_protocol.manifest import DocumentRecord, Head, verified_head
from kith_protocol.proofs import Inclusion, Passage, check_chunk, verified_document

_MOST_BYTES_KEPT = 2_000_000  # of each store's encoded records and proofs, which is about 3,000 documents


class _Proven(NamedTuple):
    inclusion: Inclusion
    record: DocumentRecord
    uri: str


def verified_hits(snapshot: Snapshot, lineage: Lineage, ids: Sequence[int]) -> dict[int, Hit]:
    """Those of the chunks that still exist. A document is checked once for as long as the store is unchanged."""
    state, found = snapshot.state, chunks.read(snapshot, ids)
    head, kept = verified_head(state.head), snapshot.store.derived(snapshot, _start_keeping)
    documents = kept.get([chunk.document for chunk in found.values()], partial(_prove, snapshot, head))
    hits = {}
    for id, inclusion in manifest.chunk_inclusions(snapshot, found).items():
        document, chunk = documents[found[id].document], found[id].record
        check_chunk(document.record, inclusion, chunk)
        passage = Passage(document.inclusion, inclusion)
        hits[id] = Hit(lineage, state.head, head, passage, document.record, chunk, document.uri, state.synced_at)
    return hits


def _start_keeping(snapshot: Snapshot, earlier: object, since: int) -> Memo[int, _Proven]:
    return Memo(_MOST_BYTES_KEPT, lambda each: len(each.inclusion.record) + len(each.inclusion.path))


def _prove(snapshot: Snapshot, head: Head, numbers: list[int]) -> dict[int, _Proven]:
    inclusions = manifest.inclusions(snapshot, numbers)
    records = {number: verified_document(head, inclusion) for number, inclusion in inclusions.items()}
    uris = uris_of(snapshot, list(records.values()))
    return {number: _Proven(inclusions[number], each, uris.get(each.id, "")) for number, each in records.items()}
