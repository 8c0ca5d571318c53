"""Where a document really is: its file on this disk, or its page on the web."""

import os
from collections.abc import Sequence

from msgspec import Struct

from kith.api import documents
from kith.api.addresses import without_line
from kith.api.locating import opened_document, place_of
from kith.api.parts import Parts
from kith.errors import NotFoundError
from kith.home.system.disk import location_in
from kith.ingest.extract.formats import ending_of, format_of
from kith.store.content.documents import Stored
from kith.store.content.draft import is_name_only

_VERBATIM = ("plain", "markdown", "table", "code")  # the extractors whose text has the file's own lines


class Whereabouts(Struct, frozen=True):
    store: str
    path: str
    uri: str
    untrusted: bool
    file: str | None = None  # none for a note, a web page, or a friend's document
    is_text: bool = False  # the file has the document's own lines, so a hit's line numbers hold in it
    inside: bool = False  # the file holds other documents too, as a mailbox or an archive does
    line: int | None = None  # if the address ended in one


def where(parts: Parts, path: str, *, store: str | Sequence[str] | None = None) -> Whereabouts:
    """The real file or web page that a document was read from."""
    document = documents.get(parts, path, store=store, lines="1")
    line = None if document.path.endswith(path.rpartition("/")[2]) else without_line(path)[1]
    if document.untrusted or not document.uri.startswith("file:"):
        return Whereabouts(document.store, document.path, document.uri, document.untrusted, line=line)
    file = os.fsdecode(location_in(document.uri))
    if not os.path.isfile(file):
        raise NotFoundError(f"{file} is not there now. Its text is still in the store: see `kith get`.")
    with opened_document(parts, place_of(parts, document.store, False), document.id) as (_, stored):
        inside = document.path != f"/{stored.source}/{stored.file}".rstrip("/")
        is_text = not inside and _is_verbatim(stored, file)
    return Whereabouts(document.store, document.path, document.uri, False, file, is_text, inside, line)


def _is_verbatim(stored: Stored, file: str) -> bool:
    """A file whose ending is unknown was read by its content, and the document's type says as what."""
    if is_name_only(stored.record):
        return False
    formats = (format_of(ending_of(file)), format_of(stored.record.type))
    return all(not each or each.module in _VERBATIM for each in formats)
