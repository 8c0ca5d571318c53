"""A SQLite file that several threads and processes share: connections, transactions and plain-spoken errors."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import apsw

from kith.errors import ConflictError, DamagedError, KithError, UnavailableError
from kith.home.private_files import create_once
from kith.store.sqlite.migrations import Migration, migrate, newer_error

LOCK_WAIT_SECONDS = 120
_POLL_SECONDS = 0.004  # short and even, so that a small write gets in between the batches of a long one
_IDLE_CONNECTIONS = 4
_FAULTS = (
    apsw.BusyError,
    apsw.CantOpenError,
    apsw.CorruptError,
    apsw.FullError,
    apsw.IOError,
    apsw.NotADBError,
    apsw.ReadOnlyError,
)


def explain(error: apsw.Error, path: Path) -> KithError:
    if isinstance(error, apsw.BusyError):
        return ConflictError(f"Another kith process has kept {path} locked for too long. Try again when it is done.")
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return DamagedError(f"{path} is damaged ({error}). Restore it with `kith db restore`, or remove the store.")
    if isinstance(error, apsw.FullError | apsw.IOError):
        return UnavailableError(f"The disk that holds {path} is full or failing ({error}). Free space and try again.")
    return UnavailableError(f"{path} cannot be opened or written ({error}). Check its permissions.")


def _wait_for_lock(tries: int) -> bool:
    time.sleep(_POLL_SECONDS)
    return tries * _POLL_SECONDS < LOCK_WAIT_SECONDS


def connect(path: Path, migrations: Sequence[Migration] | None, *, create: bool = True) -> apsw.Connection:
    """Open a database, private to its user, at the newest schema; or with no migrations, as it is."""
    if create and not path.exists():
        # Not open and close, which would drop any lock that another thread of this process has just taken.
        create_once(path, b"")
    # In a folder that cannot be written, SQLite can make no journal, and reads only if told that nothing will change.
    frozen = not os.access(path.parent, os.W_OK) and not os.path.exists(f"{path}-wal")
    name = f"{path.absolute().as_uri()}?immutable=1" if frozen else str(path)
    db = apsw.Connection(name, flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI, statementcachesize=200)
    try:
        db.set_busy_handler(_wait_for_lock)
        # No mmap, though it is a sixth quicker: a file that is cut short under it would kill the whole process.
        db.execute(
            "PRAGMA synchronous = FULL; PRAGMA cache_size = -48000; PRAGMA journal_size_limit = 8000000"
        ).fetchall()
        _use_wal(db)
        if migrations is not None:
            migrate(db, path, migrations)
    except BaseException:
        db.close()
        raise
    return db


def _use_wal(db: apsw.Connection) -> None:
    """SQLite does not call the busy handler for this change, which two first runs may make at once."""
    tries = 0
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except apsw.BusyError:
            tries += 1
            if not _wait_for_lock(tries):
                raise


class Database:
    """Lends each transaction a connection of its own."""

    def __init__(
        self,
        path: Path,
        migrations: Sequence[Migration] | None,
        *,
        create: bool = False,
        prepare: Callable[[apsw.Connection], None] = lambda db: None,
    ) -> None:
        self.path = path
        self._prepare = prepare
        self._migrations = migrations
        self._create = create
        self._idle: list[apsw.Connection] = []
        self._closed = False

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[apsw.Connection]:
        """Reads see one snapshot. Writes are durable once the block ends, and undone if it raises."""
        with self.connection() as db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            # A newer kith may have migrated the file since this connection was opened.
            if write and self._migrations and db.pragma("user_version") != len(self._migrations):
                raise newer_error(self.path)
            yield db
            db.execute("COMMIT")

    @contextmanager
    def connection(self) -> Iterator[apsw.Connection]:
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = connect(self.path, self._migrations, create=self._create)
                self._prepare(db)
            try:
                yield db
            except BaseException:
                db.close(force=True)  # rolls back, and ends any statement left half read
                raise
            if self._closed or len(self._idle) >= _IDLE_CONNECTIONS:
                db.close()
            else:
                self._idle.append(db)
        except _FAULTS as error:
            raise explain(error, self.path) from error

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()
