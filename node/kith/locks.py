"""Locks between processes. Each dies with its process, so a crash leaves none behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kith.progress import Progress


@contextmanager
def turn(path: Path, work: str, progress: Progress) -> Iterator[None]:
    """One process at a time does each kind of long work on a store."""
    from filelock import FileLock, Timeout

    lock = FileLock(path.with_name(f".{path.name}.{work}"), mode=0o600)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.25, poll_interval=0.01)
        except Timeout:
            progress("waiting", 0, 0)
    try:
        yield
    finally:
        lock.release()
