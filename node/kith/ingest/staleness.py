"""Finds out, cheaply and without writing, where a store has fallen behind its files."""

import os
import time
from collections.abc import Callable, Sequence

from msgspec import Struct

from kith.home.system.disk import openable
from kith.ingest.extract.formats import UNSUPPORTED, ending_of, version_of
from kith.ingest.indexing import places_to_avoid
from kith.ingest.sources.changes import Changes, file_name, find_changes
from kith.ingest.sources.folder import signature_of, stamp_of
from kith.ingest.sources.layout import Layout, Place
from kith.ingest.sources.names import location_of
from kith.store.content import documents, sources
from kith.store.content.sources import DOUBT, Source
from kith.store.store import Snapshot, Store

FEW_FILES = 100  # so few are looked at before every search
MOST_FILES = 5000  # that a search looks at, in all its stores

_ENTRIES_FOR_A_FILE = 3  # a look gives up if there are far more entries than that, most of them new or ignored
_SECONDS_BETWEEN_FOR_A_FILE = 0.0005  # looking takes a fortieth of that
_FOLDERS_CHECKED = 100
_MOST_REMOVED = 2000
_FILES_FOR_A_SOURCE = 20  # finding the ignore files above a further source costs as much


class Backlog(Struct):
    """What a look at a store found."""

    places: list[Place] = []
    files: int = 0  # new, changed or gone
    bytes: int = 0  # that must be read
    complete: bool = True


class Stock(Struct, frozen=True):
    """A store's sources on disk that have been read before, and what a look at them costs, counted in files."""

    layout: Layout
    read: list[Source]
    files: int


class _Look(Struct, frozen=True):
    good_until: float
    folders: dict[bytes, int]  # the first few, each with its modification time, which a new file changes


class Looks:
    """When this process last looked at each store, so that a run of searches does not look every time."""

    def __init__(self) -> None:
        self.watched = False  # this process hears of changes by itself
        self._last: dict[str, _Look] = {}

    def is_due(self, store: Store) -> bool:
        last = self._last.get(store.name)
        if not last or time.monotonic() > last.good_until:
            return True
        return any(_modified(folder) != modified for folder, modified in last.folders.items())

    def look(self, store: Store, stock: Stock, shared: bool, files_in_all: int) -> Backlog:
        backlog, folders, avoid = Backlog(), list[bytes](), places_to_avoid(store, stock.layout)
        for source in map(stock.layout.in_force, stock.read):
            changes = find_changes(store, source, [""], avoid, shared, _ENTRIES_FOR_A_FILE * MOST_FILES)
            folders += [location_of(source.location, each) for each in changes.found.folders[:_FOLDERS_CHECKED]]
            backlog.complete &= changes.found.complete
            changed = [name for name in changes.changed if _is_news(source, changes, name)]
            if changed or changes.missing:
                backlog.places.append(Place(source.name))
                backlog.files += len(changed) + len(changes.missing)
                readable = (name for name in changed if ending_of(file_name(source, name)) not in UNSUPPORTED)
                backlog.bytes += sum(stamp_of(changes.found.files[name]).size for name in readable)
        self._last.pop(store.name, None)
        if backlog.complete and not backlog.files:
            # By the files of all the stores searched, or looking at many small ones would take all the time.
            good_until = time.monotonic() + min(files_in_all, MOST_FILES) * _SECONDS_BETWEEN_FOR_A_FILE
            self._last[store.name] = _Look(good_until, {each: _modified(each) for each in folders[:_FOLDERS_CHECKED]})
        return backlog


def stock_of(snapshot: Snapshot) -> Stock:
    on_disk = [source for source in sources.all_sources(snapshot.db) if source.kind != "url"]
    # One that was added and never indexed may still be waiting for its rules. kith 0.1 kept no time of reading.
    read = [source for source in on_disk if source.read_at or sources.has_files(snapshot.db, source.name)]
    return Stock(
        Layout(on_disk),
        read,
        sources.count_files(snapshot.db, MOST_FILES + 1) + _FILES_FOR_A_SOURCE * max(len(read) - 1, 0),
    )


class StaleFile(Struct, frozen=True):
    place: Place
    paths: list[str]  # of those of its documents that were asked about
    size: int  # 0 if it is gone
    grown: bool


def stale_files(store: Store, stock: Stock, paths: Sequence[str], is_shared: Callable[[], bool]) -> list[StaleFile]:
    """The files of these documents that have changed or been deleted. One whose drive is missing is neither."""
    by_name, asked = {source.name: source for source in stock.read}, dict[Place, list[str]]()
    with store.read() as snapshot:
        files = documents.files_at(snapshot, paths)
    seen, stale = {}, []
    for path, name, file, signature in files:
        if name in by_name:
            asked.setdefault(place := Place(name, file), []).append(path)
            seen[place] = sources.Seen.parse(signature)
    for place, before in seen.items():
        source = by_name[place.source]
        if _signature_at(location_of(source.location, place.part)) == before.signature.lstrip(DOUBT):
            continue
        changes = find_changes(
            store, stock.layout.in_force(source), [place.part], places_to_avoid(store, stock.layout), is_shared()
        )
        if changes.changed or changes.missing:
            size = stamp_of(changes.found.files.get(place.part, "")).size
            whole = _deleted_with(store, source, place) if changes.missing else place
            stale.append(StaleFile(whole, asked[place], size, size > stamp_of(before.signature).size))
    return stale


def _deleted_with(store: Store, source: Source, place: Place) -> Place:
    """The largest folder that has gone with a file and is quick to remove. Its other files would be the next hits."""
    while (folder := place.part.rpartition("/")[0]) and not _exists(source, folder):
        with store.read() as snapshot:
            if sources.count_documents(snapshot.db, source.name, folder) > _MOST_REMOVED:
                break
        place = Place(source.name, folder)
    return place


def _exists(source: Source, part: str) -> bool:
    return os.path.lexists(openable(location_of(source.location, part)))


def _is_news(source: Source, changes: Changes, name: str) -> bool:
    """A file that could not be opened is tried again by each `index`, but not by each search."""
    seen = changes.known.get(name)
    if not seen or seen.version != version_of(file_name(source, name)):
        return True
    return seen.signature.lstrip(DOUBT) != changes.found.files[name] or seen.signature.endswith(DOUBT)


def _signature_at(location: bytes) -> str:
    try:
        return signature_of(location, os.lstat(openable(location)))
    except OSError:
        return ""


def _modified(folder: bytes) -> int:
    try:
        return os.stat(openable(folder)).st_mtime_ns
    except OSError:
        return 0
