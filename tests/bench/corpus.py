"""The speed benchmarks' corpus: 100,000 real passages and some queries, made once and kept in WORK.

Needs Debian's linux-doc, python3-doc and postgresql-doc
"""

import gzip
import json
import random
import re
import tarfile
from pathlib import Path

import lxml.html

PASSAGES = 100_000
PASSAGE_CHARACTERS = 620
MANUALS = Path("/usr/share/doc")
HEADING = re.compile(r"^(?:#+ (.{4,70})|([A-Za-z].{4,70})\n[=~^-]{4,})$", re.MULTILINE)


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def texts(data):
    for name in ("scifact", "cranfield", "cacm"):
        for document in read_jsonl(data / "ir" / name / "corpus.jsonl"):
            yield f"{document['title']} {document['text']}"
    with tarfile.open(data / "rust-rfcs.tar.xz") as archive:
        yield from (archive.extractfile(member).read().decode() for member in archive if member.name.endswith(".md"))
    for path in sorted(MANUALS.glob("python3*/html/_sources/**/*.txt")):
        yield path.read_text()
    for path in sorted(MANUALS.glob("postgresql-doc-*/html/*.html")):
        yield " ".join(lxml.html.parse(path).getroot().itertext())
    for pattern in ("*.rst.gz", "*.txt.gz", "*.yaml.gz"):
        for path in sorted(MANUALS.glob(f"linux-doc-*/Documentation/**/{pattern}")):
            if "translations" not in path.parts:
                yield gzip.decompress(path.read_bytes()).decode(errors="replace")


def passages_of(text):
    """As plain paragraphs, so that each is one chunk to both sides."""
    text = " ".join(re.sub(r"[=~^*#`|+-]{2,}|[#`\[\]]", " ", text).split())
    pattern = (
        rf"\w.{{{PASSAGE_CHARACTERS - 120},{PASSAGE_CHARACTERS + 80}}}?[.:;] |\w.{{150,{PASSAGE_CHARACTERS}}}(?: |$)"
    )
    return [passage.strip() for passage in re.findall(pattern, text) if len(passage.encode()) < 800]


def build(data, work):
    documents, headings, seen = [], set(), set()
    for text in texts(data):
        passages = [each for each in dict.fromkeys(passages_of(text)) if each not in seen][: PASSAGES - len(seen)]
        seen.update(passages)
        documents += [passages[at : at + 20] for at in range(0, len(passages), 20)]
        headings.update(" ".join(re.findall(r"\w+", "".join(found))) for found in HEADING.findall(text))
    assert len(seen) == PASSAGES, f"only {len(seen)} passages: install the manuals"
    questions = [
        row["text"]
        for name in ("scifact", "cranfield", "cacm")
        for row in read_jsonl(data / "ir" / name / "queries.jsonl")
    ]
    shuffle = random.Random(0)
    queries = list(dict.fromkeys(questions)) + shuffle.sample(sorted(filter(None, headings)), 2 * len(questions))
    shuffle.shuffle(queries)
    shuffle.shuffle(documents)
    (work / "corpus.json").write_text(json.dumps({"documents": documents, "queries": queries}))


def _load(data, work):
    if not (work / "corpus.json").exists():
        build(data, work)
    return json.loads((work / "corpus.json").read_text())


def documents(data, work):
    """Each is a list of passages."""
    return _load(data, work)["documents"]


def passages(data, work):
    return [passage for document in documents(data, work) for passage in document]


def queries(data, work):
    return _load(data, work)["queries"]


def fresh_queries(data, work):
    """Without those that were used in tuning."""
    return queries(data, work)[300:-400]
