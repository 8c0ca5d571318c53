"""From files to a searchable index, as whole processes. The baseline is handed kith's chunks."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np

from kith import Node
from kith.store.content import chunks, documents
from tests.bench import baseline, corpus, judged
from tests.bench.measuring import KITH, compare, megabytes, rfcs, run
from tests.bench.ranking import baseline_pages, chunks_of

SHORT_DOCUMENTS = 13_000


def short_documents(data, work):
    """The judged sets' abstracts, and single passages of the corpus to make up the number."""
    folder = work / "short-documents"
    if not folder.exists():
        for name in judged.ENGLISH:
            shutil.copytree(judged.write_files(data, name, work)[0], folder / name)
        (folder / "passages").mkdir()
        lacking = SHORT_DOCUMENTS - len(list(folder.rglob("*.md")))
        for number, text in enumerate(corpus.passages(data, work)[:lacking]):
            (folder / "passages" / f"d{number}.md").write_text(text)
    return folder


def beside_lancedb(work, label, folder, store):
    """Returns the home. The target for short documents is 1.9 times LanceDB's speed (goal 2.5)."""
    home, theirs = work / f"indexing-{store}", work / f"lance-{store}"
    for old in (home, theirs):
        shutil.rmtree(old, ignore_errors=True)
    text = run(KITH, "add", folder, "-s", store, "--no-embed", home=home)[0]
    first = text + run(KITH, "search", "error handling", home=home)[0]
    whole = text + run(KITH, "index", home=home)[0]
    with Node(home) as node:
        (work / "chunks.json").write_text(json.dumps([text for _, text in chunks_of(node, store)]))
    seconds = run(sys.executable, "-m", __name__, work, theirs)[0]
    compare(work, f"Full index of {label}, beside LanceDB", whole, seconds, "s")
    print(f"{seconds / whole:.2f} times its speed; the first keyword search is answered after {first:.1f} s")
    print(f"disk: {megabytes(home / 'stores'):.0f} MB against {megabytes(theirs):.0f}")
    return home


def main(data, work):
    baseline.embedder(work)
    beside_lancedb(work, "13,000 short documents", short_documents(data, work), "short")
    with Node(beside_lancedb(work, "the RFCs", rfcs(data, work), "rfcs")) as node:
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
    baseline.build(sys.argv[2], [(list(range(len(texts))), texts, made)])
