"""Whether a daemon serves a home, and where. It holds a lock while it lives, so a stale file misleads nobody."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kith.errors import ConflictError

_FILE = "daemon.json"


def find_daemon(home: str | os.PathLike[str]) -> tuple[str, int] | None:
    """Its host and port."""
    try:
        with open(os.path.join(home, _FILE), "rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                host, port = json.load(file)
                return host, port
    except (OSError, ValueError):  # none has run, or it is still starting
        pass
    return None


@contextmanager
def claim(home: str | os.PathLike[str]) -> Iterator[None]:
    with open(os.open(os.path.join(home, _FILE), os.O_RDWR | os.O_CREAT, 0o600), "wb") as file:
        for _ in range(50):  # a command may be looking at this moment
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(0.01)
        else:
            raise ConflictError("A kith daemon already serves this home. Stop it first, or use that one.")
        file.truncate(0)
        yield


def announce(home: str | os.PathLike[str], address: tuple[str, int] | None) -> None:
    with open(os.path.join(home, _FILE), "w") as file:
        file.write(json.dumps(address) if address else "")
