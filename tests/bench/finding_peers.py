"""Whether eight peers give the first page that one store does, for the queries of `finding`."""

import contextlib
import random
import shutil

import numpy as np

from kith import Node
from tests.bench import finding, remembered
from tests.bench.peers import filled, vectors_of
from tests.homes import Home, paths

PEERS, QUERIES_OF_A_KIND = 8, 15


def main(data, work):
    """Both collections are dealt out at random, so each peer lacks many words that another has, and guesses at them."""
    root, known, files, asked = work / "finding-peers", {}, [], []
    with Node(work / "judged") as node:
        for name, pages, queries in finding.collections(node, data, work):
            own, _, fingerprint = vectors_of(node, name)
            known |= {key: vector for key, (_, vector) in own.items()}
            files += [work / "files" / page.path[1:] for page in pages]
            asked += [(kind, *pair) for kind, pairs in queries.items() for pair in pairs[:QUERIES_OF_A_KIND]]
    shutil.rmtree(root, ignore_errors=True)
    random.Random(0).shuffle(files)

    with contextlib.ExitStack() as stack:

        def home_of(name, chosen):
            (folder := root / "files" / name / "all").mkdir(parents=True)
            for file in chosen:
                (folder / file.name).hardlink_to(file)
            home = stack.enter_context(contextlib.closing(Home(root / name, name, model="default")))
            return filled(home, folder, known, fingerprint) if chosen else home

        central, asker = home_of("central", files), home_of("asker", [])
        for at in range(PEERS):
            home_of(f"peer{at}", files[at::PEERS]).host().introduce("default", asker)
        rows = {kind: [] for kind in remembered.KINDS}
        for kind, text, wanted in asked:
            one, eight = central.node.search(text), asker.node.search(text, peers=True, timeout=60)
            assert {each.state for each in eight.stores} == {"ok"}, (text, eight.notices)
            found = {hit.chunk_id for hit in eight.citations}
            kept = np.mean([hit.chunk_id in found for hit in one.citations] or [1])
            wanted = f"/all/{wanted.rpartition('/')[2]}"
            rows[kind].append([kept, *(remembered.reciprocal_rank(paths(each), wanted) for each in (one, eight))])
    rows["all (must 0.97)"] = [row for each in rows.values() for row in each]
    for kind, each in rows.items():
        print("{:26}{:.3f} of one store's top ten; MRR {:.3f} there, {:.3f} here".format(kind, *np.mean(each, axis=0)))
