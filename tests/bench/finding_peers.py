"""Whether eight peers give the first page that one store does, for the queries of `finding`."""

import contextlib
import random
import shutil

import numpy as np

from kith import Node
from kith.ingest.indexing import tend_keywords
from kith.ingest.pipeline.embedding import tend_vectors
from kith.store.content import chunks
from kith.store.content.documents import text_of, under
from kith.store.content.draft import draft
from kith.store.vector_index import vectors
from kith.store.writing.editor import editing
from tests.bench import finding, remembered
from tests.homes import Home, paths

PEERS, QUERIES_OF_A_KIND = 8, 15


def deal(home, documents):
    """Copy documents into a home with their cuts and vectors, so that every home has the very same chunks."""
    store = home.node.parts.catalogue.require(home.node.add_store("default").name)
    with editing(store, home.node.parts.identity) as editor:
        numbers = [editor.save(each, None) for each, _, _ in documents]
    with store.write() as snapshot:
        ids = [id for number in numbers for id in chunks.cuts(snapshot, number, 0, 10**6)]
        held = {
            id: vector for id, vector in zip(ids, (v for _, own, _ in documents for v in own), strict=True) if vector
        }
        snapshot.state.fingerprint = documents[0][2]
        vectors.add(snapshot, list(held), np.frombuffer(b"".join(held.values()), np.int8).reshape(len(held), -1))
    tend_vectors(store)
    tend_keywords(store)
    return home


def documents_of(node, name):
    """Each as a draft, with its chunks' vectors and their model's fingerprint."""
    with node.parts.catalogue.require(name).read() as snapshot:
        for stored in under(snapshot, "/", "", snapshot.state.documents):
            cuts, record = chunks.cuts(snapshot, stored.number, 0, stored.record.chunks), stored.record
            described = {
                key: getattr(record, key) for key in ("title", "type", "tags", "metadata", "modified", "indexed")
            }
            made = draft(record.path, text_of(snapshot, stored), list(cuts.values()), **described)
            yield made, chunks.stored_vectors(snapshot, list(cuts)), snapshot.state.fingerprint


def main(data, work):
    """Both collections are dealt out at random, so each peer lacks many words that another has, and guesses at them."""
    root, documents, asked = work / "finding-peers", [], []
    with Node(work / "judged") as node:
        for name, _, queries in finding.collections(node, data, work, QUERIES_OF_A_KIND):
            documents += documents_of(node, name)
            asked += [(kind, *pair) for kind, pairs in queries.items() for pair in pairs]
    shutil.rmtree(root, ignore_errors=True)
    random.Random(0).shuffle(documents)

    with contextlib.ExitStack() as stack:

        def home_of(name):
            return stack.enter_context(contextlib.closing(Home(root / name, name, model="default")))

        central, asker = deal(home_of("central"), documents), home_of("asker")
        for at in range(PEERS):
            deal(home_of(f"peer{at}"), documents[at::PEERS]).host().introduce("default", asker)
        rows = {kind: [] for kind in remembered.KINDS}
        for kind, text, wanted in asked:
            one, eight = central.node.search(text), asker.node.search(text, peers=True, timeout=60)
            assert {each.state for each in eight.stores} == {"ok"}, (text, eight.notices)
            found = {hit.chunk_id for hit in eight.citations}
            kept = np.mean([hit.chunk_id in found for hit in one.citations] or [1])
            rows[kind].append([kept, *(remembered.reciprocal_rank(paths(each), wanted) for each in (one, eight))])
    rows["all (must 0.97)"] = [row for each in rows.values() for row in each]
    for kind, each in rows.items():
        print("{:26}{:.3f} of one store's top ten; MRR {:.3f} there, {:.3f} here".format(kind, *np.mean(each, axis=0)))
