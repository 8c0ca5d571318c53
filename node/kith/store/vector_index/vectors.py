"""Each chunk's vector, as int8, and the code by which it is found (see `kith.store.vector_index.codebook`)."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import json
from numpy.typing import NDArray

from kith.store.keyword_index.postings import Ids
from kith.store.sqlite import arrays
from kith.store.store import Snapshot, Store
from kith.store.vector_index.codebook import Codebook, codebook_stamp, load_codebook, save_codebook, train, unit

_SAMPLE = 50_000  # vectors that k-means is trained on


def quantise(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """Scalar quantisation. Cosines ignore length, so each vector fills the range and no scale is kept."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.rint(vectors * (127 / largest)).astype(np.int8)


def add(snapshot: Snapshot, chunks: Sequence[int], vectors: NDArray[np.int8]) -> None:
    """Give chunks their vectors, except any that was deleted or embedded meanwhile."""
    waiting = {
        chunk
        for (chunk,) in snapshot.db.execute(
            "DELETE FROM unembedded WHERE chunk IN (SELECT value FROM json_each(?)) RETURNING chunk",
            (json.encode(chunks).decode(),),
        )
    }
    kept = [(row, chunk) for row, chunk in enumerate(chunks) if chunk in waiting]
    if not kept:
        return
    codes = load_codebook(snapshot, vectors.shape[1]).encode(vectors)
    snapshot.db.executemany(
        "INSERT INTO vectors VALUES (?, ?)", ((chunk, vectors[row].tobytes()) for row, chunk in kept)
    )
    arrays.write(snapshot.db, "codes", {chunk: codes[row].tobytes() for row, chunk in kept}, snapshot.state.stamp)
    snapshot.state.embedded += len(kept)
    snapshot.state.coded_since += len(kept)


def between(snapshot: Snapshot, first: int, end: int) -> tuple[Ids, NDArray[np.int8]]:
    """Those of a range of chunks that have a vector, and their vectors."""
    within = "SELECT chunk, vector FROM vectors WHERE chunk >= ? AND chunk < ?"
    return _stack(snapshot.db.execute(within, (first, end)).fetchall())


def retrain(store: Store) -> None:
    """Fit the codebook to the vectors that the store holds now, and code them all again.

    That takes a minute at a million, so it is done without the lock, and the write only catches up.
    """
    with store.read() as snapshot:
        fingerprint, count = snapshot.state.fingerprint, snapshot.state.embedded
        # A multiplicative hash samples evenly, whatever pattern deletions have left in the ids.
        sample = "SELECT chunk, vector FROM vectors WHERE chunk * 2654435761 % 4294967296 <= ?"
        _, vectors = _stack(snapshot.db.execute(sample, (2**32 * _SAMPLE // max(count, 1),)).fetchall())
        if not len(vectors):
            return
        codebook, stamp = train(unit(vectors), count), snapshot.state.stamp
        blocks = {
            block: _coded(snapshot, codebook, block)
            for block in range(math.ceil(snapshot.state.next_chunk / arrays.BLOCK))
        }
    with store.write() as snapshot:
        state = snapshot.state
        if state.fingerprint == fingerprint and codebook_stamp(snapshot) <= stamp:
            for block in [chunks.start // arrays.BLOCK for chunks, _ in arrays.changed(snapshot.db, "codes", stamp)]:
                blocks[block] = _coded(snapshot, codebook, block)
            for block, codes in blocks.items():
                arrays.write_block(snapshot.db, "codes", block, codes, state.stamp)
            save_codebook(snapshot, codebook)
            state.trained_on, state.coded_since = state.embedded, 0


def _coded(snapshot: Snapshot, codebook: Codebook, block: int) -> bytes:
    """One block of codes, made afresh from its chunks' vectors."""
    first, codes = block * arrays.BLOCK, np.zeros(arrays.BLOCK, codebook.layout)
    chunks, vectors = between(snapshot, first, first + arrays.BLOCK)
    if len(chunks):
        codes[chunks - first] = codebook.encode(vectors)
    return codes.tobytes()


def _stack(rows: list[tuple[int, bytes]]) -> tuple[Ids, NDArray[np.int8]]:
    flat = np.frombuffer(b"".join(vector for _, vector in rows), np.int8)
    return np.array([chunk for chunk, _ in rows], np.intp), flat.reshape(len(rows), -1 if rows else 0)
