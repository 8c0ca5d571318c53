"""Search at 100,000 real chunks, beside LanceDB."""

import shutil
import sys

import numpy as np

from kith import Node
from kith.models.loading import CPU, load_embedder
from kith.models.names import DEFAULT_MODEL
from kith.search.nominate import Depth, depth_for
from kith.search.query import Question, parse_query
from kith.search.respondent import LocalRespondent
from kith.search.searcher import Options, search
from tests.bench import baseline, corpus, large
from tests.bench.measuring import KITH, compare, in_turn, megabytes, run, warm
from tests.homes import Home

TUNED_ON = 300  # the queries before this were used while tuning, and are never timed


def recall(node, queries):
    """Against the same ranker, when it scores every chunk."""
    stores = [node.parts.catalogue.require(name) for name in node.parts.catalogue.names()]
    shares = []
    for text in queries:
        every = Options(CPU, proofs=False, depth=Depth(2000, 0, depth_for(10).nominees, exhaustive=True))
        best = search(
            Question(parse_query(text)),
            [LocalRespondent(each, node.parts.lineage(each)) for each in stores],
            None,
            [],
            every,
        )
        found = {hit.chunk_id for hit in node.search(text, proofs=False).citations}
        shares.append(np.mean([hit.chunk_id in found for hit in best.citations] or [1]))
    return np.mean(shares)


def beside_lancedb(work, label, node, folder, queries, checked):
    """LanceDB holds the same vectors, so it searches with granite's for the query, and is timed making MiniLM's."""
    table, model = baseline.table_at(folder), baseline.embedder(work)
    probes = {text: load_embedder(DEFAULT_MODEL).embed_query(text) for text in queries}

    def theirs(text, indexed=True):
        next(iter(model.query_embed(text)))
        return baseline.search(table, text.replace('"', " "), probes[text], indexed)

    sides = {"kith": lambda text: node.search(text, proofs=False), "lance": theirs}
    warm(node.home, folder)
    in_turn(sides, queries[:TUNED_ON])
    times = in_turn(sides, queries[TUNED_ON : TUNED_ON + 800])
    for at, which in enumerate(("median", "p95")):
        compare(work, f"Warm search at {label}, {which}", times["kith"][at], times["lance"][at], "ms")
    sample, exact = queries[TUNED_ON : TUNED_ON + checked], []
    flat = in_turn({"flat": lambda text: exact.append(theirs(text, False))}, sample)["flat"][0]
    kept = np.mean([len({*page} & {*theirs(text)}) / len(page) for text, page in zip(sample, exact, strict=True)])
    print(f"recall@10: kith {recall(node, sample):.3f}, LanceDB {kept:.3f}; LanceDB's flat scan {flat:.0f} ms")


def built(work, name, vectors, writers):
    home = work / name
    if not home.exists():
        with Node(home) as node:
            for store, write in writers.items():
                write(work / "files" / name / store)
                node.add(work / "files" / name / store, store=store, embed=False)
                large.give_vectors(home, store, vectors)
    return Node(home)


def main(data, work):
    documents, queries, vectors = corpus.load(data, work)
    np.save(saved := work / "vectors.npy", vectors)
    if not (work / "lance-100k").exists():
        passages = [passage for document in documents for passage in document]
        baseline.build(work / "lance-100k", [(list(range(len(passages))), passages, vectors)], vector_index=True)
    parts = {
        f"s{at}": lambda folder, at=at: large.write_documents(folder, documents, lambda number: number % 20 == at)
        for at in range(20)
    }
    with (
        built(work, "100k", saved, {"all": lambda folder: large.write_documents(folder, documents)}) as node,
        built(work, "twenty", saved, parts) as twenty,
    ):
        beside_lancedb(work, "100k", node, work / "lance-100k", queries, 150)
        sides = {
            "plain": lambda text: node.search(text, proofs=False),
            "with proofs": node.search,
            "20 stores": lambda text: twenty.search(text, proofs=False),
        }
        sides |= {
            f"filtered to a {tag}": lambda text, tag=tag: node.search(text, tags=[tag], proofs=False)
            for tag in ("thousandth", "tenth", "half")
        }
        warm(node.home, twenty.home)
        in_turn(sides, queries[:100])
        times = in_turn(sides, queries[-500:])
        print({name: f"{median:.1f} ms, {median / times['plain'][0]:.2f}×" for name, (median, _) in times.items()})
        print(f"recall@10 over 20 stores: {recall(twenty, queries[-60:]):.3f}")
    compare(work, "Disk at 100k", megabytes(work / "100k" / "stores"), megabytes(work / "lance-100k"), "MB")
    command_line(work, queries[-9:])
    after_replacing_half(work, documents, queries[-400:], saved)


def command_line(work, queries):
    def seconds(*command):
        return np.median([run(*command, text, home=work / "100k")[0] for text in queries])

    theirs = seconds(sys.executable, baseline.__file__, work / "lance-100k")
    compare(work, "Cold command line at 100k", seconds(KITH, "search", "--"), theirs, "s")
    home = Home(work / "100k", model="default").serve()
    try:
        seconds(KITH, "search", "--")
        compare(work, "Command line with the daemon", seconds(KITH, "search", "--"), theirs, "s")
    finally:
        home.close()


def after_replacing_half(work, documents, queries, saved):
    """The store begins with two thirds of the corpus. Half of that goes, and the last third, which it never saw, comes."""
    shutil.rmtree(work / "churn", ignore_errors=True)
    shutil.rmtree(folder := work / "files" / "churn" / "all", ignore_errors=True)
    with built(
        work,
        "churn",
        saved,
        {"all": lambda into: large.write_documents(into, documents, lambda number: number % 3 < 2)},
    ) as node:
        for when in ("before", "after"):
            timed = in_turn({"": lambda text: node.search(text, proofs=False)}, queries)[""]
            print(
                f"{when} half is replaced: median {timed[0]:.1f} ms, p95 {timed[1]:.1f} ms, recall@10 {recall(node, queries[:100]):.3f}"
            )
            if when == "before":
                shutil.rmtree(folder)
                large.write_documents(folder, documents, lambda number: number % 3 > 0)
                node.index(embed=False)
                large.give_vectors(node.home, "all", saved)
