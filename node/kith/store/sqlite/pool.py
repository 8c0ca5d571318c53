"""Bounds the SQLite connections of a process, which has only so many file descriptors for all of its databases."""

import threading
import time

import apsw

from kith.home.system.files import MOST_IDLE_SECONDS, most_descriptors

_MOST_IDLE_FOR_A_DATABASE = 4
_MOST_CONNECTIONS = 256
_DESCRIPTORS_FOR_A_CONNECTION = 3  # the database, its WAL and the WAL's index
_SHARE_OF_DESCRIPTORS = 0.4  # the rest are for sockets, models and the files being indexed


def _capacity() -> int:
    if not (limit := most_descriptors()):
        return _MOST_CONNECTIONS
    return min(int(limit * _SHARE_OF_DESCRIPTORS / _DESCRIPTORS_FOR_A_CONNECTION), _MOST_CONNECTIONS)


class Pool:
    """Keeps idle connections for their owners, and closes the least recently used to make room.

    It never makes a caller wait, since one that holds a connection could then deadlock. A caller that would hold
    many at once asks `is_crowded` instead.
    """

    def __init__(self) -> None:
        self._capacity = _capacity()
        self._idle: dict[object, list[apsw.Connection]] = {}  # the least recently used owner first
        self._returned: set[object] = set()  # the owners that have ended a loan since the last sweep
        self._sweeper: threading.Thread | None = None
        self._lent = 0
        self._open = 0  # idle or lent
        self._lock = threading.RLock()  # the garbage collector may end a loan at any moment

    def is_crowded(self) -> bool:
        return self._lent >= self._capacity * 3 // 4

    def borrow(self, owner: object) -> apsw.Connection | None:
        """An idle connection, or None once there is room to open one. Either way, `give_back` must follow."""
        with self._lock:
            self._lent += 1
            if owner in self._idle:
                return self._take(owner)
            self._open += 1
            while self._open > self._capacity and self._idle:
                self._open -= 1
                self._take(next(iter(self._idle))).close()
            return None

    def give_back(self, owner: object, db: apsw.Connection | None) -> None:
        """End a loan. `db` is None if the borrower has closed it, or could not open it."""
        with self._lock:
            self._lent -= 1
            if db and len(self._idle.get(owner, ())) < _MOST_IDLE_FOR_A_DATABASE:
                self._idle[owner] = [*self._idle.pop(owner, ()), db]
                if MOST_IDLE_SECONDS:
                    self._close_soon(owner, MOST_IDLE_SECONDS)
                return
            self._open -= 1
        if db:
            db.close()

    def close_idle(self, owner: object) -> None:
        with self._lock:
            idle = self._idle.pop(owner, [])
            self._open -= len(idle)
        for db in idle:
            db.close()

    def _close_soon(self, owner: object, seconds: float) -> None:
        self._returned.add(owner)
        if not self._sweeper:
            self._sweeper = threading.Thread(target=self._sweep, args=(seconds / 2,), name="sweeper", daemon=True)
            self._sweeper.start()

    def _sweep(self, seconds: float) -> None:
        while True:
            time.sleep(seconds)
            with self._lock:
                unused, self._returned = self._idle.keys() - self._returned, set()
            for owner in unused:
                self.close_idle(owner)

    def _take(self, owner: object) -> apsw.Connection:
        db = self._idle[owner].pop()
        if not self._idle[owner]:
            del self._idle[owner]
        return db


POOL = Pool()
