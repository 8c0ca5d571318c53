"""A small store, and what an origin answers from it: the `store` of `protocol/vectors/search.json`."""

import contextlib
import tempfile
from pathlib import Path

from msgspec import json

from kith.search.nominate import depth_for_peer, keyword_leg, nominate
from kith.search.nomination_messages import write_nomination
from kith.search.query import Question, parse_query
from kith.store.content import chunks, documents, facets
from kith.store.content.dates import date_of
from kith.store.content.draft import draft
from kith.store.keyword_index.postings import parse_ids
from kith.store.store import State, Store
from kith.store.writing.editor import Editor
from kith.support.times import from_iso
from kith_protocol.codec import encode
from kith_protocol.manifest import Cut
from kith_protocol.messages import Clause, Condition, Filters
from tests.protocol.examples import NOW, A


def document(path, *passages, title="", tags=(), **metadata):
    """Each passage is a line and a chunk."""
    text, cuts = b"", []
    for line, passage in enumerate(passages or ["Nothing."], 1):
        cuts.append(Cut(len(text), len(text) + len(passage.encode()), line, (), None))
        text += f"{passage}\n".encode()
    kind = path.rpartition(".")[2]
    return draft(path, text, cuts, title=title, type=kind, tags=tags, metadata=metadata, modified=NOW, indexed=NOW)


DOCUMENTS = [
    document("/docs/rust/a.md", "Green tea with milk.", "Green teas, green leaves.", tags=("Drinks/Hot",)),
    document("/docs/rustic/b.md", "A green kettle.", "Tea at the Café, then more tea.", creator="Lovelace, Ada"),
    document("/old/docs/c.txt", "Pour the green tea.", title="Milking", tags=("#drinks",), summary="Short"),
    document("/Café/d.py", "green_tea = noMilk", description="Short"),
    document("/[x]/e.md", "Pour the green tea.", date="2026-03-12T23:30:00-02:00"),
    document("/f/2026-03-01.md", date="2026-03-12"),
    document("/f/2026_03_01.pdf", date="2026-03-12"),
    document("/f/2026/03/12 walk.md", date="soon"),
    document("/f/a20260312.md"),
    document("/f/IMG_20260312 2026-04-01.jpg"),
    document("/f/g.md", date="2026"),
]
DRAFTS = [each.with_id(f"{number:016}") for number, each in enumerate(DOCUMENTS)]
PATHS = [
    *("/docs/rust", "/docs/rus", "/docs/rus/", "docs", "rust", "/rust", "c.txt", "/CAFE\u0301", "/cafe", "/[x]"),
    *("*.py", "/*.py", "/docs/*", "/docs/*.md", "/docs/**/*.md", "**/docs/?.txt", "[!a-d].MD"),
]
MARCH_12, MARCH_13, HOUR = from_iso("2026-03-12T00:00Z"), from_iso("2026-03-13T00:00Z"), 3_600_000
FILTERS = [
    *(Filters(path=path) for path in PATHS),
    *(Filters(tags=(tag,)) for tag in ("#DRINKS", "drinks/hot", "drink")),
    *(Filters(meta=(pair,)) for pair in [("author", "ada lovelace"), ("creator", "ada"), ("creator", "lovelace, ada")]),
    *(Filters(meta=((key, "short"),)) for key in ("summary", "description")),
    Filters(types=("python", "text")),
    Filters(after=MARCH_12, before=MARCH_13),
    Filters(after=MARCH_12 + 2 * HOUR, before=MARCH_13 + 2 * HOUR, after_clock=MARCH_12, before_clock=MARCH_13),
    Filters(after_clock=MARCH_13),
    *(Filters(clauses=(Clause((Condition("words", words),)),)) for words in ("green teas", "milk", "tea green", "?")),
    Filters(path="/docs", clauses=(Clause((Condition("tag", "drinks"), Condition("type", "py")), negated=True),)),
]
QUERIES = ["green tea", "green -milk", 'green -"green teas"', "the café kettles", "grean tea", "green lea"]


def fill(snapshot):
    editor = Editor(snapshot)
    for each in DRAFTS:
        editor.save(each, None)
    editor.sign(A)


def passing(snapshot, filters):
    numbers = parse_ids(facets.passing(snapshot.db, filters)).tolist()
    return sorted(each.record.path for each in documents.numbered(snapshot, numbers).values())


def answer(snapshot, text):
    leg = keyword_leg(snapshot, Question(parse_query(text), "keyword"), depth_for_peer(10))
    fields = write_nomination(leg, nominate(leg, None))
    candidates = sorted(fields["candidates"], key=lambda each: each.chunk)
    found = chunks.read(snapshot, [each.chunk for each in candidates])
    stored = documents.numbered(snapshot, [each.document for each in found.values()])
    return {
        "query": text,
        **{name: fields[name] for name in ("chunks", "length", "holding", "guesses", "in_row", "complete")},
        "candidates": [
            {
                "path": stored[found[each.chunk].document].record.path,
                "index": found[each.chunk].position,
                "length": each.length,
                "frequencies": list(each.frequencies),
                "evidence": each.evidence
                and {name: getattr(each.evidence, name) for name in ("named", "in_row", "size", "spread", "verbatim")},
            }
            for each in candidates
        ],
    }


def published(each):
    date = date_of(each.record)
    return {
        "record": encode(each.record).hex(),
        "chunks": [encode(chunk).hex() for chunk in each.chunks],
        "date": date.moment,
        "has_zone": not date.floating,
    }


def vectors():
    with tempfile.TemporaryDirectory() as folder:
        store = Store.create(Path(folder, "notes.db"), "notes", State(bytes(16), language="english"), fill)
        with contextlib.closing(store), store.read() as snapshot:
            made = {
                "documents": [published(each) for each in DRAFTS],
                "filters": [{"filters": encode(each).hex(), "passing": passing(snapshot, each)} for each in FILTERS],
                "answers": [answer(snapshot, text) for text in QUERIES],
            }
    return json.decode(json.encode(made))  # tuples become lists
