"""nDCG@10 of the first page, beside the baseline's on the same chunks."""

import re
from pathlib import Path

import numpy as np

from kith import Node
from kith.store import chunks, documents
from kith.store.draft import embedding_input
from tests.bench import baseline, judged
from tests.bench.corpus import read_jsonl
from tests.bench.measuring import compare, rfcs


def chunks_of(node, store):
    """Each chunk's path, and the text that kith embeds for it."""
    with node._catalogue.require(store).read() as snapshot:
        found = chunks.read(snapshot, list(range(snapshot.state.next_chunk))).values()
        records = documents.numbered(snapshot, list({each.document for each in found}))
    return [
        (records[each.document].record.path, embedding_input(records[each.document].record.title, each.record))
        for each in found
    ]


def baseline_pages(node, name, queries, work):
    model, held, folder = baseline.embedder(work), chunks_of(node, name), work / f"lance-{name}"
    if not folder.exists():
        texts = [text for _, text in held]
        baseline.build(
            folder, [(list(range(len(texts))), texts, np.array(list(model.embed(texts, batch_size=16)), np.float32))]
        )
    table = baseline.table_at(folder)
    found = (
        baseline.search(table, text.replace('"', " "), next(iter(model.query_embed(text))), False) for text in queries
    )
    return [[held[id][0] for id in page] for page in found]


def main(data, work):
    with Node(work / "judged") as node:
        rows = []
        for name in judged.ENGLISH:
            ids, queries = judged.indexed(node, data, name, work), judged.judged_queries(data, name)
            pages = baseline_pages(node, name, [text for text, _ in queries], work)
            theirs = np.mean(
                [
                    judged.ndcg([ids[Path(path).stem] for path in page], gains)
                    for page, (_, gains) in zip(pages, queries, strict=True)
                ]
            )
            rows.append(
                [judged.score(node, name, ids, queries), theirs, judged.score(node, name, ids, queries, rerank=True)]
            )
            compare(work, f"nDCG@10, {name}", *rows[-1][:2], "")
        compare(work, "nDCG@10, mean", *np.mean(rows, axis=0)[:2], "")
        print("with --rerank:", np.round([row[2] for row in rows], 4), "mean", np.mean(rows, axis=0)[2].round(4))
        for name in judged.XQUAD:
            ids, queries = judged.indexed(node, data, name, work), judged.judged_queries(data, name)
            print(
                name,
                {mode: round(judged.score(node, name, ids, queries, mode=mode), 4) for mode in ("hybrid", "keyword")},
            )
        long_documents(node, data, work)
    extracted_phrases(data, work)


def long_documents(node, data, work):
    """Known items: each RFC's feature name as a query of one or two words. Every chunk's span is checked too."""
    folder = rfcs(data, work)
    node.add(folder, store="rfcs")
    with node._catalogue.require("rfcs").read() as snapshot:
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
            f"RFCs, {len(queries)} short queries, {side}: nDCG@10 {score:.3f}, {np.mean([len(set(page)) for page in pages]):.1f} documents a page"
        )


def extracted_phrases(data, work):
    with Node(work / "judged") as node:
        skipped = {
            skip.path: skip.reason for skip in node.add(data / "files", store="files", exclude=["*.jsonl"]).skipped
        }
        expected = read_jsonl(data / "files" / "expected.jsonl")
        phrases = [(f"/files/{row['file']}", phrase) for row in expected for phrase in row.get("phrases", ())]
        found = sum(
            any(hit.path.startswith(path) for hit in node.search(phrase, stores=["files"]).citations)
            for path, phrase in phrases
        )
    closed = [row for row in expected if row["expect"] != "text"]
    print(
        f"files: {found} of {len(phrases)} phrases found; {sum(skipped.get('/files/' + row['file']) == row['expect'] for row in closed)} of {len(closed)} skipped for the right reason"
    )
