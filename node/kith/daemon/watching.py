"""Hears of changes to sources' files, and works out how little must be read again."""

import os
import threading
from collections.abc import Collection, Iterator, Sequence

import watchfiles

from kith.ingest.sources.ignore import Rules
from kith.ingest.sources.ignore_files import NAMES as IGNORE_FILES
from kith.ingest.sources.ignore_files import Layers
from kith.ingest.sources.names import name_of
from kith.store.content.sources import Source

_TICK_MS = 500
_POLL_SECONDS = 10


def identity_of(source: Source) -> int:
    """Changes when a folder is made again, or a drive is mounted on it. A watch does not follow either."""
    try:
        status = os.stat(source.location)
    except OSError:
        return 0
    return hash((status.st_dev, status.st_ino)) if source.kind == "folder" else 0


def changes(sources: Sequence[Source], home: bytes, stop: threading.Event) -> Iterator[set[bytes]]:
    """The paths that changed, at least every half second, even if there are none. Single files are polled."""
    folders = {each.location for each in sources if each.kind == "folder" and os.path.isdir(each.location)}
    files = {each.location for each in sources if each.kind == "file"}
    seen = {file: _stamp(file) for file in files}
    for changed in _events(folders, stop):
        now = {file: _stamp(file) for file in files}
        yield {path for path in changed if not path.startswith(home + b"/")} | {
            file for file in files if now[file] != seen[file]
        }
        seen = now


def _events(folders: set[bytes], stop: threading.Event) -> Iterator[set[bytes]]:
    while not folders and not stop.wait(_TICK_MS / 1000):
        yield set()
    missed: set[bytes] = set()
    while not stop.is_set():
        watch = watchfiles.watch(
            *map(os.fsdecode, folders),
            watch_filter=None,
            debounce=400,
            stop_event=stop,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        try:
            for events in watch:
                yield missed | {os.fsencode(path) for _, path in events}
                missed = set()
        except (OSError, RuntimeError, UnicodeError):  # a name that is not UTF-8, or the system is out of watches
            if missed:  # twice running, so look now and then instead
                yield folders
                stop.wait(_POLL_SECONDS)
            missed = folders


def _stamp(file: bytes) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_size, status.st_ctime_ns


def part_to_read(source: Source, changed: Collection[bytes]) -> str | None:
    """The one file or folder that holds all of a source's changes, so that a move is seen as one; None if none."""
    if source.location in changed:
        return ""
    root, rules, names = source.location.rstrip(b"/") + b"/", Rules(source), []
    for path in changed:
        if path.startswith(root):
            *folders, name = name_of(os.fsdecode(path[len(root) :])).split("/")
            if all(not rules.objection(folder, True, Layers()) for folder in folders):
                if name in IGNORE_FILES:
                    names.append("/".join(folders))
                elif not rules.objection(name, True, Layers()):
                    names.append("/".join([*folders, name]))
    return (os.path.commonpath(names) if all(names) else "") if names else None
