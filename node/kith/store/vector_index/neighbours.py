"""Approximate nearest neighbours: probes the IVF cells nearest a query, and compares codes by Hamming distance."""

import functools

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kith.store.keyword_index.columns import Mask, grown
from kith.store.keyword_index.postings import Ids
from kith.store.sqlite import arrays
from kith.store.store import Snapshot
from kith.store.vector_index.codebook import Codebook, codebook_stamp, load_codebook, unit


class _Codes(Struct, frozen=True):
    """A store's IVF index, in memory."""

    codebook: Codebook
    cell: NDArray[np.uint16]  # by chunk id; 0 for a chunk with no vector
    bits: NDArray[np.uint64]  # by chunk id
    members: Ids  # the inverted lists: the chunks that have a vector, cell by cell
    edges: Ids  # where each cell begins in `members`
    flat: NDArray[np.uint64] | None  # with a single cell, the members' bits word by word, which is quickest to scan


def scan_budget(vectors: int) -> int:
    """How many codes a search reads. Cells differ in size, so this is fixed, and not their number (nprobe)."""
    return int(8_000 + vectors * 0.025)


def neighbours(snapshot: Snapshot, query: bytes, allowed: Mask | None) -> tuple[Ids, NDArray[np.int16]]:
    """Chunks that may be near the query, and how many sign bits each shares with it."""
    codes = snapshot.store.derived(snapshot, _load)
    centred = _direction(query) - codes.codebook.mean
    ids = _shortlist(codes, centred, allowed)
    words = codes.flat if ids is codes.members and codes.flat is not None else codes.bits.take(ids, axis=0).T
    alike = np.bitwise_xor(words, ~codes.codebook.bits(centred)[:, None], order="C")
    return ids, np.add.reduce(np.bitwise_count(alike), axis=0, dtype=np.int16)


@functools.lru_cache(maxsize=4)
def _direction(query: bytes) -> NDArray[np.float32]:
    """Made once for all the stores of a search."""
    return unit(np.frombuffer(query, np.int8))


def _shortlist(codes: _Codes, centred: NDArray[np.float32], allowed: Mask | None) -> Ids:
    """The chunks to compare: all that a narrow filter allows, or else the nearest cells' members."""
    budget = scan_budget(len(codes.members))
    if allowed is not None and np.count_nonzero(allowed) <= budget * 2:
        ids = allowed.nonzero()[0]
        return ids[codes.cell.take(ids) > 0]
    if codes.flat is not None:
        return codes.members if allowed is None else codes.members[allowed.take(codes.members)]
    sizes = codes.edges[1:] - codes.edges[:-1]
    order = (-np.vecdot(codes.codebook.centres, centred)).argsort()
    reach = sizes.take(order).cumsum()
    starts, ends = codes.edges.take(order).tolist(), codes.edges.take(order + 1).tolist()
    found, count, done, wanted = [], 0, 0, budget
    # A filter may empty the nearest cells, so go on outward until enough chunks have passed.
    while done < len(order) and count < budget * 0.75:
        upto = max(int(reach.searchsorted(wanted)) + 1, done + 1)
        ids = np.concatenate([codes.members[a:b] for a, b in zip(starts[done:upto], ends[done:upto], strict=True)])
        found.append(ids if allowed is None else ids[allowed.take(ids)])
        count, done, wanted = count + len(found[-1]), upto, wanted * 2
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
            return _Codes(codebook, cell, held.bits, held.members, held.edges, held.flat)
        bits = grown(None, len(cell), np.uint64, codebook.words)
    edges = np.bincount(cell, minlength=len(codebook.centres) + 1).cumsum()
    members = cell.argsort(kind="stable")[edges[0] :]
    flat = bits.take(members, axis=0).T.copy() if len(codebook.centres) == 1 else None
    return _Codes(codebook, cell, bits, members, edges - edges[0], flat)
