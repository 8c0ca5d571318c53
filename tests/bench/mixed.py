"""Stores of 100,000 chunks and more, for which nothing is embedded.

The first 100,000 are real text, and each further one joins parts of two of those. Each vector is a mixture of two real
ones, from the stores of `finding`. That gives the indexes their usual work, but the hits by meaning are not those of
the text.
"""

import numpy as np

from kith import Node
from kith.store.vector_index.codebook import unit
from tests.bench import corpus, large, manuals, rivals
from tests.bench.peers import vectors_of


def _real_vectors(data, work):
    with Node(work / "judged") as node:
        for name in manuals.NAMES:
            if name not in node.parts.catalogue.names():
                node.add(manuals.written(data, name, work)[0], store=name)
        packed = [vector for name in manuals.NAMES for _, vector in vectors_of(node, name)[0].values() if vector]
    return unit(np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1))


def _vectors_for(data, work, count):
    real, draw = _real_vectors(data, work), np.random.default_rng(0)
    shares = draw.uniform(0.6, 0.9, (count, 1))
    return unit((real[np.arange(count) % len(real)] * shares + draw.choice(real, count) * (1 - shares)).astype("f4"))


def _copies(passages, vectors, count):
    """The passages with their vectors, then made-up copies of them."""
    yield passages, vectors
    draw, words = np.random.default_rng(0), [passage.split() for passage in passages]
    for _ in range(count - 1):
        others, shares = draw.permutation(len(passages)), draw.uniform(0.5, 0.8, len(passages))
        texts = [
            " ".join(own[: int(len(own) * share)] + words[other][int(len(words[other]) * share) :])
            for own, other, share in zip(words, others, shares, strict=True)
        ]
        mixed = (vectors * shares[:, None] + vectors[others] * (1 - shares[:, None])).astype(np.float32)
        yield texts, mixed / np.linalg.norm(mixed, axis=1, keepdims=True)


def in_documents(texts):
    return [texts[at : at + 20] for at in range(0, len(texts), 20)]


def built(data, work, copies):
    """The folder that holds kith's home and the rivals' indexes. Each is made once."""
    root = work / f"mixed-{copies}00k"
    if rivals.is_built(root):
        return root
    passages = corpus.passages(data, work)
    batches = list(_copies(passages, _vectors_for(data, work, len(passages)), copies))
    texts = [text for own, _ in batches for text in own]
    root.mkdir(exist_ok=True)
    np.save(root / "vectors.npy", vectors := np.vstack([own for _, own in batches]))

    def kith():
        large.write_documents(root / "all", in_documents(texts))
        with Node(root / "kith") as node:
            node.add(root / "all", embed=False)
        large.give_vectors(root / "kith", "default", root / "vectors.npy")

    rivals.build_once(root, "kith", kith)
    rivals.build(root, texts, vectors)
    return root
