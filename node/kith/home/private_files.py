"""Files that only their user can read."""

import contextlib
import os
import sys
from pathlib import Path
from typing import IO


def flush_to_disk(file: IO[bytes]) -> None:
    """On macOS a plain fsync stops at the drive's cache. Some of its file systems offer nothing more."""
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


def write_private(path: Path, data: bytes) -> Path:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(data)
        flush_to_disk(file)
    return path


def create_once(path: Path, data: bytes) -> None:
    """The file appears whole. Of two processes that do this at once, one makes it and the other leaves it be."""
    scratch = path.with_name(f".{os.urandom(8).hex()}")
    try:
        write_private(scratch, data)
        with contextlib.suppress(FileExistsError):
            os.link(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
