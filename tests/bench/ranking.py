"""nDCG@10 of the first page, beside the baseline's on the same chunks."""

from pathlib import Path

import numpy as np

from kith import Node
from kith.store.content import chunks, documents
from kith.store.content.draft import embedding_input
from tests.bench import baseline, judged
from tests.bench.corpus import read_jsonl
from tests.bench.measuring import compare


def chunks_of(node, store):
    """Each chunk's path, and the text that kith embeds for it."""
    with node.parts.catalogue.require(store).read() as snapshot:
        found = chunks.read(snapshot, list(range(snapshot.state.next_chunk))).values()
        records = documents.numbered(snapshot, list({each.document for each in found}))
    return [
        (records[each.document].record.path, embedding_input(records[each.document].record.title, each.record))
        for each in found
    ]


def baseline_pages(node, name, queries, work):
    """A hundred chunks each: LanceDB fuses only as many as it is asked for, and ranks worse with ten."""
    model, held, folder = baseline.embedder(work), chunks_of(node, name), work / f"lance-{name}"
    if not folder.exists():
        texts = [text for _, text in held]
        baseline.build(
            folder, [(list(range(len(texts))), texts, np.array(list(model.embed(texts, batch_size=16)), np.float32))]
        )
    table = baseline.table_at(folder)
    found = (
        baseline.search(table, text.replace('"', " "), next(iter(model.query_embed(text))), indexed=False, limit=100)
        for text in queries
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
    extracted_phrases(data, work)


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
