"""Approximate nearest neighbours: probes the IVF cells nearest a query, and compares codes by Hamming distance."""

import functools
from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kith.store.keyword_index.columns import Mask, grown
from kith.store.keyword_index.postings import Ids
from kith.store.sqlite import arrays
from kith.store.store import Snapshot
from kith.store.vector_index.codebook import Codebook, codebook_stamp, load_codebook, unit

_ROWS_TURNED_AT_ONCE = 4096  # these stay in the processor's cache


class _Codes(Struct, frozen=True):
    """A store's IVF index, in memory."""

    codebook: Codebook
    cell: NDArray[np.uint16]  # by chunk id; 0 for a chunk with no vector
    bits: NDArray[np.uint64]  # by chunk id
    members: Ids  # the inverted lists: the chunks that have a vector, cell by cell
    edges: Ids  # where each cell begins in `members`
    by_word: NDArray[np.uint64]  # the members' bits, with a row for each word, which is quickest to scan


def scan_budget(vectors: int) -> int:
    """How many codes a search reads. Cells differ in size, so this is fixed, and not their number (nprobe)."""
    return int(8_000 + vectors * 0.025)


def neighbours(snapshot: Snapshot, query: bytes, allowed: Mask | None) -> tuple[Ids, NDArray[np.int16]]:
    """Chunks that may be near the query, and how many sign bits each shares with it."""
    codes = snapshot.store.derived(snapshot, _load)
    centred = _direction(query) - codes.codebook.mean
    if allowed is None:
        cells = next(_outward(codes, centred))
        ids = np.concatenate([codes.members[cell] for cell in cells])
        words = np.concatenate([codes.by_word[:, cell] for cell in cells], axis=1)
    else:
        ids = _shortlist(codes, centred, allowed)
        words = codes.bits.take(ids, axis=0).T
    alike = np.bitwise_xor(words, ~codes.codebook.bits(centred)[:, None], order="C")
    return ids, np.add.reduce(np.bitwise_count(alike), axis=0, dtype=np.int16)


@functools.lru_cache(maxsize=4)
def _direction(query: bytes) -> NDArray[np.float32]:
    """Made once for all the stores of a search."""
    return unit(np.frombuffer(query, np.int8))


def _outward(codes: _Codes, centred: NDArray[np.float32]) -> Iterator[list[slice]]:
    """Cells as slices of `members`, nearest first: a budget's worth, and then as many again as all before."""
    order = (-np.vecdot(codes.codebook.centres, centred)).argsort()
    starts, ends = codes.edges.take(order), codes.edges.take(order + 1)
    reach, done, wanted = (ends - starts).cumsum(), 0, scan_budget(len(codes.members))
    while done < len(order):
        upto = max(int(reach.searchsorted(wanted)) + 1, done + 1)
        yield list(map(slice, starts[done:upto].tolist(), ends[done:upto].tolist()))
        done, wanted = upto, wanted * 2


def _shortlist(codes: _Codes, centred: NDArray[np.float32], allowed: Mask) -> Ids:
    """The chunks to compare under a filter: all that a narrow one allows, or else the nearest cells' members."""
    budget = scan_budget(len(codes.members))
    if np.count_nonzero(allowed) <= budget * 2:
        ids = allowed.nonzero()[0]
        return ids[codes.cell.take(ids) > 0]
    found = []
    # A filter may empty the nearest cells, so go on outward until enough chunks have passed.
    for cells in _outward(codes, centred):
        ids = np.concatenate([codes.members[cell] for cell in cells])
        found.append(ids[allowed.take(ids)])
        if sum(map(len, found)) >= budget * 0.75:
            break
    return np.concatenate(found)


def _load(snapshot: Snapshot, held: _Codes | None, since: int) -> _Codes:
    """Bring `held` up to date with the blocks written after the stamp `since`, in copies that no search is reading."""
    if codebook_stamp(snapshot) > since:
        held, since = None, -1
    codebook = held.codebook if held else load_codebook(snapshot)
    cell = grown(held.cell if held else None, snapshot.state.next_chunk, np.uint16)
    bits = None
    for chunks, data in arrays.changed(snapshot.db, "codes", since):
        if bits is None:
            bits = grown(held.bits if held else None, len(cell), np.uint64, codebook.words)
        block = np.frombuffer(data, codebook.layout) if data else np.zeros(arrays.BLOCK, codebook.layout)
        cell[chunks], bits[chunks] = block["cell"], block["bits"]
    if bits is None:
        if held:
            return _Codes(codebook, cell, held.bits, held.members, held.edges, held.by_word)
        bits = grown(None, len(cell), np.uint64, codebook.words)
    edges = np.bincount(cell, minlength=len(codebook.centres) + 1).cumsum()
    members = cell.argsort(kind="stable")[edges[0] :]
    by_word = np.empty((codebook.words, len(members)), np.uint64)
    for at in range(0, len(members), _ROWS_TURNED_AT_ONCE):
        rows = slice(at, at + _ROWS_TURNED_AT_ONCE)
        by_word[:, rows] = bits.take(members[rows], axis=0).T
    return _Codes(codebook, cell, bits, members, edges - edges[0], by_word)
