"""Turns places on disk, and URLs, into the paths that a store has for them."""

import os

from kith.api.addresses import disk_place
from kith.home.system.disk import with_slashes
from kith.ingest.sources.addresses import document_at
from kith.ingest.sources.layout import Layout
from kith.ingest.sources.targets import is_url, real_location
from kith.store.content import documents, facets, places, sources
from kith.store.content.documents import Stored
from kith.store.store import Snapshot


def document_from(snapshot: Snapshot, reference: str, base: str | None) -> Stored | None:
    """The document that was read from a file or a web address."""
    if not reference or "\0" in reference:
        return None
    if not is_url(reference):
        return document_at(snapshot, disk_place(reference, base))
    numbers = facets.having(snapshot.db, *next(facets.described((), [("source", reference)])))  # a feed's entry
    found = [each for each in documents.numbered(snapshot, numbers).values() if each.source]
    for source in sources.all_sources(snapshot.db):
        if source.location == reference.encode(errors="replace"):
            found += documents.of_file(snapshot, source.name, "")
    return found[-1] if found else None


def paths_at(snapshot: Snapshot, place: str) -> list[str]:
    """The store's path for a file or folder on disk, then those of the sources that lie below it."""
    layout, location = Layout(sources.all_sources(snapshot.db)), real_location(place)
    below = [f"/{source.name}" for source, _ in layout.inside(location)]
    if found := layout.holder(location):
        return [f"/{found[0].name}/{found[1]}".rstrip("/"), *below]
    return below


def paths_matching(snapshot: Snapshot, glob: str) -> list[str]:
    """The paths of the documents whose files match a glob on disk."""
    roots = {each.name: os.fsdecode(each.location) for each in sources.all_sources(snapshot.db) if each.kind != "url"}
    paths, on_disk = dict(places.every_path(snapshot.db)), []
    for number, path in paths.items():
        source, _, rest = path[1:].partition("/")
        if source in roots:
            on_disk.append((number, places.loose(with_slashes(f"{roots[source]}/{rest}"))))
    pattern = places.loose(with_slashes(os.fsdecode(real_location(glob))))
    return [paths[number] for number in places.globbed(on_disk, pattern)]
