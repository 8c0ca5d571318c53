"""Opens documents for reading: formatted, a part at a time, and as pictures of their real pages."""

import functools
import os
from collections import OrderedDict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from msgspec import Struct, structs

from kith.access import rules
from kith.api import documents, originals
from kith.api.locating import locate, opened_document
from kith.api.parts import Parts
from kith.api.views import Document
from kith.errors import BadInputError, ConflictError, NotFoundError
from kith.home.system.disk import location_in
from kith.notes.writing import type_of
from kith.render import pages
from kith.render.code import render_plain
from kith.render.document import LaidOut, layout_of, render
from kith.render.outline import Heading
from kith.render.pages import Picture
from kith.render.prose import Structure
from kith.render.tree import Element
from kith.render.worker import RenderError, Worker
from kith.search.results import Range
from kith.store.content import chunks, scans

_DOCUMENTS_KEPT = 4
_MOST_PARTS_AT_ONCE = 3
_MOST_CHUNKS_FOR_HEADINGS = 20_000


class Rendered(Struct, frozen=True):
    index: int
    elements: list[Element]


class Reading(Struct, frozen=True):
    document: Document  # without its text
    empty: bool
    parts: int
    shown: list[Rendered]  # those that hold the passage
    passage: Range  # its lines
    outline: list[Heading]
    location: str  # the original's path on this machine or its web address, if it has one
    has_file: bool  # the original is there now
    may_fetch: bool  # it is a friend's, who lets the user have the original
    drawable: bool  # its real pages can be shown; a friend's must be fetched for that


class Shown(Struct, frozen=True):
    shown: list[Rendered]
    passage: Range  # in lines
    span: Range  # in bytes


class Reader:
    """Keeps the last few documents laid out, so that reading on does not fetch a friend's document again."""

    def __init__(self, parts: Parts, worker: Worker) -> None:
        self._parts, self._worker = parts, worker
        self._kept: OrderedDict[tuple[str, str, str], LaidOut] = OrderedDict()

    def read(self, store: str, path: str, *, version: int | None = None, start: int = 0, end: int = 0) -> Reading:
        """A document as it is now, rendered around the bytes from `start` to `end`."""
        document = documents.get(self._parts, path, store=store, version=version)
        laid_out, file = self._lay_out(document), _file_of(document)
        at = self._around(laid_out, start, end)
        has_file = bool(file and file.is_file())
        may_fetch = document.untrusted and self._may_fetch(document.store)
        on_web = document.uri.startswith(("http://", "https://"))
        return Reading(
            structs.replace(document, text=""),
            empty=not document.text or document.text.isspace(),
            parts=len(laid_out.parts),
            shown=at.shown,
            passage=at.passage,
            outline=laid_out.outline,
            location=os.fsencode(file).decode(errors="replace") if file else document.uri if on_web else "",
            has_file=has_file,
            may_fetch=may_fetch,
            drawable=_is_drawable(document, file) and (has_file or may_fetch),
        )

    def part(self, store: str, path: str, content_hash: str, index: int, *, version: int | None = None) -> Rendered:
        """One more part of a document that is open."""
        laid_out = self._opened(store, path, content_hash, version)
        if not 0 <= index < len(laid_out.parts):
            raise BadInputError(f"The document has parts from 0 to {len(laid_out.parts) - 1}.")
        return self._render(laid_out, index)

    def seek(
        self, store: str, path: str, content_hash: str, start: int, *, words: str = "", version: int | None = None
    ) -> Shown:
        """Go to a byte of a document that is open, or to the next place from there that has `words`."""
        laid_out = self._opened(store, path, content_hash, version)
        if not (span := laid_out.find(words[:200], start) if words else (start, start)):
            raise NotFoundError("Those words are not in this document.")
        return self._around(laid_out, *span)

    def preview(self, path: str, text: str) -> Rendered:
        """A note that is not saved yet, as it would be shown. Of a long one, only the start."""
        laid_out = LaidOut(text.encode(), path, layout_of(type_of(path)))
        first = range(min(len(laid_out.parts), _MOST_PARTS_AT_ONCE))
        return Rendered(0, [each for index in first for each in self._render(laid_out, index).elements])

    def picture(
        self, store: str, path: str, *, page: int = 1, start: int = 0, end: int = 0, words: Sequence[str] = ()
    ) -> Picture:
        """A page of the original, with the passage from `start` to `end` and its `words` located on it."""
        document = documents.get(self._parts, path, store=store)
        if not _is_drawable(document, _file_of(document)):
            raise NotFoundError("There is no picture of this document.")
        passage = document.text.encode()[start:end].decode(errors="ignore")
        recognised: Sequence[scans.Line] = ()
        if passage and not document.untrusted:  # only the node that read a scan knows where its lines lie
            with opened_document(self._parts, *locate(self._parts, path, [store], False)) as (snapshot, stored):
                recognised = scans.lines_of(snapshot.db, stored.number, page)
        file = os.fsencode(self._original_of(document))
        return self._worker.call(pages.draw, file, document.type, page, passage, words, recognised)

    def original(self, store: str, path: str) -> Path:
        """The file that a document was read from. A friend's is fetched, unless it has been."""
        return self._original_of(documents.get(self._parts, path, store=store))

    def _original_of(self, document: Document) -> Path:
        if document.untrusted:
            return Path(originals.original(self._parts, document.path, store=document.store).file)
        if (file := _file_of(document)) and file.is_file():
            return file
        raise NotFoundError("The original is not on this computer now.")

    def _may_fetch(self, store: str) -> bool:
        return rules.may_fetch_originals(self._parts.book.held.remote(store).live)

    def _opened(self, store: str, path: str, content_hash: str, version: int | None) -> LaidOut:
        if laid_out := self._kept.get((store, path, content_hash)):
            return laid_out
        document = documents.get(self._parts, path, store=store, version=version)
        if document.content_hash != content_hash:
            raise ConflictError("This document has changed since you opened it. Reload the page to read on.")
        return self._lay_out(document)

    def _lay_out(self, document: Document) -> LaidOut:
        key, layout = (document.store, document.path, document.content_hash), layout_of(document.type)
        if not (laid_out := self._kept.pop(key, None)):
            structure = self._structure(document) if layout in ("prose", "mail") else None
            laid_out = LaidOut(document.text.encode(), document.path, layout, structure)
        self._kept[key] = laid_out
        while len(self._kept) > _DOCUMENTS_KEPT:
            self._kept.popitem(last=False)
        return laid_out

    def _structure(self, document: Document) -> Structure:
        """From the chunks. A document that is read live comes without them."""
        place, id = locate(self._parts, document.path, [document.store], True)
        if not place.store:
            return Structure()
        with opened_document(self._parts, place, id) as (snapshot, stored):
            cuts = chunks.cuts(snapshot, stored.number, 0, _MOST_CHUNKS_FOR_HEADINGS).values()
        headings = {heading: level for cut in cuts for level, heading in enumerate(cut.headings[:6], 1)}
        firsts = [next(run) for page, run in groupby(cuts, lambda cut: cut.page) if page is not None]
        return Structure(headings, {cut.first_line: str(cut.page) for cut in firsts} if len(firsts) > 1 else {})

    def _around(self, laid_out: LaidOut, start: int, end: int) -> Shown:
        render_part = functools.partial(self._render, laid_out)
        shown = list(map(render_part, laid_out.parts_over(start, end)[:_MOST_PARTS_AT_ONCE]))
        return Shown(shown, Range(laid_out.line_at(start), laid_out.line_at(max(start, end - 1))), Range(start, end))

    def _render(self, laid_out: LaidOut, index: int) -> Rendered:
        piece = laid_out.piece(laid_out.parts[index])
        try:
            return Rendered(index, self._worker.call(render, piece))
        except RenderError:  # it can still be read, as it was typed
            return Rendered(index, render_plain(piece.text, piece.first_line))


def _file_of(document: Document) -> Path | None:
    """Only the user's own documents have a file: address, which kith makes from its source's place."""
    if document.untrusted or not document.uri.startswith("file://"):
        return None
    return Path(os.fsdecode(location_in(document.uri)))


def _is_drawable(document: Document, file: Path | None) -> bool:
    """An attachment's file is the message that holds it, whose name its path only passes through."""
    is_the_file = file is None or Path(document.path).suffix == file.suffix
    return is_the_file and document.type in (*pages.VECTOR_TYPES, *pages.IMAGE_TYPES)
