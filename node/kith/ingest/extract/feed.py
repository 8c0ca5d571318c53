"""RSS and Atom: one document for each entry. Other XML is read as text."""

import hashlib
import io
import re
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, BinaryIO

from kith.ingest.extract import plain
from kith.ingest.extract.result import Extracted, ReadInner, Skipped
from kith.ingest.extract.writer import Writer

_ROOT = re.compile(rb"(?:[^<]|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^>\[]|\[.*?\])*+>)*+<(?:\w+:)?(\w+)", re.DOTALL)
_SNIFFED_BYTES = 8000


def is_feed(start: bytes) -> bool:
    """By its outermost element. Other XML may have an element named `feed`, even there."""
    start = start[:_SNIFFED_BYTES].replace(b"\0", b"")
    root = found[1] if (found := _ROOT.match(start)) else b""
    if root == b"feed":
        return any(mark in start for mark in (b"w3.org/2005/Atom", b"purl.org/atom", b"<entry"))
    return root == b"rss" or (root == b"RDF" and b"purl.org/rss" in start)


def read_all(file: BinaryIO, ending: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    data = file.read()
    if not is_feed(data):
        yield plain.read(io.BytesIO(data), "xml")
        return
    import feedparser

    # Given bytes or text, feedparser would take them for the name of a file or a URL.
    parsed = feedparser.parse(io.BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
    entries = _by_identity(parsed)
    is_described = parsed.feed.get("title") or parsed.feed.get("subtitle")
    if not entries and ending == "xml":
        yield plain.read(io.BytesIO(data), "xml")
        return
    if parsed.bozo and not entries:
        yield Skipped("corrupt", str(parsed.bozo_exception)[:200])
    if is_described:
        yield _entry(parsed.feed, "", "")
    for identity, entry in entries.items():
        yield _entry(entry, hashlib.sha256(identity.encode()).hexdigest()[:12], parsed.feed.get("title", ""))


def _by_identity(parsed: Any) -> dict[str, Any]:
    """An entry is known by its id or link. Where others share that, its title and date count too, and then its text."""
    names = [each.get("id") or each.get("link") or each.get("title") or each.get("summary") for each in parsed.entries]
    uses = Counter([*names, parsed.feed.get("link")])
    entries: dict[str, Any] = {}
    for name, entry in zip(names, parsed.entries, strict=True):
        if not name:
            continue
        if uses[name] > 1:
            name += f"\n{entry.get('title', '')}\n{entry.get('published', '')}"
        if name in entries and entries[name] != entry:
            name += f"\n{entry.get('summary', '')}"
        entries.setdefault(name, entry)
    return entries


def _entry(entry: Any, member: str, publisher: str) -> Extracted:
    from kith.ingest.extract.html import parse, write_html  # here, since `is_feed` is wanted without lxml

    writer, title = Writer(), entry.get("title", "")
    if _is_markup(entry.get("title_detail")):
        title = "".join(parse(title.encode()).itertext())
    writer.heading(1, title or entry.get("link") or member or "Feed")
    bodies = list(entry.get("content", ()))
    summary = entry.get("summary_detail") or entry.get("subtitle_detail")
    if summary and not any(summary.value[:60] in body.value for body in bodies):
        bodies.insert(0, summary)
    for body in bodies:
        if _is_markup(body):
            write_html(writer, body.value.encode(), below=1)
        else:
            writer.paragraph(body.value)
    date = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    fields = {
        "title": title,
        "creator": entry.get("author"),
        "date": time.strftime("%Y-%m-%dT%H:%M:%SZ", date) if date else None,
        "source": entry.get("link"),
        "publisher": publisher,
    }
    return writer.done("feed", fields, [tag.term or "" for tag in entry.get("tags", ())], member)


def _is_markup(detail: Any) -> bool:
    return bool(detail) and "html" in detail.get("type", "")
