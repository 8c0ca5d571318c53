"""Scores chunks by their int8 vectors.

sqlite-vec scores a vector where it lies, but finding its row takes several times as long as that. So a process that
goes on searching a store copies the vectors into memory, a few with each search, as far as a budget allows.
"""

import weakref
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kith.store.content.chunks import listed, stored_vectors
from kith.store.keyword_index.postings import Ids
from kith.store.store import Snapshot
from kith.store.vector_index.codebook import codebook_stamp
from kith.store.vector_index.vectors import between

MOST_BYTES_COPIED = 64 << 20  # for all the stores of a process
COPIED_WITH_A_SEARCH = 2048  # vectors


class _Copy:
    """The vectors of a store's first chunks, by id. A chunk keeps its vector until the store gets a new codebook."""

    def __init__(self, snapshot: Snapshot) -> None:
        dimensions = snapshot.db.execute("SELECT length(vector) FROM vectors LIMIT 1").get or 1
        room = MOST_BYTES_COPIED - sum(each.vectors.nbytes for each in list(_copies.values()))
        count = min(snapshot.state.next_chunk, max(room, 0) // dimensions) if snapshot.state.embedded else 0
        # The last row stays empty, and stands for every later chunk.
        self.vectors: NDArray[np.int8] = np.zeros((count + 1, dimensions), np.int8)
        self.lengths = np.zeros(count + 1)  # 0 for one that is not here
        self._searches = 0
        _copies[id(self)] = self

    def extend(self, snapshot: Snapshot) -> None:
        """The first search copies nothing, since a command makes no other."""
        first = (self._searches - 1) * COPIED_WITH_A_SEARCH
        self._searches += 1
        if 0 <= first < len(self.lengths) - 1:
            ids, vectors = between(snapshot, first, min(first + COPIED_WITH_A_SEARCH, len(self.lengths) - 1))
            if len(ids):
                self.vectors[ids] = vectors
                self.lengths[ids] = _lengths(vectors.astype(np.float32))


_copies: weakref.WeakValueDictionary[int, _Copy] = weakref.WeakValueDictionary()


def cosines_of(snapshot: Snapshot, query: bytes, chunks: Ids) -> NDArray[np.float64]:
    """The cosine of each chunk's vector to the query's; NaN for a chunk that has none."""
    copy = snapshot.store.derived(snapshot, _copy_of)
    copy.extend(snapshot)
    direction = np.frombuffer(query, np.int8).astype(np.float32)
    lengths = copy.lengths.take(chunks, mode="clip") * _lengths(direction)
    products = np.vecdot(copy.vectors.take(chunks, axis=0, mode="clip").astype(np.float32), direction)
    elsewhere = lengths == 0
    # In single precision, as sqlite-vec gives them, so that a score does not depend on where its vector was.
    distances = (1 - products / np.where(elsewhere, 1, lengths)).astype(np.float32).astype(np.float64)
    if elsewhere.any():
        distances[elsewhere] = _stored_distances(snapshot, query, chunks[elsewhere])
    return 1 - distances


def vectors_of(snapshot: Snapshot, chunks: list[int]) -> Sequence[bytes]:
    """Empty for a chunk that has none."""
    copy = snapshot.store.derived(snapshot, _copy_of)
    if copy.lengths.take(chunks, mode="clip").all():
        return [vector.tobytes() for vector in copy.vectors.take(chunks, axis=0)]
    return stored_vectors(snapshot, chunks)


def _stored_distances(snapshot: Snapshot, query: bytes, chunks: Ids) -> NDArray[np.float64]:
    each = """SELECT (SELECT vec_distance_cosine(vec_int8(vector), vec_int8(?1)) FROM vectors WHERE chunk = value)
              FROM json_each(?2)"""
    return np.array(snapshot.db.execute(each, (query, listed(chunks.tolist()))).get, np.float64, ndmin=1)


def _lengths(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.sqrt(np.vecdot(vectors, vectors), dtype=np.float64)


def _copy_of(snapshot: Snapshot, held: _Copy | None, since: int) -> _Copy:
    if held and snapshot.state.embedded and codebook_stamp(snapshot) <= since:
        return held
    _copies.pop(id(held), None)  # its share of the budget passes to the new one
    return _Copy(snapshot)
