"""`--like` and paging on the Rust RFCs, and the time that each way of asking takes at a size given by KITH_BENCH_FILES."""

import os
import random
import re
from collections import defaultdict
from pathlib import Path

from kith import Node
from tests.bench.measuring import in_turn, rfcs

CITED = re.compile(r"(?:RFC ?#?|rfcs/pull/|/text/|rfcs/)(\d{2,4})\b")


def kin_of(files):
    """For each RFC, those that it cites or that cite it."""
    kin = defaultdict(set)
    for number, file in files.items():
        for cited in {int(each) for each in CITED.findall(file.read_text())} & files.keys() - {number}:
            kin[number].add(cited)
            kin[cited].add(number)
    return kin


def likeness(node, files):
    kin, numbers = kin_of(files), {file.name: number for number, file in files.items()}
    sample = random.Random(1).sample(sorted(kin), min(len(kin), 200))
    for mode in ("hybrid", "keyword", "semantic"):
        ranks = recalls = 0
        for number in sample:
            hits = node.search(like=str(files[number]), mode=mode, proofs=False).citations
            found = [numbers.get(Path(hit.path).name) for hit in hits]
            ranks += next((1 / place for place, each in enumerate(found, 1) if each in kin[number]), 0)
            recalls += len(kin[number].intersection(found)) / min(len(kin[number]), 10)
        print(f"like, {mode:9} MRR@10 {ranks / len(sample):.2f}  recall@10 {recalls / len(sample):.2f}", flush=True)


def paging(node, files):
    queries = [" ".join(file.stem.split("-")[1:]) for file in random.Random(1).sample(sorted(files.values()), 40)]
    shown = repeated = 0
    for query in queries:
        pages = (node.search(query, offset=offset, proofs=False).citations for offset in range(0, 50, 10))
        hits = [(hit.path, hit.span.start) for page in pages for hit in page]
        shown, repeated = shown + len(hits), repeated + len(hits) - len(set(hits))
    print(f"five pages of 40 queries: {repeated} of {shown} hits shown twice (target 0)", flush=True)


def times(work, count):
    """Each filter is new, so that none is answered from the cache of masks. Keywords only."""
    folder, chance = work / f"asking-{count}", random.Random(1)
    with Node(work / f"asking-home-{count}") as node:
        if not folder.exists():
            for number in range(count):
                file = (
                    folder / f"f{number % 100}/g{number % 37}/{2000 + number % 26}-{number % 12 + 1:02}-01 n{number}.md"
                )
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(
                    f"#t{number % 100}/s{number % 7} " + " ".join(f"w{chance.randrange(3000)}" for _ in range(40))
                )
            node.add_store("default", model="none")
            node.add(folder)
        ways = {
            "a word": lambda at: node.search(f"w{at} "),
            "tag:": lambda at: node.search(f"w{at} tag:t{at}"),
            "path: as a glob": lambda at: node.search(f"w{at} path:f{at}/*/2010*"),
            "a filter alone": lambda at: node.search(f"tag:t{at}"),
            "no query": lambda at: node.search(),
            "a filter that matches nothing": lambda at: node.search(f"w{at} tag:u{at}"),
            "--sort newest": lambda at: node.search(f"w{at} ", sort="newest"),
            "--offset 10": lambda at: node.search(f"w{at} ", offset=10),
            "get, by a bare name": lambda at: node.get(f"{2000 + at % 26}-{at % 12 + 1:02}-01 n{at}.md"),
        }
        for name, (median, slow) in in_turn(ways, list(range(20))).items():
            print(f"{count:,} files, {name:32} median {median:7.1f} ms  p95 {slow:7.1f} ms", flush=True)


def main(data, work):
    folder = rfcs(data, work)
    files = {int(file.name[:4]): file for file in folder.rglob("[0-9][0-9][0-9][0-9]-*.md")}
    with Node(work / "asking-rfcs") as node:
        node.add(folder)
        likeness(node, files)
        paging(node, files)
    times(work, int(os.environ.get("KITH_BENCH_FILES", 20_000)))
