"""The system's notices of changes in a set of folders."""

import os
import threading
from collections.abc import Collection, Generator

import watchfiles

from kith.home.system.disk import WATCHES_TREES
from kith.home.system.wsl import must_poll

_TICK_MS = 500
_POLL_MS = 5000  # watchfiles' own 300 would take a fifth of a core for 20,000 files


class EventsLostError(Exception):
    """Changes may have been missed: the system is out of watches, or met a name that is not UTF-8."""


class FolderEvents:
    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._watch: Generator[set[tuple[watchfiles.Change, str]], None, None] | None = None
        self.heard: set[bytes] = set()  # the paths that `next` has yet to return

    def watch(self, folders: Collection[bytes]) -> None:
        """Watch these from now on. The old watch ends only once the new one has begun, so nothing falls between."""
        paths = [path for path in map(os.fsdecode, folders) if _is_utf8(path) and os.path.isdir(path)]
        old, self._watch = self._watch, None
        if paths:
            self._watch = watchfiles.watch(
                *paths,
                watch_filter=None,
                debounce=400,
                step=100,
                stop_event=self._stop,
                rust_timeout=_TICK_MS,
                yield_on_timeout=True,
                force_polling=must_poll(paths),
                poll_delay_ms=_POLL_MS,
                recursive=WATCHES_TREES,
                ignore_permission_denied=True,
            )
        try:
            self._listen(self._watch)  # it begins with its first wait
            self._listen(old)
        finally:
            if old:
                old.close()

    def listen(self) -> None:
        """Add to `heard`. Returns within about half a second, even if nothing has changed."""
        if self._watch:
            self._listen(self._watch)
        else:
            self._stop.wait(_TICK_MS / 1000)

    def next(self) -> set[bytes]:
        """The paths that have changed since the last call."""
        if not self.heard:
            self.listen()
        heard, self.heard = self.heard, set()
        return heard

    def close(self) -> None:
        if watch := self._watch:
            self._watch = None
            watch.close()

    def _listen(self, watch: Generator[set[tuple[watchfiles.Change, str]], None, None] | None) -> None:
        try:
            self.heard |= {os.fsencode(path) for _, path in next(watch, ())} if watch else set()
        except (OSError, RuntimeError, UnicodeError) as error:
            self.close()
            raise EventsLostError(str(error)) from error


def _is_utf8(path: str) -> bool:
    return path.isascii() or not any("\udc80" <= character <= "\udcff" for character in path)
