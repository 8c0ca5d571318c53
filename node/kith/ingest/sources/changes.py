"""Compares a source's files with what its store last saw of them. Nothing here writes."""

import math
import os
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from kith.ingest.extract.formats import version_of
from kith.ingest.sources.folder import Scan, is_bare, scan
from kith.ingest.sources.ignore import Rules
from kith.ingest.sources.names import lies_in, location_of, name_of
from kith.ingest.sources.replaced import identity_of, is_replaced
from kith.store.content import sources
from kith.store.content.sources import DOUBT, Seen, Source
from kith.store.store import Store


class Changes(Struct):
    found: Scan
    known: dict[str, Seen]
    changed: list[str]  # new, edited, or last read by an older extractor
    missing: list[str]  # deleted, or no longer admitted
    kept: dict[str, str]  # the places that cannot be read, each with why; their documents stay
    replaced: list[str] = []  # the places that another folder has taken; it is not read, and their documents stay


def find_changes(
    store: Store, source: Source, parts: Sequence[str], avoid: Collection[bytes], shared: bool, most: float = math.inf
) -> Changes:
    """`parts` are files and subfolders, or "" for all of it. If the scan gives up after `most` entries, none change.

    Friends were given a folder, and not whatever comes to lie at its path. So a `shared` store reads no other.
    """
    with store.read() as snapshot:
        known = {name: seen for part in parts for name, seen in sources.seen(snapshot.db, source.name, part).items()}
    found = scan(source, parts, avoid, most)
    if not found.complete:
        return Changes(found, known, [], [], {})
    changed = [
        name
        for name, signature in found.files.items()
        if known.get(name) != Seen(signature, version_of(file_name(source, name))) or DOUBT in signature
    ]
    suspects = [folder for folder in ("", *source.mounts) if shared and any(lies_in(name, folder) for name in changed)]
    if replaced := [folder for folder in suspects if is_replaced(store, source, folder, avoid)]:
        found.files = {name: each for name, each in found.files.items() if not _lies_in_any(name, replaced)}
        changed = [name for name in changed if name in found.files]
    missing = sorted(known.keys() - found.files.keys())
    kept = _out_of_reach(source, found, missing)
    rules = Rules(source)
    missing = [name for name in missing if rules.excludes(name) or not _lies_in_any(name, [*kept, *replaced])]
    return Changes(found, known, changed, missing, kept, replaced)


def file_name(source: Source, name: str) -> str:
    """What tells a file's format. A source that is one file knows it as ""."""
    return name or name_of(os.path.basename(source.location))


def _lies_in_any(name: str, places: Iterable[str]) -> bool:
    return any(lies_in(name, place) for place in places)


def _out_of_reach(source: Source, found: Scan, missing: Sequence[str]) -> dict[str, str]:
    """Files are deleted only if the very folder that held them is still there. An unplugged drive leaves another."""
    kept = dict(found.unreadable)
    if source.kind == "file":
        # kith 0.1 recorded no identity, so there a folder that holds other files must do.
        same = _is_same_folder(source, "") if source.identities else not is_bare(os.path.dirname(source.location))
        return {} if same and not os.path.lexists(source.location) else kept
    for folder in ("", *source.mounts):
        if _lies_in_any(folder, kept) or not any(lies_in(name, folder) for name in missing):
            continue
        location = location_of(source.location, folder)
        if not os.path.lexists(location):
            kept[folder] = "its drive is missing"
        elif is_bare(location) and not _is_same_folder(source, folder):
            kept[folder] = "an empty folder has taken its place"
    return kept


def _is_same_folder(source: Source, folder: str) -> bool:
    return bool(identity := identity_of(source, folder)) and source.identities.get(folder) == identity
