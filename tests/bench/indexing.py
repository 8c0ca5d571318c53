"""From the RFC corpus's files to a searchable index, as whole processes. The baseline is handed kith's chunks."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np

from kith import Node
from kith.store.content import chunks, documents
from tests.bench import baseline, judged
from tests.bench.measuring import KITH, compare, megabytes, rfcs, run
from tests.bench.ranking import baseline_pages, chunks_of


def main(data, work):
    folder, home = rfcs(data, work), work / "indexing"
    for old in (home, work / "lance-rfcs"):
        shutil.rmtree(old, ignore_errors=True)
    baseline.embedder(work)
    text = run(KITH, "add", folder, "-s", "rfcs", "--no-embed", home=home)[0]
    first = text + run(KITH, "search", "error handling", home=home)[0]
    whole = text + run(KITH, "index", home=home)[0]
    with Node(home) as node:
        (work / "chunks.json").write_text(json.dumps([text for _, text in chunks_of(node, "rfcs")]))
    theirs = run(sys.executable, "-m", __name__, work)[0]
    compare(work, "Files to a fully embedded index", whole, theirs, "s")
    compare(work, "Files to the first keyword search", first, theirs, "s")
    compare(work, "Disk for the RFCs", megabytes(home / "stores"), megabytes(work / "lance-rfcs"), "MB")
    with Node(home) as node:
        long_documents(node, data, work)


def long_documents(node, data, work):
    """Known items: each RFC's feature name as a query of one or two words. Every chunk's span is checked too."""
    folder = rfcs(data, work)
    with node.parts.catalogue.require("rfcs").read() as snapshot:
        held = chunks.read(snapshot, list(range(snapshot.state.next_chunk))).values()
        texts = {
            number: (work / each.record.path[1:]).read_bytes()
            for number, each in documents.numbered(snapshot, list({each.document for each in held})).items()
        }
    right = sum(
        texts[each.document][each.record.start : each.record.end] == each.record.text
        and texts[each.document].count(b"\n", 0, each.record.start) + 1 == each.record.first_line
        for each in held
    )
    print(f"RFCs: {right} of {len(held)} chunks have the file's bytes and lines")
    named = {
        f"/{file.relative_to(work)}": re.search(r"Feature Name: *`?([a-z]{3,}(?:_[a-z]+)?)`?\s", file.read_text())
        for file in folder.rglob("*.md")
    }
    queries = {path: found[1].replace("_", " ") for path, found in named.items() if found and found[1] != "none"}
    ours = [[hit.path for hit in node.search(text, stores=["rfcs"]).citations] for text in queries.values()]
    for side, pages in (("kith", ours), ("baseline", baseline_pages(node, "rfcs", queries.values(), work))):
        score = np.mean([judged.ndcg(page, {path: 1}) for page, path in zip(pages, queries, strict=True)])
        print(
            f"RFCs, {len(queries)} short queries, {side}: nDCG@10 {score:.3f}, {np.mean([len(set(page[:10])) for page in pages]):.1f} documents a page"
        )


if __name__ == "__main__":
    texts = json.loads(Path(sys.argv[1], "chunks.json").read_text())
    made = np.array(list(baseline.embedder(sys.argv[1], True).embed(texts)), np.float32)
    baseline.build(Path(sys.argv[1], "lance-rfcs"), [(list(range(len(texts))), texts, made)])
