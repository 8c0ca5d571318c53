"""The stores that `search --in` makes, one for each folder. They are caches, and go once they are no longer used."""

import os
import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from kith.api.parts import Parts
from kith.errors import KithError
from kith.ingest.sources.layout import Layout
from kith.store.content import sources, versions
from kith_protocol.cid import digest

UNUSED_DAYS = 30

_NAME = re.compile(r"[^/]+-[0-9a-f]{8}")


def store_name_for(location: bytes) -> str:
    stem = re.sub(r"\W+", "-", os.fsdecode(os.path.basename(location)))[:40].strip("-_") or "folder"
    return f"{stem}-{digest(location).hex()[:8]}"


def note_use(parts: Parts, stores: Iterable[str]) -> None:
    """Put off the expiry of any of these that `--in` may have made. A search goes on even if that cannot be written."""
    for name in set(filter(_NAME.fullmatch, stores)):
        with suppress(OSError):
            _marker(parts, name).touch(0o600)


def expire_unused(parts: Parts) -> list[str]:
    """Remove the folder stores that have not been named, nor given a hit, for a month. Returns a notice for each."""
    notices = []
    for name in filter(_NAME.fullmatch, parts.catalogue.names()):
        try:
            unused = time.time() - _marker(parts, name).stat().st_mtime
        except FileNotFoundError:  # as after an upgrade or a restore
            note_use(parts, [name])
            continue
        if unused > UNUSED_DAYS * 86_400 and _cached_place(parts, name):
            parts.catalogue.remove(parts.catalogue.path_of(name))
            notices.append(f"The store {name}, made by --in, was unused for {UNUSED_DAYS} days and has been removed.")
    return notices


def remove_replaced(parts: Parts, store: str, added: Collection[str]) -> list[str]:
    """Remove the folder stores of places that these sources of `store` now cover. Returns a notice for each.

    They would list each document a second time, and go on showing what that store's rules leave out.
    """
    notices = []
    for name in filter(_NAME.fullmatch, parts.catalogue.names()):
        if name != store and (location := _cached_place(parts, name)) and _covers(parts, store, added, location):
            parts.catalogue.remove(parts.catalogue.path_of(name))
            notices.append(f"The store {name}, made by --in, has been removed, since {store} now has its folder.")
    return notices


def _covers(parts: Parts, store: str, added: Collection[str], location: bytes) -> bool:
    """A subfolder that its source leaves out altogether is not covered."""
    with parts.own_store(store).read() as snapshot:
        return any(
            source.name in added and sources.count_documents(snapshot.db, source.name, part)
            for source, part in Layout(sources.all_sources(snapshot.db)).holders(location)
        )


def _marker(parts: Parts, name: str) -> Path:
    """Its time is that of the last use. It is not in the store, since a search takes no write lock."""
    path = parts.catalogue.path_of(name)
    return path.with_name(f".{path.name}.used")


def _cached_place(parts: Parts, name: str) -> bytes | None:
    """The folder from which `--in` could make a store again; None if it has notes, readers, other sources or rules."""
    try:
        with parts.catalogue.require(name).read() as snapshot:
            held, notes = sources.all_sources(snapshot.db), versions.count(snapshot)
        if notes or len(held) != 1 or parts.readers(name):
            return None
    except KithError:
        return None
    (source,) = held
    is_as_made = name == store_name_for(source.location) and not source.include and not source.exclude
    return source.location if is_as_made else None
