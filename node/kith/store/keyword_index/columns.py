"""Each chunk's document, length and text key, in memory by chunk id; and which chunks a filter lets through."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, json
from numpy.typing import NDArray

from kith.store.content import facets
from kith.store.content.chunks import listed
from kith.store.keyword_index.postings import Ids, parse_ids
from kith.store.sqlite import arrays
from kith.store.store import Snapshot
from kith_protocol.messages import Filters

Mask = NDArray[np.bool_]

_LAYOUT = np.dtype([("document", "<u4"), ("length", "<u2"), ("text_key", "<i8")])  # as `writing.LAYOUT` packs it
_MASKS_KEPT = 8


class Columns(Struct):
    document: NDArray[np.uint32]  # 0 where the chunk is gone
    length: NDArray[np.float32]  # infinite where the chunk is gone, which gives its postings no weight
    text_key: NDArray[np.int64]
    masks: dict[bytes, Mask] = {}  # of the latest filters
    sizes: NDArray[np.intp] | None = None  # see `document_sizes`


def grown(held: NDArray[np.generic] | None, size: int, dtype: type, *shape: int) -> NDArray:  # type: ignore[type-arg]
    """A copy with room for `size` chunks: other threads may still be searching the old array."""
    array = np.zeros((-(-size // arrays.BLOCK) * arrays.BLOCK, *shape), dtype)  # type: ignore[var-annotated]
    if held is not None:
        array[: len(held)] = held
    return array


def columns(snapshot: Snapshot) -> Columns:
    return snapshot.store.derived(snapshot, _load)


def _load(snapshot: Snapshot, held: Columns | None, since: int) -> Columns:
    blocks = list(arrays.changed(snapshot.db, "chunks", since))
    if held and not blocks:
        return Columns(held.document, held.length, held.text_key)
    document = grown(held.document if held else None, snapshot.state.next_chunk, np.uint32)
    length = grown(held.length if held else None, snapshot.state.next_chunk, np.float32)
    text_key = grown(held.text_key if held else None, snapshot.state.next_chunk, np.int64)
    for chunks, data in blocks:
        block = np.frombuffer(data, _LAYOUT) if data else np.zeros(arrays.BLOCK, _LAYOUT)
        document[chunks], text_key[chunks] = block["document"], block["text_key"]
        length[chunks] = np.where(block["document"], block["length"], np.inf)
    return Columns(document, length, text_key)


def document_sizes(snapshot: Snapshot) -> NDArray[np.intp]:
    """Each document's length in terms, by its number."""
    held = columns(snapshot)
    if held.sizes is None:
        held.sizes = np.bincount(held.document, np.where(held.document, held.length, 0)).astype(np.intp)
    return held.sizes


def chunks_by_document(snapshot: Snapshot, numbers: Sequence[int]) -> dict[int, Ids]:
    """The ids of each document's chunks, in the order of its text."""
    own = """SELECT value,
                 (SELECT group_concat(id) FROM (SELECT id FROM chunks WHERE document = value ORDER BY position))
             FROM json_each(?)"""
    return {number: parse_ids(ids) for number, ids in snapshot.db.execute(own, (listed(numbers),))}


def passing(snapshot: Snapshot, filters: Filters) -> Mask | None:
    """Which chunks pass the filters, or None if there are no filters."""
    if filters == facets.NO_FILTERS:
        return None
    held, key = columns(snapshot), json.encode(filters)
    if (mask := held.masks.get(key)) is None:
        passed = np.zeros(int(held.document.max(initial=0)) + 1, np.bool_)
        numbers = parse_ids(facets.passing(snapshot.db, filters))
        passed[numbers[numbers < len(passed)]] = True
        mask = passed.take(held.document)
        if len(held.masks) >= _MASKS_KEPT:
            held.masks.clear()
        held.masks[key] = mask
    return mask
