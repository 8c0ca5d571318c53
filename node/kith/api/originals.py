"""A document's original: the file itself, rather than the text that was read from it."""

import os
from collections.abc import Sequence

from msgspec import Struct

from kith.api.freshness import refresh_document
from kith.api.locating import Place, locate, opened_document
from kith.api.parts import Parts, listed
from kith.home.private_files import write_private
from kith.ingest.sources.originals import as_indexed, on_disk
from kith.peers.client import reading
from kith.peers.originals import fetching
from kith.store.content import documents
from kith.store.content.note_marks import is_note
from kith.support.progress import Progress, quiet
from kith_protocol.cid import digest
from kith_protocol.manifest import DocumentRecord
from kith_protocol.originals import File


class Original(Struct, frozen=True):
    store: str
    path: str
    file: str  # where it lies on this machine: one's own file itself, or a verified copy in the home
    size: int
    sha256: str
    untrusted: bool  # someone else made it: never run it


def original(
    parts: Parts,
    path: str,
    *,
    store: str | Sequence[str] | None = None,
    base: str | None = None,
    progress: Progress = quiet,
) -> Original:
    """A document's own file, verified. A friend's is fetched, if you may, and resumes if it was cut off."""
    place, reference = locate(parts, path, listed(store), True, base)
    return original_at(parts, place, reference, progress)


def original_at(parts: Parts, place: Place, reference: str, progress: Progress) -> Original:
    if place.remote:
        return _friends(parts, place, reference, progress)
    assert place.store
    refresh_document(parts, place.store, reference)
    with opened_document(parts, place, reference) as (snapshot, stored):
        if stored.source is None:
            return _note(parts, place, stored.record, documents.text_of(snapshot, stored))
        found = on_disk(snapshot, stored)
    return _result(place, stored.record, found.location, as_indexed(found))


def _friends(parts: Parts, place: Place, reference: str, progress: Progress) -> Original:
    assert place.remote
    fetching.check_right(place.remote)
    if place.store:
        with opened_document(parts, place, reference) as (_, stored):
            record = stored.record
    else:
        record = reading.fetch_record(parts.network, place.remote, reference)
    if is_note(record):
        if not place.store:
            return _note(parts, place, record, reading.fetch_document(parts.network, place.remote, reference).text)
        with opened_document(parts, place, reference) as (snapshot, stored):
            return _note(parts, place, stored.record, documents.text_of(snapshot, stored))
    return _result(place, record, *fetching.fetch_original(parts.network, place.remote, record, progress))


def _note(parts: Parts, place: Place, record: DocumentRecord, text: bytes) -> Original:
    """A note is nothing but its text."""
    file = File(digest(text), len(text))
    target = fetching.place_for(parts.network, file, record.path)
    fetching.make_room(parts.network, target, file, record.path)
    os.makedirs(target.parent, 0o700, exist_ok=True)
    return _result(place, record, write_private(target, text), file)


def _result(place: Place, record: DocumentRecord, location: bytes | os.PathLike[str], file: File) -> Original:
    where = os.fsdecode(location)
    return Original(place.lineage.store, record.path, where, file.size, file.digest.hex(), place.remote is not None)
