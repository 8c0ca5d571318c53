"""Signs the digests of files into their documents' records, so that friends can fetch and verify the files.

That is done only for what is shared with originals. A digest would tell any other reader when a file's hidden parts
change, and hashing every video would slow indexing.
"""

import contextlib
import hashlib
import os
import stat
import time
from collections.abc import Iterator, Sequence
from io import BufferedReader

from msgspec import Struct

from kith.errors import NotFoundError, UnavailableError
from kith.home.system.disk import is_only_in_the_cloud, openable
from kith.ingest.extract.formats import ending_of
from kith.ingest.extract.sniffing import is_archive
from kith.ingest.sources.folder import signature_of, stamp_of
from kith.ingest.sources.names import location_of
from kith.store.content import documents, sources
from kith.store.content.documents import Stored
from kith.store.content.draft import is_name_only
from kith.store.content.sources import DOUBT, WAITING
from kith.store.store import Snapshot, Store
from kith.store.writing.editor import editing
from kith.support.progress import Progress
from kith_protocol.keys import Identity
from kith_protocol.originals import MOST_ORIGINAL_BYTES, File, with_file
from kith_protocol.vocabulary import TYPE_FAMILIES

_BATCH_SECONDS = 1
# Archives, images of disks and mailboxes hold what no rule has looked at: keys, hidden files, deleted mail.
_COLLECTIONS = TYPE_FAMILIES["archive"].union(
    ("zipx", "tbz", "tbz2", "txz", "tzst", "lz", "lz4", "lzma", "z", "cab", "cpio", "sit", "sitx"),
    ("iso", "img", "dmg", "vhd", "vhdx", "vdi", "vmdk", "qcow2"),
    ("mbox", "mbx", "pst", "ost", "olm", "dbx"),
)
_ZIPPED_DOCUMENTS = ("pages", "numbers")  # which kith cannot read, but knows to be no archives
_MAIL = frozenset(("eml", "emlx", "msg", "mht", "mhtml"))
# After any of these, the file holds something that was turned away, or is no longer what the text was read from.
_UNFIT = frozenset(("credentials", WAITING, "unreadable", "timeout", "crashed"))


class OnDisk(Struct, frozen=True):
    location: bytes
    signature: str  # as it was when it was indexed


def on_disk(snapshot: Snapshot, stored: Stored) -> OnDisk:
    """The file of one of this node's own documents."""
    path = stored.record.path
    source = sources.find(snapshot.db, stored.source) if stored.source else None
    if not source or stored.file is None or source.kind == "url":
        raise NotFoundError(f"{path} was not read from a file, so it has no original.")
    if path != (whole := f"/{source.name}/{stored.file}".rstrip("/")):
        raise NotFoundError(f"{path} is not a file by itself. It lies inside {whole}.")
    seen = sources.seen_file(snapshot.db, source.name, stored.file)
    return OnDisk(location_of(source.location, stored.file), seen.signature if seen else DOUBT)


def open_regular(location: str | bytes | os.PathLike[str]) -> BufferedReader:
    """A path may since have become a pipe or a device, which must neither block nor be read."""
    path = openable(os.fsdecode(location))
    file = open(path, "rb", opener=lambda _, flags: os.open(path, flags | getattr(os, "O_NONBLOCK", 0)))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise FileNotFoundError(location)
    return file


def as_indexed(found: OnDisk) -> File:
    """The file's digest, if it has stayed as it was indexed from then until it has been hashed."""
    with contextlib.suppress(OSError), open_regular(found.location) as file:
        if signature_of(file.fileno(), status := os.fstat(file.fileno())) == found.signature:
            digest = hashlib.file_digest(file, "sha256").digest()
            if signature_of(file.fileno(), os.fstat(file.fileno())) == found.signature:
                return File(digest, status.st_size)
    raise UnavailableError(f"{os.fsdecode(found.location)} has changed or gone since it was indexed. Run `kith index`.")


def sign_files(store: Store, identity: Identity, numbers: Sequence[int], progress: Progress) -> None:
    """Hashing is done outside any transaction, so each document is checked again before its record is changed."""
    batch: list[tuple[Stored, File]] = []
    began = time.monotonic()
    for done, (stored, found) in enumerate(_fit_to_offer(store, numbers)):
        progress("hashing", done, len(numbers))
        with contextlib.suppress(UnavailableError, OSError):  # it is signed once it has been indexed again
            if not is_only_in_the_cloud(found.location) and not _is_unread_archive(stored, found):
                batch.append((stored, as_indexed(found)))
        if time.monotonic() - began > _BATCH_SECONDS:
            _amend(store, identity, batch)
            batch, began = [], time.monotonic()
    _amend(store, identity, batch)


def _fit_to_offer(store: Store, numbers: Sequence[int]) -> Iterator[tuple[Stored, OnDisk]]:
    for start in range(0, len(numbers), 200):
        with store.read() as snapshot:
            page = documents.numbered(snapshot, numbers[start : start + 200]).values()
            fit = [(stored, found) for stored in page if (found := _offerable(snapshot, stored))]
        yield from fit


def _offerable(snapshot: Snapshot, stored: Stored) -> OnDisk | None:
    try:
        found = on_disk(snapshot, stored)
    except NotFoundError:
        return None
    assert stored.source
    kinds = {ending_of(os.fsdecode(found.location)), stored.record.type}
    if kinds & _COLLECTIONS or DOUBT in found.signature or stamp_of(found.signature).size > MOST_ORIGINAL_BYTES:
        return None
    if kinds & _MAIL and sources.require(snapshot.db, stored.source).exclude:
        return None  # an attachment may have been excluded, and that leaves no trace
    skips = sources.skips(snapshot.db, stored.source, stored.file or "")
    return found if _UNFIT.isdisjoint(skip.reason for skip in skips) else None


def _is_unread_archive(stored: Stored, found: OnDisk) -> bool:
    if not is_name_only(stored.record) or stored.record.type in _ZIPPED_DOCUMENTS:
        return False
    with open_regular(found.location) as file:
        return is_archive(file)


def _amend(store: Store, identity: Identity, batch: list[tuple[Stored, File]]) -> None:
    if batch:
        with editing(store, identity) as editor:
            for stored, file in batch:
                if documents.with_id(editor.snapshot, stored.record.id) == stored:
                    editor.amend(stored.number, with_file(stored.record, file))
