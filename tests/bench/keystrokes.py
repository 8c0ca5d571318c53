"""Search as you type over HTTP, and warm search beside LanceDB and beside tantivy with usearch, at 100,000 chunks.

The text is real. Nothing is embedded for it: each vector is a mixture of two real ones, from the stores of `finding`.
That gives the indexes their usual work, but the hits by meaning are not those of the text, so only times count here.
"""

import http.client
import json
import os
import shutil
import time

import numpy as np

from kith import Node
from kith.models.loading import load_embedder
from kith.models.names import DEFAULT_MODEL
from kith.store.vector_index.codebook import unit
from tests.bench import baseline, corpus, large, manuals, million
from tests.bench.fused_rival import FusedRival
from tests.bench.measuring import in_turn, warm
from tests.bench.peers import vectors_of
from tests.homes import Home

TIMED = int(os.environ.get("QUERIES", 500))


def _real_vectors(data, work):
    with Node(work / "judged") as node:
        for name in manuals.NAMES:
            if name not in node.parts.catalogue.names():
                node.add(manuals.written(data, name, work)[0], store=name)
        packed = [vector for name in manuals.NAMES for _, vector in vectors_of(node, name)[0].values() if vector]
    return unit(np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1))


def _batches(data, work, passages, copies):
    """The passages with their vectors, then made-up copies of them as `million` makes."""
    real, draw = _real_vectors(data, work), np.random.default_rng(0)
    shares = draw.uniform(0.6, 0.9, (len(passages), 1))
    mixed = real[np.arange(len(passages)) % len(real)] * shares + draw.choice(real, len(passages)) * (1 - shares)
    made = million.copies(passages, unit(mixed.astype(np.float32)))
    return [next(made) for _ in range(copies)]


def built(data, work, copies):
    """The folder that holds kith's home and the rivals' indexes. Each is made once."""
    root = work / f"mixed-{copies}00k"
    if not (work / "corpus.json").exists():
        corpus.build(data, work)
    if all((root / f"{side}.done").exists() for side in ("kith", "lance", "fused")):
        return root
    passages = [each for document in json.loads((work / "corpus.json").read_text())["documents"] for each in document]
    batches = _batches(data, work, passages, copies)
    texts = [text for own, _ in batches for text in own]
    root.mkdir(exist_ok=True)
    np.save(root / "vectors.npy", vectors := np.vstack([own for _, own in batches]))

    def kith():
        large.write_documents(root / "all", (texts[at : at + 20] for at in range(0, len(texts), 20)))
        with Node(root / "kith") as node:
            node.add(root / "all", embed=False)
        large.give_vectors(root / "kith", "default", root / "vectors.npy")

    makers = {
        "kith": kith,
        "lance": lambda: baseline.build(root / "lance", [(list(range(len(texts))), texts, vectors)], vector_index=True),
        "fused": lambda: FusedRival.build(root / "fused", texts, vectors),
    }
    for side, make in makers.items():
        if not (root / f"{side}.done").exists():
            shutil.rmtree(root / side, ignore_errors=True)
            began = time.process_time()
            make()
            print(f"built {side} in {time.process_time() - began:.0f} s of CPU", flush=True)
            (root / f"{side}.done").touch()
    return root


def keystrokes(queries):
    """Each query as it is typed, from its second character on."""
    return [text[:end] for text in queries for end in range(2, len(text) + 1)]


def as_you_type(root, queries):
    """With what the web page asks for, on one connection. Each query is typed once."""
    home = Home(root / "kith", model="default").serve()
    try:
        connection = http.client.HTTPConnection(home.url.removeprefix("http://"))
        headers = {"Authorization": f"Bearer {home.node.token()}", "Content-Type": "application/json"}

        def ask(text):
            connection.request(
                "POST", "/v1/search", json.dumps({"query": text, "excerpts": True, "proofs": True}), headers
            )
            response = connection.getresponse()
            assert response.read()
            assert response.status == 200

        short = [text for text in queries if len(text) <= 40]
        in_turn({"": ask}, keystrokes(short[:10]))
        typed = keystrokes(short[10:])[: 3 * TIMED]
        median, p95 = in_turn({"": ask}, typed)[""]
        print(
            f"as you type over HTTP, {len(typed)} keystrokes: median {median:.1f} ms, p95 {p95:.1f} ms   (p95 25 at 100k)"
        )
    finally:
        home.close()


def warm_search(root, work, queries):
    """LanceDB searches with granite's vector, since it holds kith's, and is timed making MiniLM's."""
    table, model, embedder = baseline.table_at(root / "lance"), baseline.embedder(work), load_embedder(DEFAULT_MODEL)
    queries, rival = queries[: TIMED + TIMED // 5], FusedRival(root / "fused")
    probes = {text: embedder.embed_query(text) for text in queries}

    def lance(text):
        next(iter(model.query_embed(text)))
        baseline.search(table, text.replace('"', " "), probes[text])

    with Node(root / "kith") as node:
        sides = {
            "kith": lambda text: node.search(text, proofs=False),
            "LanceDB": lance,
            "tantivy and usearch": lambda text: rival.search(text, embedder.embed_query(text)),
            "the embedder alone": embedder.embed_query,
        }
        in_turn(sides, queries[: TIMED // 5])
        times = in_turn(sides, queries[TIMED // 5 :])
    targets = {"LanceDB": "   (at most 0.6)", "tantivy and usearch": "   (must 1.8, goal 1.2)"}
    for side, (median, p95) in times.items():
        ratio = f"; kith takes {times['kith'][0] / median:.2f} times that{targets[side]}" if side in targets else ""
        print(f"warm search, {side}: median {median:.1f} ms, p95 {p95:.1f} ms{ratio}")


def main(data, work, copies=1):
    root = built(data, work, copies)
    queries = json.loads((work / "corpus.json").read_text())["queries"][300:]  # the first were used in tuning
    with Node(root / "kith") as node:
        node.index(embed=False)  # brings a store that an earlier kith built up to date
    warm(root / "kith", root / "lance", root / "fused")
    warm_search(root, work, queries)
    as_you_type(root, queries[::-1])
