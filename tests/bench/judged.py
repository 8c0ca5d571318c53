"""Retrieval sets with judgements, written out as files and indexed through the real pipeline."""

import math
import time
from collections import defaultdict
from pathlib import Path

from tests.bench.corpus import read_jsonl

ENGLISH = ("scifact", "cranfield", "cacm")
XQUAD = ("xquad-en", "xquad-de", "xquad-ru", "xquad-zh")


def write_files(data, name, work):
    """One Markdown file for each document. Its name is a number, which gives nothing away."""
    folder, rows = work / "files" / name, read_jsonl(data / "ir" / name / "corpus.jsonl")
    if not folder.exists():
        folder.mkdir(parents=True)
        for number, row in enumerate(rows):
            heading = f"# {' '.join(row['title'].split())}\n\n" if row["title"] else ""
            (folder / f"d{number}.md").write_text(f"{heading}{row['text']}\n")
    return folder, {f"d{number}": row["_id"] for number, row in enumerate(rows)}


def judged_queries(data, name, split=""):
    gains = defaultdict(dict)
    for line in (data / "ir" / name / f"qrels{split}.tsv").read_text().splitlines()[1:]:
        query, document, gain = line.split("\t")
        if int(gain) > 0:
            gains[query][document] = int(gain)
    rows = read_jsonl(data / "ir" / name / f"queries{split}.jsonl")
    return [(row["text"], gains[row["_id"]]) for row in rows if gains[row["_id"]]]


def ndcg(ranked, gains):
    """At 10, over documents: a document's further passages are passed over."""

    def discounted(values):
        return sum(gain / math.log2(place + 2) for place, gain in enumerate(values[:10]))

    return discounted([gains.get(id, 0) for id in dict.fromkeys(ranked)]) / discounted(sorted(gains.values())[::-1])


def indexed(node, data, name, work):
    folder, ids = write_files(data, name, work)
    began = time.perf_counter()
    report = node.add(folder, store=name)
    if report.added:
        print(f"indexed {name} in {time.perf_counter() - began:.0f} s", flush=True)
    return ids


def score(node, name, ids, queries, **options):
    """Of just the first page that a user would see."""
    pages = (node.search(text, stores=[name], proofs=False, **options).citations for text, _ in queries)
    scores = [
        ndcg([ids[Path(hit.path).stem] for hit in page], gains) for page, (_, gains) in zip(pages, queries, strict=True)
    ]
    return sum(scores) / len(scores)
