"""Searches of one store beside LanceDB, and beside tantivy with usearch. Each `root` has a folder for each side."""

import os
import shutil
import sys
import time

import numpy as np

from kith import Node
from kith.models.loading import CPU, load_embedder
from kith.models.names import DEFAULT_MODEL
from kith.search.nominate import Depth, depth_for
from kith.search.query import Question, parse_query
from kith.search.respondent import LocalRespondent
from kith.search.searcher import Options, search
from tests.bench import baseline
from tests.bench.fused_rival import FusedRival
from tests.bench.measuring import KITH, compare, in_turn, megabytes, run, warm
from tests.homes import Home

TIMED = int(os.environ.get("QUERIES", 500))
_MOST_IN_A_GRAPH = 100_000  # usearch takes too long to build one of a million


def is_built(root):
    return (root / "lance.done").exists()  # it is built last


def build_once(root, side, make):
    if not (root / f"{side}.done").exists():
        shutil.rmtree(root / side, ignore_errors=True)
        began = time.process_time()
        make()
        print(f"built {side} in {time.process_time() - began:.0f} s of CPU", flush=True)
        (root / f"{side}.done").touch()


def build(root, texts, vectors):
    """The rivals' indexes, of kith's chunks and with kith's vectors."""
    batches = [(list(range(len(texts))), texts, vectors)]
    if len(texts) <= _MOST_IN_A_GRAPH:
        build_once(root, "fused", lambda: FusedRival.build(root / "fused", texts, vectors))
    build_once(root, "lance", lambda: baseline.build(root / "lance", batches, vector_index=True))


def warm_search(work, label, root, queries):
    """LanceDB searches with granite's vector, since it holds kith's, and is timed making MiniLM's."""
    table, model, embedder = baseline.table_at(root / "lance"), baseline.embedder(work), load_embedder(DEFAULT_MODEL)
    queries = queries[: TIMED + TIMED // 5]
    probes = {text: embedder.embed_query(text) for text in queries}

    def lance(text):
        next(iter(model.query_embed(text)))
        baseline.search(table, text.replace('"', " "), probes[text])

    with Node(root / "kith") as node:
        node.index(embed=False)  # brings a store that an earlier kith built up to date
        warm(root / "kith", root / "lance", root / "fused")
        sides = {
            "kith": lambda text: node.search(text, proofs=False),
            "LanceDB": lance,
        }
        if (root / "fused").exists():
            fused = FusedRival(root / "fused")
            sides["tantivy and usearch"] = lambda text: fused.search(text, embedder.embed_query(text))
        sides["the embedder alone"] = embedder.embed_query
        in_turn(sides, queries[: TIMED // 5])
        times = in_turn(sides, queries[TIMED // 5 :])
    for side, (median, p95) in times.items():
        print(
            f"{side}: median {median:.2f} ms, p95 {p95:.1f} ms; kith takes {times['kith'][0] / median:.2f} times that"
        )
    for rival in list(times)[1:-1]:
        compare(work, f"Warm search at {label}, beside {rival}", times["kith"][0], times[rival][0], "ms")
    disk = megabytes(root / "kith" / "stores"), megabytes(root / "lance")
    compare(work, f"Disk at {label}, beside LanceDB", *disk, "MB")


def recall(node, queries):
    """Against the same ranker, when it scores every chunk."""
    stores = [node.parts.catalogue.require(name) for name in node.parts.catalogue.names()]
    every = Options(CPU, proofs=False, depth=Depth(2000, 0, depth_for(10).nominees, exhaustive=True))
    shares = []
    for text in queries:
        respondents = [LocalRespondent(each, node.parts.lineage(each)) for each in stores]
        best = search(Question(parse_query(text)), respondents, None, [], every)
        found = {hit.chunk_id for hit in node.search(text, proofs=False).citations}
        shares.append(np.mean([hit.chunk_id in found for hit in best.citations] or [1]))
    return np.mean(shares)


def lance_recall(root, queries):
    """Against its own flat scan."""
    table, embedder, shares = baseline.table_at(root / "lance"), load_embedder(DEFAULT_MODEL), []
    for text in queries:
        asked = table, text.replace('"', " "), embedder.embed_query(text)
        exact = baseline.search(*asked, indexed=False)
        shares.append(len({*exact} & {*baseline.search(*asked)}) / len(exact))
    return np.mean(shares)


def command_line(work, label, root, queries):
    """Whole processes, which take turns."""

    def kith(text):
        return run(KITH, "search", "--", text, home=root / "kith")[0]

    def lance(text):
        return run(sys.executable, baseline.__file__, work, root / "lance", text)[0]

    ours, theirs = np.median([(kith(text), lance(text)) for text in queries], axis=0)
    compare(work, f"Cold command at {label}, beside LanceDB", ours, theirs, "s")
    home = Home(root / "kith", model="default").serve()
    try:
        kith(queries[0])
        served = np.median([kith(text) for text in queries[1:]])
        compare(work, f"Command with the daemon at {label}, beside LanceDB", served, theirs, "s")
    finally:
        home.close()
