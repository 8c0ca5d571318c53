"""Lets long work give way to searches."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Traffic:
    """Python runs one thread at a time, so in a daemon, indexing would slow every search that it overlaps."""

    def __init__(self) -> None:
        self._searches = 0
        self._changed = threading.Condition()
        self._resumed = 0.0

    @contextmanager
    def searching(self) -> Iterator[None]:
        with self._changed:
            self._searches += 1
        try:
            yield
        finally:
            with self._changed:
                self._searches -= 1
                self._changed.notify_all()

    def give_way(self) -> None:
        """Pause for searches, but never for more than nine tenths of the time."""
        if self._searches and time.monotonic() - self._resumed > 0.002:
            with self._changed:
                self._changed.wait_for(lambda: not self._searches, 0.018)
            self._resumed = time.monotonic()
