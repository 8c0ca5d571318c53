"""Documents and listings, as users see them."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from kith.errors import BadInputError
from kith.search.results import Citation, Provenance, Range
from kith.store.content.draft import title_of
from kith.support.times import iso
from kith_protocol.manifest import DocumentRecord, Metadata, Page

# Given a folder, a path to begin after, and a count: the next records under that folder, in order of path.
Pager = Callable[[str, str, int], list[DocumentRecord]]


class Document(Struct, frozen=True):
    store: str
    path: str
    id: str
    uri: str
    title: str
    type: str
    text: str  # encoded as UTF-8, it is the document byte for byte; or just the lines asked for
    lines: Range  # those that `text` holds
    total_lines: int
    content_hash: str  # of the whole text
    tags: tuple[str, ...]
    metadata: Metadata
    refs: tuple[str, ...]
    cites: list[Citation]  # what it quotes, each verified
    version: int | None  # only a note of one's own has versions
    modified_at: str
    provenance: Provenance | None  # none for an earlier version, which no manifest holds
    untrusted: bool


class ListEntry(Struct, frozen=True, omit_defaults=True):
    path: str
    kind: Literal["document", "folder", "deleted"]
    id: str | None = None
    title: str | None = None
    type: str | None = None
    size: int | None = None
    tags: tuple[str, ...] | None = None
    modified_at: str | None = None
    indexed_at: str | None = None


class Listing(Struct, frozen=True):
    store: str
    entries: list[ListEntry]
    next: str | None  # give it as `after` for more
    untrusted: bool


class Branch(Struct):
    name: str
    documents: int = 0  # at or under it
    children: list["Branch"] = []


class Link(Struct, frozen=True):
    target: str  # as it is written
    path: str | None  # none if nothing is there
    id: str | None
    title: str | None


class Links(Struct, frozen=True):
    store: str
    path: str
    links: list[Link]
    backlinks: list[Link]


class Chunk(Struct, frozen=True):
    position: int
    text: str
    heading_path: tuple[str, ...]
    span: Range
    lines: Range
    page: Page


class Chunks(Struct, frozen=True):
    store: str
    path: str
    chunks: list[Chunk]
    total: int
    next: int | None  # give it as `offset` for more
    untrusted: bool


def cut_lines(text: bytes, wanted: str | None) -> tuple[bytes, Range, int]:
    """`wanted` is A:B, A:, :B or A, counted from 1. Only a line feed ends a line, as in citations."""
    total = text.count(b"\n")
    if text and not text.endswith(b"\n"):
        total += 1
    if wanted is None:
        return text, Range(1, total), total
    first, last = _line_range(wanted, total)
    if first > max(total, 1):
        raise BadInputError(f"The document has only {total} lines. Ask for earlier ones.")
    lines = text.split(b"\n", last)
    cut = b"\n".join(lines[first - 1 : last])
    return cut + b"\n" if len(lines) > last else cut, Range(first, min(last, total)), total


def _line_range(wanted: str, total: int) -> tuple[int, int]:
    if found := re.fullmatch(r"([0-9]{0,9})([:-]?)([0-9]{0,9})", wanted.strip()):
        first = int(found[1] or 1)
        last = int(found[3] or (max(total, first) if found[2] else first))
        if 1 <= first <= last:
            return first, last
    raise BadInputError(f"{wanted!r} is not a range of lines. Write it as 10:40, counting from 1.")


def entry_of(record: DocumentRecord) -> ListEntry:
    times = iso(record.modified), iso(record.indexed)
    return ListEntry(
        record.path, "document", record.id, title_of(record), record.type, record.size, record.tags, *times
    )


def list_entries(
    page: Pager, folder: str, after: str, recursive: bool, limit: int
) -> tuple[list[ListEntry], str | None]:
    """A subfolder is stepped over in one look-up, so a listing costs the same however much lies below it."""
    entries: list[ListEntry] = []
    prefix, count = folder.rstrip("/") + "/", 1
    while records := page(folder, after, limit if recursive else count):
        count = min(2 * count, 256)
        for record in records:
            if len(entries) == limit:
                return entries, after
            name, deeper, _ = record.path[len(prefix) :].partition("/")
            if deeper and not recursive:
                entries.append(ListEntry(prefix + name, "folder"))
                after, count = f"{prefix}{name}/\U0010ffff", 1
                break
            entries.append(entry_of(record))
            after = record.path
    return entries, None


def grow_tree(folder: str, paths: Iterable[str], max_depth: int) -> Branch:
    root = Branch(folder)
    branches: dict[tuple[int, str], Branch] = {}
    for path in paths:
        branch = root
        root.documents += 1
        for name in path[len(folder.rstrip("/")) + 1 :].split("/")[:max_depth]:
            if (child := branches.get((id(branch), name))) is None:
                child = branches[id(branch), name] = Branch(name)
                branch.children.append(child)
            child.documents += 1
            branch = child
    return root
