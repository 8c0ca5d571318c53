"""Tells when another folder has taken a source's place, as another disk does at the same mount point."""

import os
from collections.abc import Collection

from kith.home.system.birth import folder_identity
from kith.home.system.disk import openable
from kith.ingest.sources.folder import scan, stamp_of
from kith.ingest.sources.names import location_of
from kith.store.content import sources
from kith.store.content.sources import Source
from kith.store.store import Store


def identity_of(source: Source, folder: str) -> str:
    return folder_identity(
        os.path.dirname(source.location) if source.kind == "file" else location_of(source.location, folder)
    )


def is_replaced(store: Store, source: Source, folder: str, avoid: Collection[bytes]) -> bool:
    """`folder` is the source's top or one of its mounts. A restored copy, with much the same files, is no other."""
    recorded, location = source.identities.get(folder), location_of(source.location, folder)
    is_same = recorded == identity_of(source, folder)
    if is_same and not os.path.ismount(os.fsdecode(location)):
        return False
    with store.read() as snapshot:
        known = sources.seen(snapshot.db, source.name, folder)
    if is_same or not recorded:  # the tops of two FAT drives look alike, and kith 0.1 recorded no identity
        return bool(known) and not any(os.path.lexists(openable(location_of(source.location, name))) for name in known)
    found = scan(source, [folder], avoid).files
    alike = [
        name
        for name in found.keys() & known.keys()
        if stamp_of(found[name]).size == stamp_of(known[name].signature).size
    ]
    return 2 * len(alike) <= max(len(found), len(known))
