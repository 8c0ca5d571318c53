"""Whether a daemon serves a home, and where. It holds a lock while it lives, so a stale file misleads nobody."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kith.errors import ConflictError
from kith.home.system.files import private_opener
from kith.home.system.locking import try_lock

_FILE = "daemon.json"


def find_daemon(home: str | os.PathLike[str]) -> tuple[str, int] | None:
    """Its host and port."""
    try:
        with open(os.path.join(home, _FILE), "rb") as file:
            if not try_lock(file, shared=True):
                host, port = json.load(file)
                return host, port
    except (OSError, ValueError):  # none has run, or it is still starting
        pass
    return None


def is_claimed(home: str | os.PathLike[str]) -> bool:
    """Whether a daemon lives, even one that is still starting or already stopping."""
    try:
        with open(os.path.join(home, _FILE), "rb") as file:
            return not try_lock(file, shared=True)
    except FileNotFoundError:
        return False


@contextmanager
def claim(home: str | os.PathLike[str]) -> Iterator[None]:
    with open(os.path.join(home, _FILE), "ab", opener=private_opener) as file:
        for _ in range(50):  # a command may be looking at this moment
            if try_lock(file):
                break
            time.sleep(0.01)
        else:
            raise ConflictError("A kith daemon already serves this home. Stop it first, or use that one.")
        file.truncate(0)
        yield


def announce(home: str | os.PathLike[str], address: tuple[str, int] | None) -> None:
    with open(os.path.join(home, _FILE), "w") as file:
        file.write(json.dumps(address) if address else "")
