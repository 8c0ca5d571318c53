"""Merkle trees with the hashing and inclusion proofs of RFC 9162.

A stored tree numbers its nodes in order: leaf i is at position 2i, and the node whose right half begins at leaf i is
at 2i - 1. So positions are dense, and stay the same as the tree grows and shrinks.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256

from kith_protocol.errors import InvalidError

EMPTY_ROOT = sha256().digest()


def leaf_hash(record: bytes) -> bytes:
    return sha256(b"\0" + record).digest()


def _split(low: int, high: int) -> int:
    return low + (1 << (high - low - 1).bit_length() - 1)


def _position(low: int, high: int) -> int:
    return 2 * low if high - low == 1 else 2 * _split(low, high) - 1


def build(leaves: Sequence[bytes]) -> tuple[bytes, list[bytes]]:
    """The root, and every node by its position."""
    nodes = [b""] * (2 * len(leaves) - 1)
    nodes[::2] = level = leaves
    width = 1
    while len(level) > 1:
        above = [sha256(b"\1" + left + right).digest() for left, right in zip(level[::2], level[1::2], strict=False)]
        nodes[2 * width - 1 :: 4 * width] = above
        level, width = [*above, *level[2 * len(above) :]], 2 * width
    return level[0] if level else EMPTY_ROOT, nodes


def update(size: int, leaves: Mapping[int, bytes], stored: Callable[[int], bytes]) -> tuple[bytes, dict[int, bytes]]:
    """The root of a stored tree that now has this size and these new leaves, and the nodes to store for it."""
    changed = sorted(leaves)
    written: dict[int, bytes] = {}

    def node(low: int, high: int) -> bytes:
        touched = bisect_left(changed, low) < bisect_left(changed, high)
        # A change of size alters the right edge, even where no leaf has changed.
        if not touched and (high < size or high - low == 1):
            return stored(_position(low, high))
        if high - low == 1:
            value = leaves[low]
        else:
            value = sha256(b"\1" + node(low, _split(low, high)) + node(_split(low, high), high)).digest()
        written[_position(low, high)] = value
        return value

    return node(0, size) if size else EMPTY_ROOT, written


def path_positions(index: int, size: int) -> list[int]:
    """Where the hashes of a leaf's inclusion proof are stored, from the leaf upward."""
    positions, width = [], 1
    while width < size:
        low = (index ^ width) & -width
        if low + width <= size:
            positions.append(2 * low + width - 1)
        elif low < size:
            positions.append(_position(low, size))
        width *= 2
    return positions


def root_from(record: bytes, index: int, size: int, path: bytes) -> bytes:
    """The root to which an inclusion proof leads. `path` is its hashes, joined."""
    if not 0 <= index < size:
        raise InvalidError("it names a leaf outside its tree")
    value, at, last = sha256(b"\0" + record).digest(), 0, size - 1
    while last:
        if index & 1:
            value, at = sha256(b"\1" + path[at : at + 32] + value).digest(), at + 32
        elif index < last:
            value, at = sha256(b"\1" + value + path[at : at + 32]).digest(), at + 32
        index, last = index >> 1, last >> 1
    if at != len(path):
        raise InvalidError("an inclusion proof has the wrong length")
    return value
