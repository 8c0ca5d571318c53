"""Where a document really is: its file on this disk, or its page on the web."""

import os
from collections.abc import Sequence

from msgspec import Struct, structs

from kith.access import rules
from kith.api import documents
from kith.api.addresses import without_line
from kith.api.locating import opened_document, place_of
from kith.api.originals import original
from kith.api.parts import Parts
from kith.errors import NotFoundError, UnavailableError
from kith.home.system.disk import location_in
from kith.ingest.extract.formats import ending_of, format_of
from kith.store.content.draft import is_name_only
from kith.support.progress import Progress, quiet

_VERBATIM = ("plain", "markdown", "table", "code")  # the extractors whose text has the file's own lines


class Whereabouts(Struct, frozen=True):
    store: str
    path: str
    uri: str
    untrusted: bool
    file: str | None = None  # none for a note or a web page; for a friend's document, a verified copy if it was fetched
    is_text: bool = False  # the file has the document's own lines, so a hit's line numbers hold in it
    inside: bool = False  # the file holds other documents too, as a mailbox or an archive does
    line: int | None = None  # if the address ended in one
    notices: tuple[str, ...] = ()
    name_only: bool = False  # the file could not be read, so there is no text to show in its place


def where(
    parts: Parts,
    path: str,
    *,
    store: str | Sequence[str] | None = None,
    fetch: bool = False,
    progress: Progress = quiet,
) -> Whereabouts:
    """The real file or web page that a document was read from. `fetch` gets a friend's file, if you may have it."""
    document = documents.get(parts, path, store=store, lines="1")
    line = None if document.path.endswith(path.rpartition("/")[2]) else without_line(path)[1]
    if document.untrusted or not document.uri.startswith("file:"):
        bare = Whereabouts(document.store, document.path, document.uri, document.untrusted, line=line)
        return _fetched(parts, bare, progress) if fetch and document.untrusted else bare
    file = os.fsdecode(location_in(document.uri))
    if not os.path.isfile(file):
        raise NotFoundError(f"{file} is not there now. Its text is still in the store: see `kith get`.")
    with opened_document(parts, place_of(parts, document.store, False), document.id) as (_, stored):
        inside = document.path != f"/{stored.source}/{stored.file}".rstrip("/")
        name_only = is_name_only(stored.record)
        is_text = not inside and not name_only and _is_verbatim(stored.record.type, file)
    return Whereabouts(document.store, document.path, document.uri, False, file, is_text, inside, line, (), name_only)


def _fetched(parts: Parts, bare: Whereabouts, progress: Progress) -> Whereabouts:
    """Where the file cannot be had, the notice says why. One that does not verify is an error."""
    if not rules.may_fetch_originals(parts.book.held.remote(bare.store).live):
        return structs.replace(bare, notices=(f"{bare.store} is shared without --originals.",))
    try:
        file = original(parts, bare.path, store=bare.store, progress=progress).file
    except (NotFoundError, UnavailableError) as error:
        return structs.replace(bare, notices=(str(error),))
    return structs.replace(bare, file=file)


def _is_verbatim(kind: str, file: str) -> bool:
    """A file whose ending is unknown was read by its content, and the document's type says as what."""
    formats = (format_of(ending_of(file)), format_of(kind))
    return all(not each or each.module in _VERBATIM for each in formats)
