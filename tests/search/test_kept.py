"""What a process keeps between searches never changes what a search finds."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kith import Node
from kith.store.vector_index import cosines, vectors
from kith.store.writing.rows import drop_vectors
from kith.support.memo import Memo
from tests.homes import write_files

WORDS = ["pump", "cellar", "river", "valve", "spring", "flood", "garden", "hose", "drain", "gutter", "roof", "ladder"]


def shown(node, query):
    return [(hit.path, hit.snippet, hit.score, hit.uri, hit.proof) for hit in node.search(query).citations]


def test_a_long_lived_process_finds_what_a_new_one_does(homes):
    home, draw = homes("a", model="default"), random.Random(0)
    for step in range(25):
        path = f"/{draw.randrange(8)}.md"
        home.node.put(path, " ".join(draw.choices(WORDS, k=12)))
        if step % 5 == 4:
            home.node.delete(path)
        for query in (" ".join(draw.sample(WORDS, 2)), "pump val", "cellar"):
            with Node(home.path) as new:
                assert shown(home.node, query) == shown(new, query)


def test_changing_a_hit_does_not_change_the_next(homes):
    node = homes("a").node
    node.put("/a.md", "The pump is in the cellar.", meta={"author": ["Ada", "Bo"]})
    node.search("pump").citations[0].metadata["author"].clear()
    assert node.search("pump").citations[0].metadata["author"] == ["Ada", "Bo"]


@pytest.mark.parametrize("room", [10**6, 384 * 20, 0])
def test_cosines_are_the_same_from_memory_as_from_the_file(homes, folder, monkeypatch, room):
    monkeypatch.setattr(cosines, "MOST_BYTES_COPIED", room)
    monkeypatch.setattr(cosines, "COPIED_WITH_A_SEARCH", 16)
    monkeypatch.setattr(cosines, "_copies", {})
    node, draw = homes("a", model="default").node, np.random.default_rng(0)
    node.add(write_files(folder, {f"{number}.txt": f"text {number}" for number in range(50)}), embed=False)
    store = node.parts.catalogue.require("default")
    with store.read() as snapshot:
        ids = np.array([id for (id,) in snapshot.db.execute("SELECT id FROM chunks ORDER BY id")])
    for _ in range(2):  # the second time, the same chunks have other vectors
        made = draw.integers(-127, 128, (51, 384), np.int8)
        with store.write() as snapshot:
            drop_vectors(snapshot)
            vectors.add(snapshot, ids[1:].tolist(), made[1:50])
        exact = made[1:50] / np.linalg.norm(made[1:50], axis=1, keepdims=True) @ (made[50] / np.linalg.norm(made[50]))
        with store.read() as snapshot:
            first, *later = (cosines.cosines_of(snapshot, made[50].tobytes(), ids) for _ in range(7))
            assert list(cosines.vectors_of(snapshot, ids[1:4].tolist())) == [each.tobytes() for each in made[1:4]]
        np.testing.assert_allclose(first, [np.nan, *exact], atol=1e-6)
        np.testing.assert_allclose(later, [first] * 6, atol=1e-7)


@given(st.lists(st.lists(st.integers(0, 12), max_size=8), max_size=12))
def test_a_memo_reads_only_what_it_lacks_and_keeps_to_its_capacity(requests):
    memo = Memo(20, lambda value: value)
    read = []

    def reading(keys):
        read.extend(keys)
        return {key: key + 1 for key in keys}

    for keys in requests:
        assert memo.get(keys, reading) == {key: key + 1 for key in keys}
    read.clear()
    memo.get(range(13), reading)
    assert len(read) == len(set(read))
    assert sum(key + 1 for key in range(13) if key not in read) <= 20
