"""Applies an origin's changes to its mirror. The write commits only if the result has the signed root."""

from collections.abc import Iterable, Sequence

import apsw
from msgspec import Struct, structs

from kith.store.content import chunks, documents, news, originals
from kith.store.content.draft import Draft
from kith.store.manifest import Tree
from kith.store.store import Snapshot
from kith.store.writing.rows import Rows, drop_vectors
from kith.support.times import now_ms
from kith_protocol import merkle
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import DocumentRecord, verified_head

_VECTORS_AT_ONCE = 4096


class Arrival(Struct, frozen=True):
    slot: int
    draft: Draft
    vectors: list[bytes]  # for each chunk; empty where there is none


class Changes(Struct):
    added: int = 0
    updated: int = 0
    removed: int = 0


def apply(
    snapshot: Snapshot, signed: bytes, slots: Sequence[int], arrivals: Iterable[Arrival], fingerprint: str
) -> Changes:
    state, head, changes = snapshot.state, verified_head(signed), Changes()
    rows, tree = Rows(snapshot), Tree(snapshot, head.seq)
    if fingerprint and state.fingerprint not in ("", fingerprint):
        drop_vectors(snapshot)
    displaced = set(tree.vacate([*slots, *range(head.size, state.documents)]))
    if state.documents - len(displaced) + len(slots) != head.size:
        raise InvalidError("its documents do not fill its manifest")
    rows.free_paths(list(displaced))
    waiting: dict[int, bytes] = {}
    for arrival in arrivals:
        snapshot.store.traffic.give_way()
        old = documents.with_id(snapshot, arrival.draft.record.id)
        try:
            number, record = rows.save(arrival.draft, old)
            tree.place(arrival.slot, number, merkle.leaf_hash(record))
        except apsw.ConstraintError:
            raise InvalidError("two of its documents have one path or id") from None
        displaced.discard(number)
        originals.note(snapshot.db, number, arrival.draft.record)
        seq = head.seq if state.head else news.UNKNOWN_SEQ
        news.note(snapshot.db, number, arrival.draft.record, old.record if old else None, seq)
        changes.added += not old
        changes.updated += bool(old and _differs(old.record, arrival.draft.record))
        if fingerprint and any(arrival.vectors):
            ids = chunks.cuts(snapshot, number, 0, len(arrival.vectors))
            waiting |= {id: vector for id, vector in zip(ids, arrival.vectors, strict=True) if vector}
        if len(waiting) >= _VECTORS_AT_ONCE:
            add_vectors(snapshot, waiting, fingerprint)
    add_vectors(snapshot, waiting, fingerprint)
    for number in displaced:
        rows.remove(number)
    rows.flush()
    state.documents, changes.removed = head.size, len(displaced)
    if tree.root() != head.root:
        raise InvalidError("its documents do not add up to its signed manifest")
    state.head, state.seq, state.synced_at = signed, head.seq, now_ms()
    return changes


def _differs(old: DocumentRecord, new: DocumentRecord) -> bool:
    """A document that was only indexed again, as after a restore, has not been updated."""
    return structs.replace(old, indexed=new.indexed) != new


def add_vectors(snapshot: Snapshot, waiting: dict[int, bytes], fingerprint: str) -> None:
    """Store vectors that were made elsewhere, by chunk id, and empty `waiting`."""
    if waiting:
        import numpy as np

        from kith.store.vector_index import vectors

        snapshot.state.fingerprint = fingerprint
        vectors.add(
            snapshot, list(waiting), np.frombuffer(b"".join(waiting.values()), np.int8).reshape(len(waiting), -1)
        )
        waiting.clear()
