"""Locks between processes. Each dies with its process, so a crash leaves none behind."""

import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kith.home.system.files import private_opener
from kith.home.system.locking import try_lock
from kith.home.system.stopped import refuse_if_stopped
from kith.support.progress import Progress, quiet

_POLL_SECONDS = 0.02
_POLLS_BETWEEN_CHECKS = 50


def _made_if_missing(path: str, flags: int) -> int:
    return private_opener(path, flags | os.O_CREAT)


@contextmanager
def turn(path: Path, work: str, progress: Progress = quiet) -> Iterator[None]:
    """One thread of one process at a time does each kind of long work on a file."""
    lock_path = path.with_name(f".{path.name}.{work}")
    with open(lock_path, "r+b", buffering=0, opener=_made_if_missing) as lock:
        for polls in itertools.count(1):
            if try_lock(lock):
                break
            progress("waiting", 0, 0)
            time.sleep(_POLL_SECONDS)
            if not polls % _POLLS_BETWEEN_CHECKS and (holder := lock_path.read_text().strip()).isdigit():
                refuse_if_stopped(int(holder), path.name)
        with suppress(OSError):  # on a full disk the lock still works, without its holder's name
            lock.write(f"{os.getpid():<12}".encode())
        yield
