"""Hears of changes to sources' files, and has as little as possible read again."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct

from kith.daemon.folder_events import EventsLostError, FolderEvents
from kith.errors import KithError
from kith.home.system.disk import WATCHES_TREES, relative_to
from kith.ingest.indexing import places_to_avoid
from kith.ingest.sources import ignore_files
from kith.ingest.sources.folder import scan
from kith.ingest.sources.ignore import FOLDER_MARKS, Rules
from kith.ingest.sources.layout import Layout, Place, home_of
from kith.ingest.sources.names import lies_in, location_of
from kith.store.content import sources
from kith.store.content.sources import Source
from kith.store.store import Snapshot, Store

_RESCAN_SECONDS = 600  # network drives send no events
_POLL_SECONDS = 2  # for what no watch sees: ignore files above a source, and a folder that is made or mounted anew
_LOST_PAUSE_SECONDS = 10
_REST_FACTOR = 20  # a file that keeps changing gets a twentieth of the time, at most
_LONGEST_REST_SECONDS = 60
_BEARS_ON_FOLDER = {*ignore_files.NAMES, *FOLDER_MARKS}

log = logging.getLogger(__name__)


class _Watched:
    """One source, with the folders that its rules admit."""

    def __init__(self, source: Source, avoid: set[bytes]) -> None:
        self.source, self.folders = source, set[str]()
        self._avoid, self._rules = avoid, Rules(source)
        top = source.location if source.kind == "folder" else os.path.dirname(source.location)
        self._top, self._outside = Path(os.fsdecode(top)), list[Path]()
        with contextlib.suppress(OSError):  # reading the source will say what is wrong
            self._outside = ignore_files.files_outside(os.fsdecode(source.location), source.reach)

    def places(self) -> list[bytes]:
        """The folders to watch."""
        if self.source.kind == "file" or WATCHES_TREES:
            return [os.fsencode(self._top)]
        return [location_of(self.source.location, folder) for folder in self.folders]

    def surroundings(self, stamp: Callable[[Path], object]) -> list[object]:
        """Changes when the whole source must be looked at again."""
        return [stamp(path) for path in (self._top, *self._outside)]

    def survey(self, part: str) -> None:
        """Learn which folders there now are in a part, and by which ignore files."""
        self._rules = Rules(self.source)
        self.folders = {folder for folder in self.folders if not lies_in(folder, part)}
        self.folders.update(scan(self.source, [part], self._avoid, folders_only=True).folders)

    def part_for(self, name: str) -> str | None:
        """What must be read after a change at a path in the source; None if the rules leave that path out."""
        folder, _, last = name.rpartition("/")
        part = folder if last in _BEARS_ON_FOLDER else name
        try:
            admitted = (
                not part or part in self.folders or not self._rules.objection_on_route(part, self.is_folder(part))
            )
        except OSError:
            return part
        return part if admitted else None

    def is_folder(self, part: str) -> bool:
        return part in self.folders or os.path.isdir(location_of(self.source.location, part))


class _Shelf(Struct):
    """A store's sources, as they were when last looked at."""

    settings: list[object]
    layout: Layout
    watched: dict[str, _Watched]


class Watcher:
    """Calls `read` with the places that have changed, and with all of a source when it is first seen."""

    def __init__(
        self, stores: Callable[[], Iterable[Store]], read: Callable[[Store, list[Place]], None], stop: threading.Event
    ) -> None:
        self._stores, self._read, self._stop = stores, read, stop
        self._events = FolderEvents(stop)
        self._shelves: dict[Store, _Shelf] = {}
        self._surroundings: dict[_Watched, list[object]] = {}
        self._due: set[tuple[Store, Place]] = set()
        self._resting: dict[tuple[Store, Place], float] = {}
        self._folders_changed = False

    def run(self) -> None:
        """Until it is stopped."""
        self._shelves, self._surroundings = {}, {}
        polled = rescanned = time.monotonic()
        with contextlib.closing(self._events):
            while not self._stop.is_set():
                if self._take_stock() or time.monotonic() - polled > _POLL_SECONDS:
                    self._poll_surroundings()
                    polled = time.monotonic()
                if time.monotonic() - rescanned > _RESCAN_SECONDS:
                    self._look_everywhere()
                    rescanned = time.monotonic()
                try:
                    self._turn()
                except EventsLostError as error:
                    self._make_up_for(error)

    def _turn(self) -> None:
        if self._folders_changed:  # before reading, so that what is written meanwhile is heard of
            self._folders_changed = False
            self._events.watch({place for _, each in self._everything() for place in each.places()})
        self._gather_moves()
        self._read_due()
        for path in self._events.next():
            self._hear(path)

    def _gather_moves(self) -> None:
        """A moved file keeps its id only if its old place and its new one are read together.

        What is heard here is heard again after the reading, since a new folder must also be read once it is watched.
        """
        if any(map(self._is_gone, self._due)):
            self._events.listen()
        for path in self._events.heard:
            self._hear(path)
        for key in filter(self._is_gone, self._due):
            self._resting.pop(key, None)

    def _is_gone(self, key: tuple[Store, Place]) -> bool:
        store, place = key
        each = self._shelves[store].watched.get(place.source) if store in self._shelves else None
        return bool(each and not os.path.lexists(location_of(each.source.location, place.part)))

    def _make_up_for(self, error: EventsLostError) -> None:
        log.debug("Changes may have been missed: %s", error)
        began = time.monotonic()
        self._look_everywhere()
        self._read_due()
        self._stop.wait(max(_REST_FACTOR * min(time.monotonic() - began, _LOST_PAUSE_SECONDS), 1))
        self._look_everywhere()

    def _everything(self) -> list[tuple[Store, _Watched]]:
        return [(store, each) for store, shelf in self._shelves.items() for each in shelf.watched.values()]

    def _take_stock(self) -> bool:
        """Follow the stores, their sources and their rules. Returns whether any has changed."""
        before, self._shelves = self._shelves, {}
        for store in self._stores():
            with contextlib.suppress(KithError):  # a damaged store does not stop the others
                known, old = store.polled(_sources_on_disk), before.get(store)
                settings: list[object] = [_settings_of(source) for source in known]
                self._shelves[store] = old if old and old.settings == settings else _shelve(store, known, settings)
        changed = before.keys() != self._shelves.keys() or any(
            before[each] is not self._shelves[each] for each in before
        )
        self._folders_changed |= changed
        return changed

    def _poll_surroundings(self) -> None:
        stamps: dict[Path, object] = {}

        def stamp(path: Path) -> object:
            if path not in stamps:
                stamps[path] = _stamp_of(path)
            return stamps[path]

        before, self._surroundings = self._surroundings, {}
        for store, each in self._everything():
            self._surroundings[each] = each.surroundings(stamp)
            if before.get(each) != self._surroundings[each]:
                self._look_at(store, each, "")
                self._folders_changed = True

    def _look_everywhere(self) -> None:
        self._folders_changed = True
        for store, each in self._everything():
            self._look_at(store, each, "")

    def _hear(self, path: bytes) -> None:
        for store, shelf in self._shelves.items():
            if (holder := shelf.layout.holder(path)) and not _is_in_home(store, path):
                each = shelf.watched[holder[0].name]
                if (part := each.part_for(holder[1])) is not None:
                    self._look_at(store, each, part)

    def _look_at(self, store: Store, each: _Watched, part: str) -> None:
        if each.source.kind == "folder" and (not part or each.is_folder(part)):
            each.survey(part)
            self._folders_changed = True
        self._due.add((store, Place(each.source.name, part)))

    def _read_due(self) -> None:
        self._resting = {key: until for key, until in self._resting.items() if until > time.monotonic()}
        ready = self._due - self._resting.keys()
        self._due -= ready
        for store, shelf in self._shelves.items():
            if places := [place for of, place in ready if of is store and place.source in shelf.watched]:
                began = _cpu_seconds()
                self._read(store, places)
                rest = min(_REST_FACTOR * (_cpu_seconds() - began) / len(places), _LONGEST_REST_SECONDS)
                files = (place for place in places if not shelf.watched[place.source].is_folder(place.part))
                self._resting |= {(store, place): time.monotonic() + rest for place in files}


def _cpu_seconds() -> float:
    """Of this thread, and of the parsers that have ended."""
    return time.thread_time() + os.times().children_user


def _sources_on_disk(snapshot: Snapshot) -> list[Source]:
    return [source for source in sources.all_sources(snapshot.db) if source.kind != "url"]


def _settings_of(source: Source) -> object:
    rules = source.include, source.exclude, source.reach, source.alone, source.ocr
    return source.name, source.kind, source.location, rules


def _shelve(store: Store, known: list[Source], settings: list[object]) -> _Shelf:
    layout = Layout(known)
    avoid = places_to_avoid(store, layout)
    return _Shelf(settings, layout, {source.name: _Watched(layout.in_force(source), avoid) for source in known})


def _is_in_home(store: Store, path: bytes) -> bool:
    return WATCHES_TREES and bool(relative_to(home_of(store), path))


def _stamp_of(path: Path) -> object:
    """Changes when a file does, and when a folder is replaced; not when the folder's entries change."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if path.is_dir() else (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
