"""Adds and removes sources, and maps between their files and the store's paths."""

import os
import re
from collections.abc import Sequence
from urllib.parse import quote_from_bytes, urlsplit

from msgspec import structs

from kith.errors import BadInputError, NotFoundError
from kith.ingest.sources.folder import location_of, name_of, scan
from kith.ingest.sources.ignore import Rules
from kith.store.content import documents, sources
from kith.store.content.documents import Stored
from kith.store.content.sources import Source
from kith.store.store import Snapshot, Store
from kith.store.writing.editor import editing
from kith_protocol.keys import Identity
from kith_protocol.manifest import DocumentRecord

DEFAULT_REFRESH_MS = 3_600_000


def is_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def real_location(target: str) -> bytes:
    if "\0" in target or not target:
        raise BadInputError("That is not a path. Give a file, a folder, or an http or https address.")
    return os.fsencode(os.path.realpath(os.path.expanduser(target)))


def describe(target: str, include: Sequence[str] = (), exclude: Sequence[str] = (), refresh_ms: int = 0) -> Source:
    """A source that no store has yet. Its name is shared with friends, so it holds no password or query."""
    if is_url(target):
        try:
            parts = urlsplit(target)
        except ValueError:
            parts = urlsplit("")
        if not parts.hostname:
            raise BadInputError(f"{target} is not a web address. Check its spelling.")
        name = re.sub(r"[^\w.]+", "-", f"{parts.hostname} {parts.path}").strip("-")[:80]
        return Source(name, "url", target.encode(), refresh_ms=refresh_ms or DEFAULT_REFRESH_MS)
    Rules(include, exclude)
    location = real_location(target)
    if not os.path.isdir(location) and not os.path.isfile(location):
        raise NotFoundError(f"There is no file or folder at {target}. Check the path.")
    name = name_of(os.path.basename(os.path.abspath(os.path.expanduser(target)))) or "root"
    return Source(name, "folder" if os.path.isdir(location) else "file", location, tuple(include), tuple(exclude))


def holder(known: Sequence[Source], location: bytes) -> tuple[Source, str] | None:
    """The innermost source that a file or URL belongs to, and its name within that source."""
    for source in sorted(known, key=lambda source: -len(source.location)):
        if location == source.location:
            return source, ""
        if source.kind == "folder" and location.startswith(root := source.location.rstrip(b"/") + b"/"):
            return source, name_of(os.fsdecode(location[len(root) :]))
    return None


def mount(store: Store, new: Source) -> Source:
    """Adding a place again changes only what is given. One inside another source takes its files over."""
    with store.write() as snapshot:
        known = sources.all_sources(snapshot.db)
        if same := next((source for source in known if source.location == new.location), None):
            refresh_ms = same.refresh_ms if new.refresh_ms == DEFAULT_REFRESH_MS else new.refresh_ms
            include, exclude = new.include or same.include, new.exclude or same.exclude
            source = structs.replace(same, kind=new.kind, include=include, exclude=exclude, refresh_ms=refresh_ms)
        else:
            names = (new.name if number == 1 else f"{new.name}-{number}" for number in range(1, 2**31))
            source = structs.replace(new, name=next(name for name in names if _is_free(snapshot, name)))
        sources.save(snapshot.db, source)
    return source


def places_for(store: Store, new: Source) -> list[tuple[str, str]]:
    """Mount a place unless a source covers it already, and say what must be read: each a source and a part of it."""
    with store.read() as snapshot:
        outer = holder(sources.all_sources(snapshot.db), new.location)
    if not outer or not outer[1]:
        return [(mount(store, new).name, "")]
    source, under = outer
    if (
        not new.include
        and not new.exclude
        and scan(source.location, Rules(source.include, source.exclude), under).files
    ):
        return [(source.name, under)]
    return [(mount(store, new).name, ""), (source.name, under)]


def places_at(store: Store, target: str | None) -> list[tuple[str, str]]:
    """The parts of sources that lie at a path on disk, at a URL, or at a path in the store. With none, all."""
    with store.read() as snapshot:
        known = sources.all_sources(snapshot.db)
    if not target:
        return [(source.name, "") for source in known]
    location = target.encode() if is_url(target) else real_location(target)
    inside = [(source.name, "") for source in known if source.location.startswith(location.rstrip(b"/") + b"/")]
    if found := holder(known, location):
        return [(found[0].name, found[1]), *inside]
    name, _, under = target.strip("/").partition("/")
    plain = ".." not in under.split("/") and not os.path.lexists(location)
    return inside or [(name, under * (source.kind == "folder")) for source in known if source.name == name and plain]


def _is_free(snapshot: Snapshot, name: str) -> bool:
    taken = documents.at_path(snapshot, f"/{name}") or documents.under(snapshot, f"/{name}", "", 1)
    return not taken and not sources.find(snapshot.db, name)


def unmount(store: Store, identity: Identity, name: str) -> int:
    """Remove a source and its documents, and count them. The files themselves are never touched."""
    removed = 0
    with store.write() as snapshot:  # so that, if this is cut off, indexing would read the files again
        sources.doubt_files(snapshot.db, name)
    while True:
        with editing(store, identity) as editor:
            numbers = documents.numbers_of_source(editor.snapshot, name, 500)
            for number in numbers:
                editor.remove(number)
            if not numbers:
                sources.remove(editor.snapshot.db, name)
                return removed
        removed += len(numbers)


def uris_of(snapshot: Snapshot, records: Sequence[DocumentRecord]) -> dict[str, str]:
    """Where the user's own files and pages really lie, by document id. A note has no such place."""
    files, uris = documents.files_of(snapshot, [record.id for record in records]), {}
    known = {name: sources.require(snapshot.db, name) for name in {source for source, _ in files.values()}}
    for record in records:
        if record.id in files:
            source, file, link = known[files[record.id][0]], files[record.id][1], record.metadata.get("source")
            if source.kind != "url":
                uris[record.id] = f"file://{quote_from_bytes(location_of(source.location, file))}"
            elif file and isinstance(link, str) and is_url(link):  # a feed's entry
                uris[record.id] = link
            else:
                uris[record.id] = without_password(source.location.decode())
    return uris


def without_password(url: str) -> str:
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)


def document_at(snapshot: Snapshot, target: str) -> Stored | None:
    """The document that was read from a file, given the file's own path."""
    found = holder(sources.all_sources(snapshot.db), real_location(target))
    return documents.at_path(snapshot, f"/{found[0].name}/{found[1]}".rstrip("/")) if found else None
