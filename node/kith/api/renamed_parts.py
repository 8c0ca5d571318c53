"""Keeps a shared folder shared when it, or a folder above it, is renamed on disk.

Only the very folder is followed. One that its files were moved into may be meant to stay private, and so may the place
that it was moved to.
"""

import os

from msgspec import structs

from kith.access.book.derived import SharedPart
from kith.api.parts import Parts
from kith.home.system.birth import folder_identity, is_unique
from kith.ingest.sources.names import location_of, name_of
from kith.peers.server import derived
from kith.store.content import sources
from kith.store.content.sources import Source
from kith.store.store import Store


def follow_renames(parts: Parts, store: Store) -> list[str]:
    """Note which folder on disk each shared part is, and look for those that have gone. Returns notices."""
    notices = []
    for part in parts.book.shared_parts.of(parts.identify(store).id):
        name, _, folder = part.folder.removeprefix("/").partition("/")
        with store.read() as snapshot:
            source = sources.find(snapshot.db, name)
        if not folder or not source or source.kind != "folder":
            continue
        if renamed := _new_name(source, folder):
            folder = renamed
            notices.append(_repoint(parts, part, f"/{name}/{renamed}"))
        _remember(store, source, folder)
    return notices


def _repoint(parts: Parts, part: SharedPart, folder: str) -> str:
    derived.repoint(parts.network, structs.replace(part, folder=folder))
    return f"{part.described} has been renamed to {folder}, and is still shared as {part.name}."


def _remember(store: Store, source: Source, folder: str) -> None:
    identity = folder_identity(location_of(source.location, folder))
    if is_unique(identity) and identity != source.shared_folders.get(folder):
        with store.write() as snapshot:
            if now := sources.find(snapshot.db, source.name):
                sources.save(snapshot.db, structs.replace(now, shared_folders=now.shared_folders | {folder: identity}))


def _new_name(source: Source, folder: str) -> str | None:
    """Tries each sibling in the place of the first name on its path that is missing."""
    identity, names = source.shared_folders.get(folder), folder.split("/")
    depths = range(len(names))
    gone = next((at for at in depths if not os.path.lexists(_place(source, names[: at + 1]))), None)
    if not identity or gone is None:
        return None
    try:
        siblings = os.listdir(_place(source, names[:gone]))
    except OSError:
        return None
    for sibling in siblings:
        candidate = [*names[:gone], name_of(sibling), *names[gone + 1 :]]
        place = _place(source, candidate)
        if folder_identity(place) == identity and os.path.realpath(place) == place:
            return "/".join(candidate)
    return None


def _place(source: Source, names: list[str]) -> bytes:
    return location_of(source.location, "/".join(names))
