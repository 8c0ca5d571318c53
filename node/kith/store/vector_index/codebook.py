"""The quantisers of an IVF (inverted file) index. They turn a vector into its code.

The coarse quantiser is spherical k-means, and names the cell that the vector lies in. Binary quantisation adds one sign
bit for each dimension.

Signs are taken after centring, since a model's vectors all lean one way. Hamming distance between codes picks
candidates, whose int8 vectors then decide.
"""

import math
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kith.store.store import Snapshot

Floats = NDArray[np.float32]

FLAT_BELOW = 20_000  # vectors; with fewer, a flat scan of all codes is faster than choosing cells to probe
_ROUNDS = 8
_ROWS_AT_ONCE = 4096


def unit(vectors: NDArray[np.int8]) -> Floats:
    """The same directions, at length 1."""
    floats = vectors.astype(np.float32)
    floats /= np.maximum(np.sqrt(np.vecdot(floats, floats)), 1)[..., None]
    return floats


class Codebook(Struct, frozen=True):
    mean: Floats
    centres: Floats  # the cells' centroids, less the mean, and of unit length

    @property
    def words(self) -> int:
        """How many 64-bit words hold a vector's sign bits."""
        return math.ceil(len(self.mean) / 64)

    @property
    def layout(self) -> np.dtype[Any]:
        """Cells count from 1, so that no code is all zeros."""
        return np.dtype([("cell", "<u2"), ("bits", "<u8", (self.words,))])

    def bits(self, centred: Floats) -> NDArray[np.uint64]:
        """The sign bits, padded to whole words."""
        if len(self.mean) % 64 == 0:
            return np.packbits(centred > 0, axis=-1).view("<u8")
        signs = np.zeros((*centred.shape[:-1], self.words * 64), np.bool_)
        signs[..., : len(self.mean)] = centred > 0
        return np.packbits(signs, axis=-1).view("<u8")

    def encode(self, vectors: NDArray[np.int8]) -> NDArray[Any]:
        centred = unit(vectors) - self.mean
        codes = np.empty(len(vectors), self.layout)
        codes["cell"] = _nearest_centre(centred, self.centres) + 1
        codes["bits"] = self.bits(centred)
        return codes


def train(sample: Floats, population: int) -> Codebook:
    """Spherical k-means, on a sample that it may overwrite."""
    mean = sample.mean(axis=0)
    sample -= mean
    cells = 1 if population < FLAT_BELOW else min(int(2 * math.sqrt(population)), len(sample) // 25)
    random = np.random.default_rng(0)
    centres = sample[random.choice(len(sample), cells, replace=False)]
    for _ in range(_ROUNDS if cells > 1 else 0):
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9)
        nearest = _nearest_centre(sample, centres)
        members = np.split(nearest.argsort(), np.bincount(nearest, minlength=cells).cumsum()[:-1])
        centres = np.array(
            [sample[rows if len(rows) else random.integers(len(sample), size=1)].sum(0) for rows in members]
        )
    return Codebook(mean, centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-9))


def load_codebook(snapshot: Snapshot, dimensions: int = 0) -> Codebook:
    """The store's codebook. A write that names the dimensions gives a store without one a blank codebook."""
    if row := snapshot.db.execute("SELECT cells, data FROM codebook").get:
        rows = np.frombuffer(row[1], "<f4").reshape(row[0] + 1, -1)
        return Codebook(rows[0], rows[1:])
    blank = Codebook(np.zeros(dimensions, np.float32), np.zeros((1, dimensions), np.float32))
    save_codebook(snapshot, blank)
    return blank


def save_codebook(snapshot: Snapshot, codebook: Codebook) -> None:
    data = np.vstack([codebook.mean, codebook.centres]).astype("<f4").tobytes()
    snapshot.db.execute(
        "REPLACE INTO codebook (rowid, stamp, cells, data) VALUES (1, ?, ?, ?)",
        (snapshot.state.stamp, len(codebook.centres), data),
    )


def codebook_stamp(snapshot: Snapshot) -> int:
    """The stamp of the write that last trained it."""
    return int(snapshot.db.execute("SELECT stamp FROM codebook").get)


def _nearest_centre(centred: Floats, centres: Floats) -> NDArray[np.intp]:
    parts = range(0, len(centred), _ROWS_AT_ONCE)
    return np.concatenate([(centred[at : at + _ROWS_AT_ONCE] @ centres.T).argmax(axis=1) for at in parts])
