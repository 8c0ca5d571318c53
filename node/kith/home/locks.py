"""Locks between processes. Each dies with its process, so a crash leaves none behind."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kith.support.progress import Progress, quiet


@contextmanager
def turn(path: Path, work: str, progress: Progress = quiet) -> Iterator[None]:
    """One thread of one process at a time does each kind of long work on a file."""
    with open(os.open(path.with_name(f".{path.name}.{work}"), os.O_RDWR | os.O_CREAT, 0o600), "wb") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                progress("waiting", 0, 0)
                time.sleep(0.02)
        yield
