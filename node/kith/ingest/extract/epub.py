"""EPUB: chapters in the order of the spine, under their titles from the table of contents."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO
from urllib.parse import unquote

from ebooklib import epub

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.html import parse, write_html
from kith.ingest.extract.package import Package
from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.writer import Writer

_FIELDS = ("title", "creator", "subject", "description", "publisher", "date", "language", "identifier", "rights")
_EMPTY_ELEMENT = re.compile(rb"<(title|script|style|iframe)\b[^<>]*/>")  # to an HTML parser, it would never end


def read(file: BinaryIO, ending: str) -> Extracted:
    encrypted = Package(file).xml("META-INF/encryption.xml").iter("{*}CipherReference")
    if any("htm" in part.get("URI", "").rpartition(".")[2] for part in encrypted):
        raise SkippedError("locked", "it is protected by DRM")
    book, writer = epub.read_epub(file), Writer()
    titles = dict(reversed(list(_chapters(book.toc))))
    items = {item.id: item for item in book.get_items()}
    for item in (items.get(id) for id, _ in book.spine):
        if item is not None and "html" in item.media_type:
            if title := titles.get(item.file_name):
                writer.context(1, title)
            write_html(writer, parse(_EMPTY_ELEMENT.sub(b"", as_utf8(item.content))), below=1)
    stated = book.metadata.get(epub.NAMESPACES["DC"], {})
    return writer.done("epub", {name: [value or "" for value, _ in stated.get(name, ())] for name in _FIELDS})


def _chapters(entry: Any) -> Iterator[tuple[str, str]]:
    if isinstance(entry, list | tuple):
        for inner in entry:
            yield from _chapters(inner)
    elif href := getattr(entry, "href", ""):
        yield unquote(href.partition("#")[0]), entry.title or ""
