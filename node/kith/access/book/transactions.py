"""The trust book's transactions. A method that is called inside another's transaction joins it."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import apsw

from kith.access.book.schema import MIGRATIONS
from kith.store.sqlite.database import Database


class _Open(threading.local):
    db: apsw.Connection | None = None
    write = False


class Transactions:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, MIGRATIONS, create=True)
        self._open = _Open()

    def reopen(self) -> None:
        self.database.close()
        self.database = Database(self.database.path, MIGRATIONS, create=True)

    @contextmanager
    def begin(self, *, write: bool = False) -> Iterator[apsw.Connection]:
        if self._open.db is not None:
            assert self._open.write or not write, "a write cannot join a read"
            yield self._open.db
            return
        with self.database.transaction(write=write) as db:
            self._open.db, self._open.write = db, write
            try:
                yield db
            finally:
                self._open.db = None

    def rows(self, sql: str, *bound: object) -> list[Any]:
        with self.begin() as db:
            return db.execute(sql, bound).fetchall()

    def column(self, sql: str, *bound: object) -> list[Any]:
        return [value for (value,) in self.rows(sql, *bound)]

    def value(self, sql: str, *bound: object) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *bound)), None)

    def write(self, sql: str, *bound: object) -> None:
        self.write_each(sql, [bound])

    def write_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.begin(write=True) as db:
            db.executemany(sql, list(rows))
