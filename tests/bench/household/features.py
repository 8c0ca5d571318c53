"""What a household does with kith, and how each front is asked for it. An @ stands for a number that is new each time."""

from typing import NamedTuple

PDF = "/home/Downloads/pdf/docling-redp5110_sampled.pdf"
INDEX = "/home/Notes/index.md"  # every note on disk links to it
NOTE = "/memory/plan.md"
SHARED = "owner/default"
WORDS = "memory ordering of the kernel"


class Feature(NamedTuple):
    name: str
    method: str  # of `Node`, which also names its HTTP route
    arguments: dict
    command: str = ""
    tool: str = ""  # takes the same arguments
    screen: str = ""  # of the page


def _search(name, command, screen="", **arguments):
    return Feature(name, "search", arguments, f"search {command}", "search", screen and f"search?{screen}")


def _typed(name, query):
    return _search(name, f"'{query}'", f"q={query}", query=query)


SEARCH = _typed("search", WORDS)

READING = [
    SEARCH,
    _typed("  with slips", "memroy orderng kernel"),
    _typed("  a phrase, OR, word*", '"page table" OR interr*'),
    _typed("  type and dates", f"{WORDS} type:email after:2020 before:2023"),
    _typed("  tag", f"{WORDS} tag:work"),
    _typed("  glob", f"{WORDS} path:*.pdf"),
    _typed("  folder, in any case", f"{WORDS} path:documents"),
    _typed("  filter alone", "type:pdf"),
    _typed("  filter that is empty", f"{WORDS} tag:gardn"),
    _search("  like", f"--like {PDF}", like=PDF),
    _search("  fifth page", f"{WORDS} --offset 40 --documents", query=WORDS, offset=40, documents=True),
    _search("  newest first", f"{WORDS} --sort newest", query=WORDS, sort="newest"),
    Feature("tags", "facets", {}, "tags"),
    Feature("get", "get", {"path": PDF}, f"get {PDF}", "get_document", f"read?store=default&path={PDF}"),
    Feature("  by bare name", "get", {"path": "index.md"}, "get index.md", "get_document"),
    Feature("chunks", "chunks", {"path": PDF}, tool="get_chunks"),
    Feature("open", "where", {"path": PDF}, f"open {PDF} --print"),
    Feature("links", "links", {"path": INDEX}, f"links {INDEX}", "get_links", f"read?store=default&path={INDEX}"),
    Feature(
        "list", "list_documents", {"path": "/home"}, "list /home", "list_documents", "browse?store=default&path=/home"
    ),
    Feature("tree", "tree", {"max_depth": 2}, "tree --max-depth 2"),
    Feature("status", "status", {}, "status", "get_stats", "stores"),
    Feature("skipped", "skipped", {"store": "default"}, "status --skipped"),
    Feature("sources", "list_sources", {}, "source list"),
    Feature("grants", "grants", {}, "grants", screen="friends"),
    Feature("index, unchanged", "index", {}, "index", "reindex_all"),
]

NOTES = [
    Feature(
        "put", "put", {"path": "/memory/@.md", "body": "Sow beans @"}, "put /memory/@.md 'Sow beans @'", "put_note"
    ),
    Feature("append", "append", {"path": NOTE, "text": "Step @"}, f"append {NOTE} 'Step @'", "append_note"),
    Feature("edit", "edit", {"path": NOTE, "old": "Plan", "new": "Plan @"}, f"edit {NOTE} Plan 'Plan @'", "edit_note"),
    Feature("patch", "patch", {"path": NOTE, "diff": "@@ -0,0 +1 @@\n+Line @\n"}, tool="patch_note"),
    Feature("versions", "versions", {"path": NOTE}, f"versions {NOTE}", "list_versions"),
    Feature("diff", "diff", {"path": NOTE, "old": 1}, f"diff {NOTE} 1"),
    Feature("recent", "recent_notes", {}, "recent", "recent_notes"),
]

LIVE = [
    Feature("search", "search", {"query": WORDS, "peers": True}, f"search {WORDS} --peers"),
    Feature("filtered search", "search", {"query": f"{WORDS} path:*.pdf", "peers": True}),
    Feature("get", "get", {"path": f"{SHARED}:{PDF}"}, f"get {SHARED}:{PDF}"),
    Feature("list", "list_documents", {"path": f"{SHARED}:/home"}, f"list {SHARED}:/home"),
    Feature("new", "new", {"peers": True, "since": "7d", "mark": False}, "new --peers --since 7d --peek"),
]

MIRRORED = [
    SEARCH,
    Feature("sync, unchanged", "sync", {}, "sync"),
    Feature("new", "new", {"since": "7d"}, "new --since 7d", "whats_new", "new"),
    Feature("new, on a subject", "new", {"query": WORDS, "since": "7d"}, f"new {WORDS} --since 7d", "whats_new"),
]
