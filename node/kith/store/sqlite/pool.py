"""Bounds the SQLite connections of a process, which has only so many file descriptors for all of its databases."""

import threading
import time

import apsw
from msgspec import Struct

from kith.home.system.files import MOST_IDLE_SECONDS, most_descriptors

_MOST_IDLE_FOR_A_DATABASE = 4
_MOST_CONNECTIONS = 256
_DESCRIPTORS_FOR_A_CONNECTION = 3  # the database, its WAL and the WAL's index
_SHARE_OF_DESCRIPTORS = 0.4  # the rest are for sockets, models and the files being indexed


def _capacity() -> int:
    if not (limit := most_descriptors()):
        return _MOST_CONNECTIONS
    return min(int(limit * _SHARE_OF_DESCRIPTORS / _DESCRIPTORS_FOR_A_CONNECTION), _MOST_CONNECTIONS)


class _Share(Struct):
    """One database's connections."""

    idle: list[apsw.Connection] = []
    lent: int = 0
    last_used: float = 0  # by the monotonic clock
    # The most that it has had at once. Closing a descriptor would drop the file's locks, so SQLite keeps that of a
    # closed connection until the database's last one closes.
    slots: int = 0


class Pool:
    """Keeps idle connections for their owners, and closes those of the least recently used to make room.

    It never makes a caller wait, since one that holds a connection could then deadlock. A caller that would hold
    many at once asks `is_crowded` instead. Given `most_idle_seconds`, no database stays open unused for longer.
    """

    def __init__(self, most_idle_seconds: float | None) -> None:
        self._capacity = _capacity()
        self._shares: dict[object, _Share] = {}  # the least recently used first
        self._slots = 0
        self._slots_in_use = 0  # of the databases that have a connection lent
        self._lock = threading.RLock()  # the garbage collector may end a loan at any moment
        if most_idle_seconds:
            threading.Thread(target=self._sweep, args=(most_idle_seconds,), name="sweeper", daemon=True).start()

    def is_crowded(self) -> bool:
        return self._slots_in_use >= self._capacity * 3 // 4

    def borrow(self, owner: object) -> apsw.Connection | None:
        """An idle connection, or None once there is room to open one. Either way, `give_back` must follow."""
        with self._lock:
            share = self._shares.pop(owner) if owner in self._shares else _Share()
            self._shares[owner] = share
            if not share.lent:
                self._slots_in_use += share.slots
            share.lent += 1
            if share.idle:
                return share.idle.pop()
            if share.lent > share.slots:
                share.slots += 1
                self._slots += 1
                self._slots_in_use += 1
                self._make_room()
            return None

    def give_back(self, owner: object, db: apsw.Connection | None) -> None:
        """End a loan. `db` is None if the borrower has closed it, or could not open it."""
        with self._lock:
            share = self._shares[owner]
            share.lent -= 1
            share.last_used = time.monotonic()
            if db and len(share.idle) < _MOST_IDLE_FOR_A_DATABASE:
                share.idle.append(db)
            elif db:
                db.close()
            if not share.lent:
                self._slots_in_use -= share.slots
                if not share.idle:
                    self._slots -= self._shares.pop(owner).slots

    def close_idle(self, owner: object) -> None:
        for db in self._take_idle(owner):
            db.close()

    def _sweep(self, seconds: float) -> None:
        while True:
            time.sleep(seconds / 2)
            cutoff = time.monotonic() - seconds / 2
            with self._lock:
                unused = [owner for owner, share in list(self._shares.items()) if share.last_used < cutoff]
            for owner in unused:
                self.close_idle(owner)

    def _take_idle(self, owner: object) -> list[apsw.Connection]:
        with self._lock:
            if not (share := self._shares.get(owner)):
                return []
            if not share.lent:
                self._slots -= self._shares.pop(owner).slots
            idle, share.idle = share.idle, []
            return idle

    def _make_room(self) -> None:
        if self._slots > self._capacity:
            for owner in [owner for owner, share in self._shares.items() if not share.lent]:
                self.close_idle(owner)
                if self._slots <= self._capacity:
                    return


POOL = Pool(MOST_IDLE_SECONDS)
