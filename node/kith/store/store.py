"""An open store, and the snapshot through which it is read or written."""

import functools
import importlib.util
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import apsw
from msgspec import Struct, structs

from kith.errors import ConflictError, DamagedError
from kith.store.schema import MIGRATIONS
from kith.store.sqlite.database import Database
from kith.support.traffic import Traffic
from kith_protocol.terms import Analyser, analyser_for

T = TypeVar("T")

_TRUST_FILE_TIMES_SECONDS = 120


class State(Struct):
    """A store's settings and running totals."""

    nonce: bytes  # with the origin's key, gives the store's id
    head: bytes = b""  # signed
    seq: int = 0
    synced_at: int | None = None  # in ms; only a mirror has it
    model: str = ""
    fingerprint: str = ""  # of the model that made the vectors; empty while there are none
    language: str = ""
    retention: str = ""  # for notes that have none of their own
    documents: int = 0
    chunks: int = 0
    length: int = 0  # of all chunks, in terms
    embedded: int = 0
    next_chunk: int = 0
    stamp: int = 0  # counts writes
    packed_below: int = 0  # the first chunk id that the packed term lists do not cover
    trained_on: int = 0  # how many vectors there were when the codebook was made
    coded_since: int = 0
    spared: int = 0  # chunks that are to have no vector
    embed_data: bool = False  # machine-made text is embedded whole, like prose

    @property
    def unembedded(self) -> int:
        """How many chunks wait for a vector."""
        return self.chunks - self.spared - self.embedded

    @property
    def coverage(self) -> float:
        """The share of the chunks that are to have a vector which have one."""
        return self.embedded / (self.embedded + self.unembedded) if self.unembedded else 1.0


_COLUMNS = ", ".join(State.__struct_fields__)
_SELECT_STATE = f"SELECT {_COLUMNS} FROM state"
_REPLACE_STATE = f"REPLACE INTO state (rowid, {_COLUMNS}) VALUES (1{', ?' * len(State.__struct_fields__)})"


class Snapshot(Struct, frozen=True):
    """One transaction's view of a store. In a write, changes to `state` are saved with it."""

    store: "Store"
    db: apsw.Connection
    state: State

    @property
    def analyser(self) -> Analyser:
        return analyser_for(self.state.language)

    def used_bytes(self) -> int:
        """Of the file, without the free pages that later writes will reuse."""
        return int((self.db.pragma("page_count") - self.db.pragma("freelist_count")) * self.db.pragma("page_size"))


def _state_of(snapshot: Snapshot) -> State:
    return snapshot.state


@functools.cache
def _vector_extension() -> str:
    """Found without importing sqlite_vec, which would import NumPy."""
    package = importlib.util.find_spec("sqlite_vec")
    assert package and package.origin
    return os.path.join(os.path.dirname(package.origin), "vec0")


def _add_functions(db: apsw.Connection) -> None:
    db.enable_load_extension(True)
    db.load_extension(_vector_extension())
    db.enable_load_extension(False)
    db.register_fts5_function("frequency", lambda match: match.inst_count)


class Store:
    """Safe to share between threads. `name` is the user's: `notes`, or `alice/notes` for a mirror."""

    def __init__(self, path: Path, name: str, traffic: Traffic | None = None) -> None:
        self.traffic = traffic or Traffic()
        self.path = path
        self.name = name
        self.database = Database(path, MIGRATIONS, prepare=self._prepare)
        self._derived: dict[Callable[..., Any], tuple[int, Any]] = {}
        self._deriving = threading.Lock()
        self._polled: dict[Callable[..., Any], tuple[object, float, Any]] = {}
        self._file_id = 0

    @classmethod
    def create(cls, path: Path, name: str, state: State, fill: Callable[[Snapshot], None]) -> "Store":
        """The file appears whole or not at all. `fill` makes the first write, which gives it a head."""
        scratch = path.with_name(f".{path.name}.{os.urandom(8).hex()}.new")
        database = Database(scratch, MIGRATIONS, create=True)
        try:
            with database.transaction(write=True) as db:
                db.pragma("application_id", int.from_bytes(os.urandom(3)))  # see `_prepare`
                fill(Snapshot(cls(scratch, name), db, state))
                db.execute(_REPLACE_STATE, structs.astuple(state))
            database.close()
            os.link(scratch, path)
        except FileExistsError:
            raise ConflictError(f"There is already a store named {name}. Choose another name.") from None
        finally:
            database.close()
            scratch.unlink(missing_ok=True)
        return cls(path, name)

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        with self.database.transaction() as db:
            yield self._snapshot(db)

    @contextmanager
    def write(self) -> Iterator[Snapshot]:
        with self.database.transaction(write=True) as db:
            snapshot = self._snapshot(db)
            snapshot.state.stamp += 1
            yield snapshot
            db.execute(_REPLACE_STATE, structs.astuple(snapshot.state))

    def state(self) -> State:
        with self.read() as snapshot:
            return snapshot.state

    def polled_state(self) -> State:
        return self.polled(_state_of)

    def used_bytes(self) -> int:
        with self.read() as snapshot:
            return snapshot.used_bytes()

    def size(self) -> int:
        """On disk, in bytes."""
        total = 0
        for path in (self.path, f"{self.path}-wal"):
            with suppress(FileNotFoundError):
                total += os.path.getsize(path)
        return total

    def derived(self, snapshot: Snapshot, load: Callable[[Snapshot, T | None, int], T]) -> T:
        """What `load` makes of a read snapshot, kept in memory. It gets its last result and that one's stamp."""
        wanted = snapshot.state.stamp
        with self._deriving:
            stamp, held = self._derived.get(load, (-1, None))
            if stamp > wanted:
                return load(snapshot, None, -1)
            if stamp < wanted:
                held = load(snapshot, held, stamp)
                self._derived[load] = wanted, held
            return cast(T, held)

    def polled(self, load: Callable[[Snapshot], T]) -> T:
        """What `load` reads of the store, which is not opened while its files are unchanged. For a daemon's loops."""
        mark, now = self.database.change_mark(), time.monotonic()
        seen, at, value = self._polled.get(load, (None, now, None))
        if mark is None or mark != seen or now - at > _TRUST_FILE_TIMES_SECONDS:
            with self.read() as snapshot:
                value = load(snapshot)
            self._polled[load] = mark, now, value
        return cast(T, value)

    def close(self) -> None:
        self.database.close()
        self._derived.clear()

    def _prepare(self, db: apsw.Connection) -> None:
        """While no connection is open, a new store can take this one's path and inode. Its random id gives it away."""
        _add_functions(db)
        if (file_id := db.pragma("application_id")) != self._file_id:
            self._file_id, self._derived = file_id, {}

    def _snapshot(self, db: apsw.Connection) -> Snapshot:
        rows = db.execute(_SELECT_STATE).fetchall()
        if not rows:
            raise DamagedError(f"{self.path} is damaged (it is empty). Restore it with `kith db restore`.")
        return Snapshot(self, db, State(*cast(Any, rows[0])))
