"""RSS and Atom: one document for each entry. Other XML is read as text."""

import hashlib
import io
import re
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

from kith.ingest.extract import plain
from kith.ingest.extract.result import Extracted, ReadInner, Skipped
from kith.ingest.extract.writer import Writer

_FEED = re.compile(rb"<(?:rss|feed|atom:feed|rdf:RDF[^>]*purl\.org/rss)\b")


def is_feed(start: bytes) -> bool:
    found = _FEED.search(start[:2000].replace(b"\0", b""))
    return bool(found) and b"<html" not in start[:2000].lower()


def read_all(file: BinaryIO, ending: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    data = file.read()
    if not is_feed(data):
        yield plain.read(io.BytesIO(data), "xml")
        return
    import feedparser

    # Given bytes or text, feedparser would take them for the name of a file or a URL.
    parsed = feedparser.parse(io.BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
    if parsed.bozo and not parsed.entries:
        yield Skipped("corrupt", str(parsed.bozo_exception)[:200])
    if parsed.feed.get("title") or parsed.feed.get("subtitle"):
        yield _entry(parsed.feed, "", "")
    for entry in parsed.entries:
        if identity := entry.get("id") or entry.get("link") or entry.get("title") or entry.get("summary"):
            yield _entry(entry, hashlib.sha256(identity.encode()).hexdigest()[:12], parsed.feed.get("title", ""))


def _entry(entry: Any, member: str, publisher: str) -> Extracted:
    from kith.ingest.extract.html import parse, write_html

    writer = Writer()
    title = "".join(parse(entry.get("title", "").encode()).itertext())
    writer.heading(1, title or entry.get("link") or member)
    summary = entry.get("summary") or entry.get("subtitle") or ""
    bodies = [content.value for content in entry.get("content", ())]
    for body in bodies if any(summary[:60] in body for body in bodies) else [summary, *bodies]:
        write_html(writer, parse(body.encode()), below=1)
    date = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    fields = {
        "title": title,
        "creator": entry.get("author"),
        "date": time.strftime("%Y-%m-%dT%H:%M:%SZ", date) if date else None,
        "source": entry.get("link"),
        "publisher": publisher,
    }
    return writer.done("feed", fields, [tag.term or "" for tag in entry.get("tags", ())], member)
