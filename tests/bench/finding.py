"""MRR@10 for ten kinds of query that look for one document, beside Meilisearch's; and whether eight peers agree.

The ranker's weights were chosen on the queries of seed 1. These are from another.
"""

import os

import numpy as np

from kith import Node
from tests.bench import manuals, meili, remembered
from tests.homes import paths

SEED, COUNT = 2, int(os.environ.get("QUERIES", 120))  # for each kind, in each collection


def collections(node, data, work, count):
    """For each collection, its pages and its queries. It is indexed on the first run."""
    for name in manuals.NAMES:
        folder, descriptions = manuals.written(data, name, work)
        if name not in node.parts.catalogue.names():
            node.add(folder, store=name)
        pages = remembered.pages_of(node, name, folder, descriptions)
        yield name, pages, remembered.queries(pages, SEED, count)


def main(data, work):
    ranks = {kind: [] for kind in remembered.KINDS}
    with Node(work / "judged") as node, meili.running() as rival:
        for name, pages, queries in collections(node, data, work, COUNT):
            rival.index(name, pages)
            for kind, pairs in queries.items():
                for text, wanted in pairs:
                    ours = (node.search(text, stores=[name], proofs=False, mode=mode) for mode in ("hybrid", "keyword"))
                    found = [*map(paths, ours), rival.search(name, text)]
                    ranks[kind].append([remembered.reciprocal_rank(each, wanted) for each in found])
    print(f"{'':26}queries   kith  keyword  Meilisearch")
    means = np.array([np.mean(each, axis=0) for each in ranks.values()])
    for (kind, each), (ours, keyword, theirs) in zip(ranks.items(), means, strict=True):
        print(f"{kind:26}{len(each):7}  {ours:.3f}    {keyword:.3f}        {theirs:.3f}")
    print("mean{:29}  {:.3f}    {:.3f}        {:.3f}   (must 0.92, goal 0.95)".format("", *means.mean(axis=0)))
    print(f"furthest behind Meilisearch: {(means[:, 2] - means[:, 0]).max():.3f}   (at most 0.02)")
