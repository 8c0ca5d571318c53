"""Finds a process that is stopped, as by Ctrl-Z. It keeps its locks, so whoever waits for one would wait for ever."""

import contextlib
import os
from pathlib import Path

from kith.errors import ConflictError


def refuse_if_stopped(pid: int, held: str) -> None:
    import psutil

    with contextlib.suppress(psutil.Error):
        if psutil.Process(pid).status() == psutil.STATUS_STOPPED:
            raise ConflictError(
                f"The kith process {pid} is stopped, and holds {held}. "
                f"Resume it with `fg` or `kill -CONT {pid}`, or end it, and try again."
            )


def refuse_if_open_in_stopped(path: Path) -> None:
    """For a lock that does not tell who holds it."""
    import psutil

    real = os.path.realpath(path)
    for process in psutil.process_iter(["status"]):
        with contextlib.suppress(psutil.Error):
            if process.info["status"] == psutil.STATUS_STOPPED and any(
                file.path == real for file in process.open_files()
            ):
                refuse_if_stopped(process.pid, path.name)
