"""The store files of a home, each opened once."""

import contextlib
import functools
import os
import re
import threading
from pathlib import Path
from typing import NamedTuple

from kith.errors import BadInputError, NotFoundError
from kith.home.system.disk import IGNORES_CASE, is_valid_name
from kith.home.system.files import delete_when_closed
from kith.store.store import State, Store
from kith.store.writing.editor import Editor
from kith.support.traffic import Traffic
from kith_protocol.keys import Identity

STORE_NAME = re.compile(r"[^\W_][\w.-]{0,63}")


@functools.lru_cache(maxsize=1024)
def _path_of(folder: Path, name: str) -> Path:
    if not STORE_NAME.fullmatch(name):
        raise BadInputError(f"{name!r} cannot name a store. Use up to 64 letters, digits, dots and dashes.")
    if not is_valid_name(f"{name}.db"):
        raise BadInputError(f"Windows keeps the name {name} for a device. Choose another.")
    return folder / f"{name}.db"


def remove_database(path: Path) -> None:
    """The main file goes first: without its journal, it would be taken for a whole but older database."""
    for suffix in ("", "-wal", "-shm"):
        delete_when_closed(Path(f"{path}{suffix}"))


def remove_unfinished(path: Path) -> None:
    """What `Store.create` leaves if it is killed."""
    for scratch in path.parent.glob(f".{path.name}.*.new*"):
        scratch.unlink(missing_ok=True)


class _Opened(NamedTuple):
    inode: int
    store: Store


class Catalogue:
    """Looks at the disk each time, so that it sees what other processes add, remove and restore."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.traffic = Traffic()  # shared by all of its stores
        self._stores = home / "stores"
        self._open: dict[Path, _Opened] = {}
        self._lock = threading.Lock()

    def names(self) -> list[str]:
        """Also closes any store that another process has removed, since its space is not freed until then."""
        files = {name for name in os.listdir(self._stores) if name.endswith(".db") and name[0] != "."}
        for path in list(self._open):
            if path.name not in files and not path.exists():
                self.forget(path)
        return sorted(name.removesuffix(".db") for name in files)

    def all(self) -> list[Store]:
        """In order of name. One that is removed meanwhile is left out."""
        return [store for name in self.names() if (store := self.find(name))]

    def path_of(self, name: str) -> Path:
        return _path_of(self._stores, name)

    def mirror_path(self, store_id: bytes) -> Path:
        return self.home / "mirrors" / f"{store_id.hex()[:32]}.db"

    def find(self, name: str) -> Store | None:
        """Where the disk ignores case, `Notes` would open `notes`, and so pass for a store that nobody may read."""
        if IGNORES_CASE and f"{name}.db" not in os.listdir(self._stores):
            self.forget(self.path_of(name))
            return None
        return self.at(self.path_of(name), name)

    def require(self, name: str) -> Store:
        if store := self.find(name):
            return store
        raise NotFoundError(f"There is no store named {name}. See `kith store list`.")

    def at(self, path: Path, name: str) -> Store | None:
        """The store in a file, if there is one. It is opened afresh if the file was replaced, or has a new name."""
        try:
            inode = path.stat().st_ino
        except FileNotFoundError:
            self.forget(path)
            return None
        with self._lock:
            if (opened := self._open.get(path)) and (opened.inode, opened.store.name) != (inode, name):
                self._open.pop(path).store.close()
            if path not in self._open:
                self._open[path] = _Opened(inode, Store(path, name, self.traffic))
            return self._open[path].store

    def create(self, name: str, identity: Identity, model: str, language: str) -> Store:
        """Names that differ only in case are refused everywhere, so that a backup restores on any system."""
        for other in self.names():
            if other != name and other.casefold() == name.casefold():
                raise BadInputError(f"There is a store named {other}. Use that, or choose another name.")
        state = State(os.urandom(16), model=model, language=language)
        Store.create(self.path_of(name), name, state, lambda snapshot: Editor(snapshot).sign(identity))
        return self.require(name)

    def forget(self, path: Path) -> None:
        with self._lock:
            if path in self._open:
                self._open.pop(path).store.close()

    def remove(self, path: Path) -> None:
        self.forget(path)
        remove_database(path)
        remove_unfinished(path)
        for backup in (self.home / "backups").glob(f"{path.name}.v*"):
            backup.unlink()
        for marker in path.parent.glob(f".{path.name}.*"):  # locks, and the like
            if marker.stem == f".{path.name}":
                with contextlib.suppress(PermissionError):  # on Windows, a lock that is held
                    marker.unlink(missing_ok=True)

    def close(self) -> None:
        with self._lock:
            for opened in self._open.values():
                opened.store.close()
            self._open.clear()
