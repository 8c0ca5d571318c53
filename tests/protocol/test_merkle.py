from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kith_protocol import merkle
from kith_protocol.errors import InvalidError


def tree_hash(records):
    """As RFC 9162 defines it."""
    if len(records) < 2:
        return sha256(b"\0" + records[0] if records else b"").digest()
    half = max(2**power for power in range(20) if 2**power < len(records))
    return sha256(b"\1" + tree_hash(records[:half]) + tree_hash(records[half:])).digest()


@pytest.mark.parametrize("size", [*range(18), 100, 257])
def test_every_leaf_proves_the_root_that_the_rfc_defines(size):
    records = [b"%d" % number for number in range(size)]
    root, nodes = merkle.build([merkle.leaf_hash(record) for record in records])
    assert root == tree_hash(records)
    for index, record in enumerate(records):
        path = b"".join(nodes[at] for at in merkle.path_positions(index, size))
        assert merkle.root_from(record, index, size, path) == root
        assert merkle.root_from(record + b"!", index, size, path) != root
        with pytest.raises(InvalidError):
            merkle.root_from(record, index, size, path + bytes(32))


@given(st.lists(st.tuples(st.integers(0, 40), st.sets(st.integers(0, 40), max_size=3)), max_size=12))
def test_a_tree_that_is_updated_in_place_equals_one_built_afresh(steps):
    records, stored = [], {}
    for step, (size, edits) in enumerate(steps):
        changed = {at for at in edits if at < size} | set(range(len(records), size))
        records = [b"%d %d" % (step, at) if at in changed else records[at] for at in range(size)]
        root, written = merkle.update(size, {at: merkle.leaf_hash(records[at]) for at in changed}, stored.__getitem__)
        stored = {at: node for at, node in (stored | written).items() if at < 2 * size - 1}
        assert root == tree_hash(records)
        assert [stored[at] for at in sorted(stored)] == merkle.build(list(map(merkle.leaf_hash, records)))[1]


def test_an_edit_among_100_000_rewrites_a_leaf_and_17_hashes_beside_the_right_edge():
    assert len(merkle.path_positions(12_345, 100_000)) == 17
    assert len(merkle.update(100_000, {12_345: bytes(32)}, lambda at: bytes(32))[1]) < 2 * 18
