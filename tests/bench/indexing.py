"""From the RFC corpus's files to a searchable index, as whole processes. The baseline is handed kith's chunks."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np

from kith import Node
from tests.bench import baseline
from tests.bench.measuring import KITH, compare, megabytes, rfcs, run
from tests.bench.ranking import chunks_of


def main(data, work):
    folder, home = rfcs(data, work), work / "indexing"
    for old in (home, work / "lance-indexing"):
        shutil.rmtree(old, ignore_errors=True)
    baseline.embedder(work)
    text = run(KITH, "add", folder, "--no-embed", home=home)[0]
    first = text + run(KITH, "search", "error handling", home=home)[0]
    whole = text + run(KITH, "index", home=home)[0]
    with Node(home) as node:
        (work / "chunks.json").write_text(json.dumps([text for _, text in chunks_of(node, "default")]))
    theirs = run(sys.executable, "-m", __name__, work)[0]
    compare(work, "Files to a fully embedded index", whole, theirs, "s")
    compare(work, "Files to the first keyword search", first, theirs, "s")
    compare(work, "Disk for the RFCs", megabytes(home / "stores"), megabytes(work / "lance-indexing"), "MB")


if __name__ == "__main__":
    texts = json.loads(Path(sys.argv[1], "chunks.json").read_text())
    made = np.array(list(baseline.embedder(sys.argv[1], True).embed(texts)), np.float32)
    baseline.build(Path(sys.argv[1], "lance-indexing"), [(list(range(len(texts))), texts, made)])
