"""Lists a source's files, each with a signature that changes when the file does."""

import math
import os
import stat
import time
from collections.abc import Collection, Iterable

from msgspec import Struct, structs

from kith.home.system.change_time import changed_ns
from kith.home.system.disk import IGNORES_CASE, has_link, is_kept_from_view, is_of_another_system, openable
from kith.ingest.sources.ignore import FOLDER_MARKS, Rules, is_dependency
from kith.ingest.sources.names import location_of, name_of
from kith.store.content.sources import DOUBT, Source

_TICK_SECONDS = 0.02
_COARSE_TICK_NS = 2_000_000_000


def signature_of(file: str | bytes | int, status: os.stat_result) -> str:
    """The change time catches an edit that keeps the size and restores the modification time."""
    signature = f"{status.st_size}:{status.st_mtime_ns}:{changed_ns(file, status)}"
    # Some drives keep times to two seconds, so a file that was just written may change again unseen.
    coarse = not status.st_mtime_ns % 10_000_000 and abs(time.time_ns() - status.st_mtime_ns) < _COARSE_TICK_NS
    return signature + DOUBT if coarse else signature


class Stamp(Struct, frozen=True):
    """The parts of a signature."""

    size: int = 0
    modified_ns: int = 0
    changed_ns: int = 0


def stamp_of(signature: str) -> Stamp:
    return Stamp(*(int(part) for part in signature.strip(DOUBT).split(":") if part))


def let_clock_tick(signatures: Collection[str]) -> None:
    """A file that is written again within one tick of the clock would keep its signature."""
    newest = max((stamp_of(signature).changed_ns for signature in signatures), default=0)
    if abs(time.time_ns() - newest) < _TICK_SECONDS * 1e9:
        time.sleep(_TICK_SECONDS)


class Scan(Struct):
    files: dict[str, str] = {}  # each with its signature
    folders: list[str] = []  # those that were listed
    unreadable: dict[str, str] = {}  # each with the reason
    mounts: set[str] = set()  # folders on another drive than their parent
    objection: str = ""  # why the source as a whole is left out
    complete: bool = True


def scan(
    source: Source,
    parts: Iterable[str] = ("",),
    avoid: Collection[bytes] = (),
    most: float = math.inf,
    folders_only: bool = False,
) -> Scan:
    """What the rules admit in some files and subfolders of a source. Gives up after `most` entries.

    Follows no symbolic link: one that leads inside the folder adds nothing, and any other leads out of it.
    """
    walk = _Walk(source, avoid, most, folders_only)
    try:
        if is_of_another_system(source.location):
            walk.found.unreadable[""] = "it was on another computer. Say where it is now with `kith source move`"
        elif has_link(source.location):
            walk.found.unreadable[""] = "a symbolic link has taken its place. Follow it with `kith source move`"
        elif objection := _objection_from_above(source):
            walk.found.objection = objection
        else:
            for part in parts:
                walk.enter(part)
    except OSError as error:
        walk.found.unreadable[""] = error.strerror or "unreadable"
    return walk.found


def is_bare(location: bytes) -> bool:
    """Whether a folder holds nothing but hidden entries, as a mount point without its drive does."""
    try:
        with os.scandir(openable(os.fsdecode(location))) as listing:
            return all(entry.name.startswith(".") for entry in listing)
    except OSError:
        return True


def _objection_from_above(source: Source) -> str:
    """A file, or a folder that was added among others, is itself subject to the ignore files above it."""
    name = name_of(os.path.basename(source.location))
    if (source.kind == "folder" and source.alone) or (source.kind == "file" and Rules(source).spells_out(name)):
        return ""
    if source.kind == "folder" and is_dependency(source.location) and not Rules(source).spells_out(name):
        return "it is a dependency that came in among other folders; add it alone to keep it"
    parent = structs.replace(source, location=os.path.dirname(source.location), reach=max(source.reach - 1, 0))
    return "an ignore file matches it" if Rules(parent).layers_in("").ignore(name, source.kind == "folder") else ""


class _Walk:
    def __init__(self, source: Source, avoid: Collection[bytes], most: float, folders_only: bool) -> None:
        self.found, self._folders_only = Scan(), folders_only
        self._source, self._rules, self._room = source, Rules(source), most
        self._avoid = set(map(os.fsdecode, avoid))
        self._listings: dict[str, set[str]] = {}

    def enter(self, part: str) -> None:
        """Go straight to one file or folder, without listing those on the way."""
        location = location_of(self._source.location, part)
        if part:
            os.stat(self._source.location)  # a missing source is not a missing file
        try:
            status = os.lstat(openable(location))
            is_folder = stat.S_ISDIR(status.st_mode)
            if part and (not self._is_reachable(location) or self._rules.objection_on_route(part, is_folder)):
                return
        except OSError as error:
            if not part or not isinstance(error, FileNotFoundError | NotADirectoryError):
                self.found.unreadable[part] = error.strerror or "unreadable"
            return
        if is_folder and self._source.kind == "folder":
            self._descend(part, os.fsdecode(location))
        elif stat.S_ISREG(status.st_mode) and (part or self._source.kind == "file"):
            self.found.files[part] = signature_of(location, status)
        elif not part:
            self.found.unreadable[""] = f"it is no longer a {self._source.kind}"

    def _is_reachable(self, location: bytes) -> bool:
        """Whether a walk from the top would get there: through no link, hidden folder or other source."""
        if has_link(location):
            return False
        while location != self._source.location and os.fsdecode(location) not in self._avoid:
            if self._is_hidden(location) or not self._is_spelt_as_listed(location):
                return False
            location = os.path.dirname(location)
        return location == self._source.location

    def _is_spelt_as_listed(self, location: bytes) -> bool:
        """Where case is ignored, a.md can still be opened once it has been renamed A.md, and must count as gone."""
        if not IGNORES_CASE:
            return True
        folder, name = os.path.split(os.fsdecode(location))
        if folder not in self._listings:
            self._listings[folder] = set(os.listdir(openable(folder)))
        return name in self._listings[folder]

    def _is_hidden(self, place: str | bytes, entry: "os.DirEntry[str] | None" = None) -> bool:
        return is_kept_from_view(place, entry) and not self._rules.spells_out(name_of(os.path.basename(place)))

    def _descend(self, top: str, place: str) -> None:
        waiting: list[tuple[str, str, int | None]] = [(top, place, None)]
        while waiting and self.found.complete:
            folder, place, parent_device = waiting.pop()
            try:
                device = os.stat(openable(place)).st_dev
                waiting += [(*each, device) for each in self._list(folder, place)]
            except OSError as error:
                self.found.unreadable[folder] = error.strerror or "unreadable"
                continue
            if parent_device not in (None, device):
                self.found.mounts.add(folder)

    def _list(self, folder: str, place: str) -> list[tuple[str, str]]:
        """Note a folder's files, and return its subfolders, each with its place on disk."""
        entries = {}
        with os.scandir(openable(place)) as listing:
            for entry in listing:
                entries[entry.name] = entry
                if len(entries) > self._room:
                    self.found.complete = False
                    return []
        self._room -= len(entries)
        if folder and not FOLDER_MARKS.isdisjoint(entries):
            return []
        layers, prefix, subfolders = self._rules.layers_in(folder, entries), f"{folder}/".lstrip("/"), []
        self.found.folders.append(folder)
        place = os.path.join(place, "")
        for system_name, entry in entries.items():
            path, inner = prefix + name_of(system_name), place + system_name
            try:
                is_folder = entry.is_dir(follow_symlinks=False)
                if self._folders_only and not is_folder:
                    continue
                if self._rules.objection(path, is_folder, layers) or inner in self._avoid:
                    continue
                if self._is_hidden(inner, entry):
                    continue
                if is_folder:
                    subfolders.append((path, inner))
                elif entry.is_file(follow_symlinks=False):
                    self.found.files[path] = signature_of(inner, entry.stat(follow_symlinks=False))
            except FileNotFoundError:
                continue
            except OSError as error:
                self.found.unreadable[path] = error.strerror or "unreadable"
        return subfolders
