"""At 100,000 chunks: what filters, proofs and twenty stores cost, and whether search holds once half is replaced."""

import shutil
from functools import partial

from kith import Node
from tests.bench import corpus, large, mixed
from tests.bench.measuring import in_turn, warm
from tests.bench.rivals import recall


def _fill(node, store, folder, documents, vectors, chosen):
    large.write_documents(folder, documents, chosen)
    node.add(folder, store=store, embed=False)
    large.give_vectors(node.home, store, vectors)


def main(data, work):
    root, queries = mixed.built(data, work, 1), corpus.fresh_queries(data, work)
    documents = mixed.in_documents(corpus.passages(data, work))
    with Node(root / "kith") as node, Node(root / "twenty") as twenty:
        for at in range(len(twenty.parts.catalogue.names()), 20):
            folder = root / "twentieths" / f"s{at}"
            _fill(twenty, f"s{at}", folder, documents, root / "vectors.npy", lambda number, at=at: number % 20 == at)
        options = {"plain": {"proofs": False}, "with proofs": {}}
        options |= {f"filtered to a {tag}": {"tags": [tag], "proofs": False} for tag in ("thousandth", "tenth", "half")}
        warm(node.home, twenty.home)
        sides = {name: partial(node.search, **own) for name, own in options.items()}
        sides["20 stores"] = partial(twenty.search, proofs=False)
        in_turn(sides, queries[:100])
        # Each side is asked other queries, or it would find the terms that the one before it has just read.
        asked = iter(queries[100:])
        fresh = {name: lambda _, side=side: side(next(asked)) for name, side in sides.items()}
        medians = {name: median for name, (median, _) in in_turn(fresh, range(150)).items()}
        print({name: f"{median:.1f} ms, {median / medians['plain']:.2f}×" for name, median in medians.items()})
    after_replacing_half(root, documents, queries[-400:])


def after_replacing_half(root, documents, queries):
    """The store begins with two thirds of the corpus. Half of that goes, and the last third, which it never saw, comes."""
    shutil.rmtree(root / "churn", ignore_errors=True)
    with Node(root / "churn") as node:
        for when, left_out in (("before", 2), ("after", 0)):
            shutil.rmtree(folder := root / "churned", ignore_errors=True)
            _fill(node, "all", folder, documents, root / "vectors.npy", lambda number, out=left_out: number % 3 != out)
            median, p95 = in_turn({"": partial(node.search, proofs=False)}, queries)[""]
            kept = recall(node, queries[:50])
            print(f"{when} half is replaced: median {median:.1f} ms, p95 {p95:.1f} ms, recall@10 {kept:.3f}")
