"""Search of 60,000 real chunks with their real vectors, beside the rivals.

The targets: a warm search in 1.8 times the time of tantivy with usearch (goal 1.2), and a cold command in 0.2 times
LanceDB's (goal 0.12).
"""

from kith import Node
from kith.store.content import chunks
from kith.store.vector_index.codebook import unit
from kith.store.vector_index.vectors import between
from tests.bench import corpus, keywords, manuals, rivals


def built(data, work):
    root = work / "real-60k"
    if not rivals.is_built(root):
        with Node(root / "kith") as node:
            node.add(keywords.corpus(data, work, 38))
            node.add(manuals.written(data, "postgres", work)[0])
            with node.parts.catalogue.require("default").read() as snapshot:
                ids, vectors = between(snapshot, 0, snapshot.state.next_chunk)
                texts = [text.decode() for text in chunks.texts(snapshot, ids.tolist())]
        (root / "kith.done").touch()
        rivals.build(root, texts, unit(vectors))
    return root


def main(data, work):
    root, queries = built(data, work), corpus.fresh_queries(data, work)
    rivals.warm_search(work, "60k", root, queries)
    rivals.command_line(work, "60k", root, queries[-9:])
    with Node(root / "kith") as node:
        print(f"{node.list_stores().stores[0].chunks} chunks; recall@10: kith {rivals.recall(node, queries[:100]):.3f}")
    print(f"recall@10: LanceDB {rivals.lance_recall(root, queries[:100]):.3f}")
