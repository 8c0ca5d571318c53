"""Search at 1,000,000 chunks. Nine in ten are made up: parts of two real passages, with a mixture of their vectors."""

import sys

import numpy as np

from kith import Node
from tests.bench import baseline, corpus, large, speed
from tests.bench.measuring import KITH, compare, megabytes, run


def copies(passages, vectors):
    yield passages, vectors
    draw, words = np.random.default_rng(0), [passage.split() for passage in passages]
    for _ in range(9):
        others, shares = draw.permutation(len(passages)), draw.uniform(0.5, 0.8, len(passages))
        texts = [
            " ".join(own[: int(len(own) * share)] + words[other][int(len(words[other]) * share) :])
            for own, other, share in zip(words, others, shares, strict=True)
        ]
        mixed = (vectors * shares[:, None] + vectors[others] * (1 - shares[:, None])).astype(np.float32)
        yield texts, mixed / np.linalg.norm(mixed, axis=1, keepdims=True)


def main(data, work):
    documents, queries, vectors = corpus.load(data, work)
    passages = [passage for document in documents for passage in document]
    home, folder, saved = work / "1m", work / "files" / "1m", work / "vectors-1m.npy"
    if not folder.exists():
        made = np.lib.format.open_memmap(saved, "w+", np.float32, (10 * len(passages), vectors.shape[1]))
        for copy, (texts, mixed) in enumerate(copies(passages, vectors)):
            first = copy * len(passages)
            made[first : first + len(passages)] = mixed
            for at in range(0, len(texts), 20):
                large.write_document(folder, (first + at) // 20, texts[at : at + 20], first + at)
        made.flush()
    if not home.exists():
        print("reading the files: {:.0f} s, {:.0f} MB".format(*run(KITH, "add", folder, "--no-embed", home=home)))
        print(
            "storing and clustering vectors: {:.0f} s, {:.0f} MB".format(
                *run(sys.executable, "-m", large.__name__, home, "default", saved)
            )
        )
    if not (work / "lance-1m").exists():
        batches = (
            (list(range(at * len(texts), (at + 1) * len(texts))), texts, mixed)
            for at, (texts, mixed) in enumerate(copies(passages, vectors))
        )
        baseline.build(work / "lance-1m", batches, vector_index=True)
    with Node(home) as node:
        speed.beside_lancedb(work, "1M", node, work / "lance-1m", queries, 50)
    compare(work, "Disk at 1M", megabytes(home / "stores"), megabytes(work / "lance-1m"), "MB")
    script = "import sys, kith\nwith kith.Node() as node:\n for text in sys.argv[1:]: node.search(text)"
    print(f"peak memory over 300 searches: {run(sys.executable, '-c', script, *queries[-300:], home=home)[1]:.0f} MB")
    print(f"cold command line: {run(KITH, 'search', '--', queries[-1], home=home)[0]:.2f} s")
