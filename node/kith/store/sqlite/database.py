"""A SQLite file that several threads and processes share: connections, transactions and plain-spoken errors."""

import errno
import functools
import itertools
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw

from kith.errors import ConflictError, DamagedError, DiskFullError, KithError, RemovedError, UnavailableError
from kith.home.private_files import create_once
from kith.home.system.stopped import refuse_if_open_in_stopped
from kith.store.sqlite.migrations import Migration, migrate, newer_error
from kith.store.sqlite.pool import POOL

LOCK_WAIT_SECONDS = 120
_POLLS_BETWEEN_CHECKS = 750  # about 3 s, which is longer than a batch of indexing holds the lock
_POLL_SECONDS = 0.004  # short and even, so that a small write gets in between the batches of a long one
_MOST_BYTES_TO_MIGRATE_IN_MEMORY = 200_000_000
_SETTLED_NS = 3_000_000_000  # some file systems keep times to two seconds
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
        return _disk_full(path, error)
    return UnavailableError(f"{path} cannot be opened or written ({error}). Check its permissions.")


def _disk_full(path: Path, cause: object) -> DiskFullError:
    return DiskFullError(f"The disk that holds {path} is full or failing ({cause}). Free space and try again.")


def _lacks_room(error: Exception, path: Path) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if isinstance(error, apsw.CantOpenError):  # some file systems cannot make even an empty file when they are full
        return path.exists() and shutil.disk_usage(path).free < 1_000_000
    return isinstance(error, apsw.FullError | apsw.IOError)


def _wait_for_lock(path: Path, tries: int) -> bool:
    time.sleep(_POLL_SECONDS)
    if tries and not tries % _POLLS_BETWEEN_CHECKS:
        refuse_if_open_in_stopped(path)
        if tries == _POLLS_BETWEEN_CHECKS:
            logging.getLogger("kith").warning("Waiting for another kith process, which is writing %s.", path.name)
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
        db.set_busy_handler(functools.partial(_wait_for_lock, path))
        _configure(db, path)
        if migrations is not None:
            migrate(db, path, migrations)
    except BaseException:
        db.close()
        raise
    return db


def _connect_without_room(path: Path, migrations: Sequence[Migration] | None) -> apsw.Connection:
    """A connection that only reads, and takes no space on the disk. An ordinary one needs 32 KB for the WAL's index."""
    db = _connect_read_only(path) if path.exists() and path.stat().st_size else apsw.Connection(":memory:")
    if migrations is not None and db.pragma("user_version") != len(migrations):
        db = _migrated_in_memory(db, path, migrations)
    db.pragma("query_only", True)
    return db


def _connect_read_only(path: Path) -> apsw.Connection:
    """With `readonly_shm`, SQLite indexes the WAL in memory and still takes its locks, but both files must exist."""
    try:
        for suffix in ("-wal", "-shm"):
            with suppress(FileExistsError):
                Path(f"{path}{suffix}").touch(0o600, exist_ok=False)
        option = "readonly_shm=1"
    except OSError:
        if _size_and_time(f"{path}-wal"):
            raise
        option = "immutable=1"  # there is no room for even an empty file, so nobody else can write either
    db = apsw.Connection(f"{path.absolute().as_uri()}?{option}", flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
    db.set_busy_handler(functools.partial(_wait_for_lock, path))
    return db


def _migrated_in_memory(db: apsw.Connection, path: Path, migrations: Sequence[Migration]) -> apsw.Connection:
    """Closes `db`, and returns a copy of it in the newest format."""
    with closing(db):
        if db.pragma("user_version") > len(migrations):
            raise newer_error(path)
        if db.pragma("page_count") * db.pragma("page_size") > _MOST_BYTES_TO_MIGRATE_IN_MEMORY:
            raise _disk_full(path, "it must be raised to this kith's format first")
        copy = apsw.Connection(":memory:")
        with copy.backup("main", db, "main") as backup:
            backup.step()
    migrate(copy, path, migrations, keep_copy=False)
    return copy


def _size_and_time(path: Path | str) -> tuple[int, int] | None:
    """None for a file that is empty or missing."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return (status.st_size, status.st_mtime_ns) if status.st_size else None


def _configure(db: apsw.Connection, path: Path) -> None:
    """SQLite may refuse these without calling the busy handler.

    It does when two first runs change to WAL at once, and on Windows while another connection opens or closes.
    """
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    for tries in itertools.count(1):
        try:
            # No mmap, though it is a sixth quicker: a file that is cut short under it would kill the whole process.
            db.execute("PRAGMA cache_size = -48000; PRAGMA journal_size_limit = 8000000").fetchall()
            # On macOS a plain fsync stops at the drive's cache, which a power cut empties. Others ignore fullfsync.
            db.execute("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON").fetchall()
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except apsw.BusyError:
            if time.monotonic() > deadline or not _wait_for_lock(path, tries):
                raise


class Database:
    """Lends each transaction a connection of its own. On a full disk it can still be read."""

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
        db, writable = POOL.borrow(self), True
        reusable = None
        try:
            if not db:
                db, writable = self._connect()
            yield db
            # One that can only read is not kept, or this process would not notice when there is room again.
            reusable = db if writable and not self._closed else None
        except _FAULTS as error:
            self._require_file()
            if not writable and isinstance(error, apsw.ReadOnlyError):
                raise _disk_full(self.path, "there is no room for its journal") from error
            raise explain(error, self.path) from error
        finally:
            if db and not reusable:
                db.close(force=True)  # rolls back, and ends any statement left half read
            POOL.give_back(self, reusable)

    def change_mark(self) -> object | None:
        """A value that any write changes, found without opening the database.

        It is None just after a write, when another could follow without changing the files' times.
        """
        files = _size_and_time(self.path), _size_and_time(f"{self.path}-wal")
        recent = any(abs(time.time_ns() - file[1]) < _SETTLED_NS for file in files if file)
        return None if recent else files

    def close(self) -> None:
        self._closed = True
        POOL.close_idle(self)

    def _require_file(self) -> None:
        """SQLite tells of a file that has gone as it does of bad permissions, or a failing disk."""
        try:
            self.path.stat()
        except FileNotFoundError:
            if not self._create:
                raise RemovedError(f"{self.path} has been removed meanwhile.") from None
        except OSError:
            pass  # the caller reports SQLite's own error

    def _connect(self) -> tuple[apsw.Connection, bool]:
        """A new connection, and whether it can write."""
        try:
            db, writable = connect(self.path, self._migrations, create=self._create), True
        except (apsw.Error, OSError) as error:
            self._require_file()
            if not _lacks_room(error, self.path):
                raise
            db, writable = _connect_without_room(self.path, self._migrations), False
        self._prepare(db)
        return db, writable
