"""Locks between processes. Each dies with its process, so a crash leaves none behind."""

import fcntl
import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kith.home.processes import refuse_if_stopped
from kith.support.progress import Progress, quiet

_POLL_SECONDS = 0.02
_POLLS_BETWEEN_CHECKS = 50


@contextmanager
def turn(path: Path, work: str, progress: Progress = quiet) -> Iterator[None]:
    """One thread of one process at a time does each kind of long work on a file."""
    lock_path = path.with_name(f".{path.name}.{work}")
    with open(os.open(lock_path, os.O_RDWR | os.O_CREAT, 0o600), "wb", buffering=0) as lock:
        for polls in itertools.count(1):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                progress("waiting", 0, 0)
                time.sleep(_POLL_SECONDS)
            if not polls % _POLLS_BETWEEN_CHECKS and (holder := lock_path.read_text().strip()).isdigit():
                refuse_if_stopped(int(holder), path.name)
        with suppress(OSError):  # on a full disk the lock still works, without its holder's name
            lock.write(f"{os.getpid():<12}".encode())
        yield
