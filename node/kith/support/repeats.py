"""Keeps a fault that lasts from filling the log."""

import logging
import threading

_WINDOW_SECONDS = 600
_MOST_LINES = 100  # in one window, however they differ


class RepeatFilter(logging.Filter):
    """In each ten minutes, lets a warning through once, and a hundred in all. The next one counts those left out."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()
        self._since = 0.0
        self._left_out = 0
        self._lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        message = record.getMessage()
        with self._lock:
            if abs(record.created - self._since) > _WINDOW_SECONDS:
                if self._left_out:
                    record.msg, record.args = "%s (%d earlier lines were left out)", (message, self._left_out)
                self._seen, self._since, self._left_out = set(), record.created, 0
            if message in self._seen or len(self._seen) >= _MOST_LINES:
                self._left_out += 1
                return False
            self._seen.add(message)
            return True
