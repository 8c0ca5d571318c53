"""Recognises a source that has been moved, and follows it."""

import os
from collections.abc import Sequence

import apsw
from msgspec import structs

from kith.errors import BadInputError, ConflictError
from kith.home.system.disk import has_link, openable
from kith.ingest.sources.folder import is_bare, scan, stamp_of
from kith.ingest.sources.layout import Layout
from kith.ingest.sources.names import location_of, name_of
from kith.ingest.sources.replaced import identity_of
from kith.store.content import sources
from kith.store.content.sources import Source
from kith.store.store import Store

_FILES_COMPARED = 200


def vanished(layout: Layout) -> list[Source]:
    """The files and folders that are no longer where they were, outermost first."""
    on_disk = (source for _, source in sorted(layout.sources.items()) if source.kind != "url")
    return [source for source in on_disk if _has_vanished(source)]


def new_location(db: apsw.Connection, gone: Source, target: Source) -> bytes | None:
    """Where a vanished source is now, if it is the target or lies directly in it under its old name."""
    for location in (target.location, os.path.join(target.location, os.path.basename(gone.location))):
        there = os.path.isdir(location) if gone.kind == "folder" else os.path.isfile(location)
        if there and not os.path.islink(location) and _is_same(db, gone, location):
            return location
    return None


def move(db: apsw.Connection, layout: Layout, source: Source, to: Source) -> list[Source]:
    """Point a source, and those that went with it, at a new place. Names, rules, ids and vectors stay."""
    if to.kind != source.kind:
        raise BadInputError(f"/{source.name} is a {source.kind}, and that is a {to.kind}. Give where it is now.")
    along = [(inner, location_of(to.location, down)) for inner, down in layout.inside(source.location)]
    moved = []
    for each, location in [(source, to.location), *(pair for pair in along if os.path.lexists(pair[1]))]:
        if (other := layout.sources.get(location)) and other.name != each.name:
            raise ConflictError(f"{name_of(location)} is the source /{other.name} already. Remove that one first.")
        moved.append(_settled(structs.replace(layout.in_force(each), location=location, due_at=0, retry_at=0)))
    for each in moved:
        layout.put(each)
        sources.save(db, each)
    return moved


def follow_inner_moves(store: Store, outer: Source, parts: Sequence[str], layout: Layout) -> None:
    """A source that was renamed inside another must not be read as part of that one, without its own rules."""
    inside = layout.inside(outer.location) if outer.kind == "folder" else []
    gone = {each.identities.get(""): each for each, _ in inside if each.kind == "folder" and _has_vanished(each)}
    if not gone:
        return
    for folder in scan(layout.in_force(outer), parts, set(layout.sources), folders_only=True).folders:
        source = gone.get(identity_of(outer, folder))
        if source and layout.sources.get(source.location) == source:  # it has not moved along with another
            to = structs.replace(source, location=location_of(outer.location, folder))
            with store.write() as snapshot:
                move(snapshot.db, layout, source, to)


def _settled(source: Source) -> Source:
    """The folder at its new place is its own from now on, unless that may be a mount point without its drive."""
    if source.kind == "folder" and is_bare(source.location):
        return source
    return structs.replace(source, identities=source.identities | {"": identity_of(source, "")})


def _has_vanished(source: Source) -> bool:
    if has_link(source.location) or not os.path.exists(source.location):
        return True
    return source.kind == "folder" and is_bare(source.location)


def _is_same(db: apsw.Connection, gone: Source, location: bytes) -> bool:
    """The very folder; or, since a move to another drive makes a new one, most of its files with their sizes."""
    if gone.kind == "folder" and gone.identities.get("") == identity_of(structs.replace(gone, location=location), ""):
        return True
    known = list(sources.seen(db, gone.name).items())
    if gone.kind == "file" and not known:  # it has been taken for deleted meanwhile
        return os.path.basename(location) == os.path.basename(gone.location)
    sample = known[:: len(known) // _FILES_COMPARED + 1]
    alike = 0
    for name, seen in sample:
        try:
            status, stamp = os.lstat(openable(location_of(location, name))), stamp_of(seen.signature)
        except OSError:
            continue
        # A lone file has no name within its source to go by, so its time must agree as well.
        if status.st_size == stamp.size and (name or status.st_mtime_ns // 10**9 == stamp.modified_ns // 10**9):
            alike += 1
    return 2 * alike > len(sample)
