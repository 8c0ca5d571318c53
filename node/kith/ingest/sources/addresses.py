"""Maps between files and pages, as the user names them, and the documents that were read from them."""

import os
import re
from collections.abc import Sequence

from kith.home.system.disk import file_uri
from kith.ingest.sources.layout import Layout, Place
from kith.ingest.sources.names import location_of
from kith.ingest.sources.targets import is_url, real_location
from kith.store.content import documents, sources
from kith.store.content.documents import Stored
from kith.store.store import Snapshot, Store
from kith_protocol.manifest import DocumentRecord


def places_at(store: Store, target: str | None) -> list[Place]:
    """The parts of sources that lie at a path on disk, at a URL, or at a path in the store. With none, all."""
    with store.read() as snapshot:
        known = sources.all_sources(snapshot.db)
    if not target:
        return [Place(source.name) for source in known]
    layout, location = Layout(known), target.encode() if is_url(target) else real_location(target)
    inside = [Place(source.name) for source, _ in layout.inside(location)]
    if found := layout.holder(location):
        return [Place(found[0].name, found[1]), *inside]
    name, _, part = target.strip("/").partition("/")
    if inside or ".." in part.split("/") or os.path.lexists(location):
        return inside
    return [Place(name, part if source.kind == "folder" else "") for source in known if source.name == name]


def uris_of(snapshot: Snapshot, records: Sequence[DocumentRecord]) -> dict[str, str]:
    """Where the user's own files and pages really lie, by document id. A note has no such place."""
    files, uris = documents.files_of(snapshot, [record.id for record in records]), {}
    known = {name: sources.require(snapshot.db, name) for name in {source for source, _ in files.values()}}
    for record in records:
        if record.id in files:
            source, file, link = known[files[record.id][0]], files[record.id][1], record.metadata.get("source")
            if source.kind != "url":
                uris[record.id] = file_uri(location_of(source.location, file))
            elif file and isinstance(link, str) and is_url(link):  # a feed's entry
                uris[record.id] = link
            else:
                uris[record.id] = without_password(source.location.decode())
    return uris


def without_password(url: str) -> str:
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)


def document_at(snapshot: Snapshot, target: str) -> Stored | None:
    """The document that was read from a file, given the file's own path."""
    found = Layout(sources.all_sources(snapshot.db)).holder(real_location(target))
    return documents.at_path(snapshot, f"/{found[0].name}/{found[1]}".rstrip("/")) if found else None
