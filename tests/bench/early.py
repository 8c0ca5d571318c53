"""How good search is when a quarter of the embedding has been done, beside keyword mode and the finished store."""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from kith import Node
from kith.store.content import chunks
from kith.store.sqlite.migrations import copy_database
from kith.store.vector_index import vectors
from kith.store.writing.rows import drop_vectors
from tests.bench import judged, manuals, remembered

SHARE = 0.25
QUERIES = int(os.environ.get("QUERIES", 40))  # of each kind


def rewind(store):
    """Leave only the vectors that come first in the store's own order. The time to embed goes by the text's length."""
    with store.write() as snapshot:
        fingerprint, made = snapshot.state.fingerprint, dict(snapshot.db.execute("SELECT chunk, vector FROM vectors"))
        drop_vectors(snapshot)
        order = chunks.unembedded(snapshot, len(made))
        spent = np.cumsum([len(text) for text in chunks.texts(snapshot, order)])
        first = order[: spent.searchsorted(SHARE * spent[-1])]
        snapshot.state.fingerprint = fingerprint
        vectors.add(snapshot, first, np.array([np.frombuffer(made[id], np.int8) for id in first]))
    vectors.retrain(store)


def mean_rank(node, store, pairs, **options):
    pages = (node.search(query, stores=[store], proofs=False, **options).citations for query, _ in pairs)
    ranks = (
        remembered.reciprocal_rank([hit.path for hit in page], wanted)
        for page, (_, wanted) in zip(pages, pairs, strict=True)
    )
    return sum(ranks) / len(pairs)


def report(name, score, finished, early):
    final, quarter, keyword = score(finished), score(early), score(finished, mode="keyword")
    print(
        f"{name:32} keyword {keyword:.3f}  a quarter {quarter:.3f}  finished {final:.3f}  "
        f"{quarter / final:.1%} of it (target 95%, and no less than keyword)",
        flush=True,
    )


def main(data, work):
    with Node(work / "judged") as node, tempfile.TemporaryDirectory(dir=work) as scratch, Node(scratch) as early:

        def copy(name):
            with node.parts.catalogue.require(name).database.connection() as db:
                copy_database(db, Path(scratch, "stores", f"{name}.db"))
            rewind(early.parts.catalogue.require(name))

        for name in (*manuals.NAMES, manuals.HELD_OUT):
            folder, descriptions = manuals.written(data, name, work)
            node.add(folder, store=name)
            copy(name)
            pages = remembered.pages_of(node, name, folder, descriptions)
            sets = {
                "ten kinds": [pair for pairs in remembered.queries(pages, 0, QUERIES).values() for pair in pairs],
                "descriptions": [(page.description, page.path) for page in pages if page.description][: 10 * QUERIES],
            }
            for kind, pairs in sets.items():
                report(f"{name}, {kind}, MRR@10", partial(mean_rank, store=name, pairs=pairs), node, early)
        # Each abstract is all opening, so no order can help here.
        ids, queries = judged.indexed(node, data, "cranfield", work), judged.judged_queries(data, "cranfield")
        copy("cranfield")
        report("cranfield, nDCG@10", partial(judged.score, name="cranfield", ids=ids, queries=queries), node, early)
