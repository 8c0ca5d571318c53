"""The indexes that only a large store uses. Its vectors are made up, so that it is quick to build."""

import json
import random

import numpy as np
import pytest

from kith import Node
from kith.ingest.pipeline.embedding import tend_vectors
from kith.models.loading import load_embedder
from kith.models.names import DEFAULT_MODEL
from kith.store.content import chunks
from kith.store.keyword_index import postings
from kith.store.vector_index import codebook, neighbours, vectors
from tests.homes import paths

RARE = {f"/n/{number}.md" for number in range(0, 20_000, 4000)}


def give_vectors(node, store="default"):
    store, embedder = node.parts.catalogue.require(store), load_embedder(DEFAULT_MODEL)
    topics = embedder.embed_passages(
        [f"notes on {word}" for word in ["tax", "music", "gardens", "ships", "law", "bread"]]
    )
    with store.write() as snapshot:
        ids, draw = chunks.unembedded(snapshot, 10**6), np.random.default_rng(snapshot.state.stamp)
        made = topics[draw.integers(len(topics), size=len(ids))] + draw.normal(0, 0.02, (len(ids), topics.shape[1]))
        snapshot.state.fingerprint = embedder.card.fingerprint
        vectors.add(snapshot, ids, vectors.quantise(made))
    tend_vectors(store)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    def note(number):
        rare = f"/n/{number}.md" in RARE
        body = f"A report, among {number} more words that weigh it down." if rare else f"Quarterly report {number}."
        described = {"tags": ["rare"], "metadata": {"team": "Ops", "date": "1999-05-01"}} if rare else {}
        return json.dumps({"path": f"/n/{number}.md", "body": body, **described}).encode()

    with pytest.MonkeyPatch.context() as patch, Node(tmp_path_factory.mktemp("large")) as node:
        patch.setattr(codebook, "FLAT_BELOW", 1000)
        patch.setattr(neighbours, "scan_budget", lambda count: 4000)
        node.load(map(note, range(20_000)), embed=False)
        give_vectors(node)
        yield node


@pytest.mark.parametrize("mode", ["hybrid", "keyword", "semantic"])
@pytest.mark.parametrize("filters", [{"tags": ["rare"]}, {"meta": {"team": "ops"}}, {"before": "2000"}], ids=str)
def test_a_filter_that_matches_5_of_20_000_returns_all_5(large, mode, filters):
    assert set(paths(large.search("quarterly report", mode=mode, **filters))) == RARE


def test_a_new_note_is_found_at_once_and_a_deleted_one_never(large):
    large.put("/new.md", "Quarterly figures: the volcano erupted with lava and ash.")
    assert paths(large.search("magma eruption", mode="semantic"))[0] == "/new.md"
    assert paths(large.search("quarterly volcano", mode="keyword"))[0] == "/new.md"
    large.delete("/new.md")
    assert "/new.md" not in paths(large.search("quarterly volcano"))
    assert large.db_check().ok


def test_packed_term_lists_score_as_the_keyword_index_does(node):
    draw = random.Random(1)
    for step in range(150):
        node.put(
            f"/{draw.randrange(60)}.md",
            " ".join(draw.choices(["ash", "birch", "cedar", "elm"], k=draw.randrange(1, 30))),
        )
        if step == 100:
            postings.repack(node.parts.catalogue.require("default"))
    packed = node.search("ash elm", limit=60).citations
    with node.parts.catalogue.require("default").write() as snapshot:
        assert snapshot.db.execute("DELETE FROM packs RETURNING term").fetchall()
    assert packed == node.search("ash elm", limit=60).citations


def test_several_stores_rank_as_one_would(node):
    draw, words = random.Random(2), [f"w{number}" for number in range(40)]
    for number in range(120):
        store = "abc"[(number > 5) + (number > 30)]
        body = " ".join(draw.choices(words[: 10 * ("abc".index(store) + 2)], k=draw.randrange(5, 60)))
        for name in (store, "central"):
            node.put(f"/n{number}.md", body, store=name)
    for query in ("w1 w25", "w35 w2 w3", "w9"):
        split, central = (node.search(query, stores=stores).citations for stores in (["a", "b", "c"], ["central"]))
        assert [hit.score for hit in split] == [hit.score for hit in central]
