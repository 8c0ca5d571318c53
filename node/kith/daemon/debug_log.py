"""The daemon's `debug.log`: the life of each connection, and every warning. It holds no queries and no text."""

import io
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from kith.home.system.files import private_opener
from kith.support.repeats import RepeatFilter

MOST_BYTES = 1_000_000  # in the file, and again in the one before it


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """A fault in kith is shown by its type and place. Its message could quote whatever was being worked on."""
        error = record.exc_info[1] if record.exc_info else None
        message = record.getMessage()
        if error and str(error):
            message = message.replace(str(error), type(error).__name__)
        lines = [f"{self.formatTime(record)} {record.name}: {message}", *_places(error)]
        return "\n".join("".join(each if each.isprintable() else "\ufffd" for each in line) for line in lines)


def _places(error: BaseException | None) -> Iterator[str]:
    if error:
        yield f"  {type(error).__name__}"
        for frame in traceback.extract_tb(error.__traceback__):
            yield f"    {frame.filename}:{frame.lineno} in {frame.name}"
        for inner in error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]:
            yield from _places(inner)


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> io.TextIOWrapper:
        return open(self.baseFilename, "a", encoding="utf-8", opener=private_opener)

    def handleError(self, record: Any) -> None:
        """On a full disk the line is lost, and nothing else is."""


@contextmanager
def debug_log(home: Path) -> Iterator[None]:
    handler = _PrivateFile(home / "debug.log", maxBytes=MOST_BYTES, backupCount=1, delay=True)
    handler.setFormatter(_Formatter())
    handler.addFilter(RepeatFilter())
    logger = logging.getLogger("kith")
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        handler.close()
