"""Builds the large stores of the speed benchmarks, through the real pipeline but with vectors that were made once."""

import re

import numpy as np

from kith import Node
from kith.ingest.pipeline.embedding import tend_vectors
from kith.models.loading import load_embedder
from kith.models.names import DEFAULT_MODEL
from kith.store.content import chunks
from kith.store.vector_index import vectors


def write_document(folder, number, passages, first):
    """Each passage is one chunk, under a heading that says which vector is its own."""
    tags = [tag for tag, every in (("half", 2), ("tenth", 10), ("thousandth", 1000)) if number % every == 0]
    file = folder / f"{number // 500:03}" / f"{number:06}.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    body = "".join(f"## {first + at}\n\n{passage}\n\n" for at, passage in enumerate(passages))
    file.write_text(f"---\ntags: [{', '.join(tags)}]\n---\n{body}" if tags else body)


def write_documents(folder, documents, chosen=lambda number: True):
    first = 0
    for number, passages in enumerate(documents):
        if chosen(number):
            write_document(folder, number, passages, first)
        first += len(passages)


def fill_vectors(home, name, vectors_for):
    """Give a store's waiting chunks the vectors that a function makes of them, in place of the model's."""
    fingerprint = load_embedder(DEFAULT_MODEL).card.fingerprint
    with Node(home) as node:
        store = node.parts.catalogue.require(name)
        while True:
            with store.write() as snapshot:
                if not (waiting := chunks.read(snapshot, chunks.unembedded(snapshot, 4096))):
                    break
                snapshot.state.fingerprint = fingerprint
                vectors.add(snapshot, list(waiting), vectors.quantise(np.asarray(vectors_for(waiting), np.float32)))
            tend_vectors(store, settled=False)
        tend_vectors(store)


def give_vectors(home, name, file):
    def named_by_heading(waiting):
        rows = [int(re.search(r"\d+", "".join(each.record.headings))[0]) for each in waiting.values()]
        return np.load(file, mmap_mode="r")[rows]  # mapped afresh, or its pages would count as this process's memory

    fill_vectors(home, name, named_by_heading)
