"""Files that only their user can read."""

import contextlib
import os
from pathlib import Path


def write_private(path: Path, data: bytes) -> Path:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return path


def create_once(path: Path, data: bytes) -> None:
    """The file appears whole. Of two processes that do this at once, one makes it and the other leaves it be."""
    scratch = write_private(path.with_name(f".{os.urandom(8).hex()}"), data)
    try:
        with contextlib.suppress(FileExistsError):
            os.link(scratch, path)
    finally:
        scratch.unlink()
