"""EPUB: chapters in the order of the spine, under their titles from the table of contents."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, BinaryIO
from urllib.parse import unquote

from ebooklib import epub

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.html import Chapter, write_html
from kith.ingest.extract.package import Package
from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.writer import Writer

_FIELDS = ("title", "creator", "subject", "description", "publisher", "date", "language", "identifier", "rights")
_EMPTY_ELEMENT = re.compile(rb"<(title|script|style|iframe)\b[^<>]*/>")  # to an HTML parser, it would never end
_MEDIA = re.compile(r"\.(?:jpe?g|png|gif|webp|[ot]tf|woff2?|mp[34]|m4[av])$", re.IGNORECASE)
_DEEPEST_CHAPTER = 10
# What stands in for a missing item. It may be a table of contents, of either kind.
_EMPTY_PAGE = b'<html><body><nav type="toc"><ol></ol></nav></body></html>'
_EMPTY_NCX = b'<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/"><navMap/></ncx>'


class _Reader(epub.EpubReader):  # type: ignore[misc]
    """EbookLib reads every item that the manifest lists, and would fail on a font that is remote or missing."""

    def __init__(self, file: BinaryIO, package: Package) -> None:
        super().__init__(file)
        self._package = package

    def read_file(self, name: str) -> bytes:
        name = posixpath.normpath(name)
        if name in self._package and not _MEDIA.search(name):
            return self._package.read(name)
        return _EMPTY_NCX if name.endswith(".ncx") else _EMPTY_PAGE


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    encrypted = package.xml("META-INF/encryption.xml").iter("{*}CipherReference")
    if any("htm" in part.get("URI", "").rpartition(".")[2] for part in encrypted):
        raise SkippedError("locked", "it is protected by DRM")
    book = _Reader(file, package).load()
    chapters: dict[str, dict[str, Chapter]] = defaultdict(dict)
    for target, chapter in _chapters(book.toc, 1):
        name, _, id = unquote(target).partition("#")
        chapters[posixpath.normpath(name)].setdefault(id, chapter)
    items = {item.id: item for item in book.get_items()}
    for item in (items.get(id) for id, _ in book.spine):
        if item is not None and "html" in (item.media_type or "") and item.content:
            markup = _EMPTY_ELEMENT.sub(b"", as_utf8(item.content))
            write_html(writer, markup, _DEEPEST_CHAPTER, _placed(chapters[posixpath.normpath(item.file_name)], markup))
    stated = book.metadata.get(epub.NAMESPACES["DC"], {})
    return writer.done("epub", {name: [value or "" for value, _ in stated.get(name, ())] for name in _FIELDS})


def _chapters(entries: Any, level: int) -> Iterator[tuple[str, Chapter]]:
    """Each entry of the contents with its target. EbookLib gives one that has parts as a pair."""
    for entry in entries if isinstance(entries, list) else [entries]:
        own, parts = entry if isinstance(entry, tuple) else (entry, [])
        if getattr(own, "href", ""):
            yield own.href, Chapter(level, own.title or "")
        yield from _chapters(parts, min(level + 1, _DEEPEST_CHAPTER))


def _placed(chapters: dict[str, Chapter], markup: bytes) -> dict[str, Chapter]:
    """If the first chapter's anchor is missing from its file, that chapter begins with the file."""
    first = next(iter(chapters), "")
    return chapters if not first or first.encode() in markup else {"": chapters[first], **chapters}
