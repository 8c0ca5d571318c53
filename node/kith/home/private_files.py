"""Files that only their user can read."""

import contextlib
import os
from pathlib import Path

from kith.home.system.files import flush_to_disk, make_private, private_opener


def write_private(path: Path, data: bytes) -> Path:
    with open(path, "wb", opener=private_opener) as file:
        with contextlib.suppress(PermissionError):  # as on a memory stick, which has no permissions
            make_private(path)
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
