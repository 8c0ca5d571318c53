"""Takes the pages of a store that a peer pushes: an origin to its keeper, or a mirror to its restored origin."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

from msgspec import Struct

from kith.errors import UnavailableError
from kith.peers.mirror.copying import Copy, Target
from kith.store.catalogue import Catalogue
from kith.store.store import Snapshot
from kith_protocol import messages as wire

_WAIT_SECONDS = 0.25  # few threads answer peers, so none waits long for a copy to be applied


class NoRoomError(UnavailableError):
    """A push is larger than its sender may store here."""


class Delivery(Struct, frozen=True):
    """Where a push goes."""

    target: Target
    room: int  # in bytes, for the copy; and as much again for the pages, until they are applied
    applied: Callable[[], None]


class Receiver:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._locks: dict[Path, threading.Lock] = {}
        self._applying: dict[Path, Future[bool]] = {}
        self._one_at_a_time = threading.Semaphore()  # applying takes a core, and memory

    def take(self, request: wire.Push, size: int, delivery: Delivery) -> wire.Wanted:
        """Raises InvalidError if the pages do not add up, and NoRoomError."""
        path = delivery.target.path
        with self._locks.setdefault(path, threading.Lock()):
            if path not in self._applying and (wanted := self._stage(request, size, delivery)):
                return wire.Wanted(wanted)
            if not wait([self._applying[path]], _WAIT_SECONDS).done:
                return wire.Wanted(None, busy=True)
            if self._applying.pop(path).result():
                return wire.Wanted(None)
            with Copy(self._catalogue, delivery.target) as copy:
                return wire.Wanted(copy.wanted())

    def _stage(self, request: wire.Push, size: int, delivery: Delivery) -> wire.Sync | None:
        """What is wanted next. After the last page, that is nothing, and a thread begins to apply them."""
        with Copy(self._catalogue, delivery.target) as copy:
            if request.since is not None and not copy.staged_bytes:
                copy.start_from(request.since)
            if not request.page or request.asked != copy.wanted():  # any request may be sent twice
                return copy.wanted()
            done = copy.advance(request.page, size)
            if copy.staged_bytes > delivery.room:
                copy.discard()
                raise NoRoomError
            copy.stage(request.page)
            if not done:
                return copy.wanted()
        future = self._applying[delivery.target.path] = Future()
        arguments = future, request.page, delivery
        threading.Thread(target=self._run, args=arguments, name="applying", daemon=True).start()
        return None

    def _run(self, future: "Future[bool]", last: wire.Synced, delivery: Delivery) -> None:
        try:
            with self._one_at_a_time:
                future.set_result(self._apply(last, delivery))
        except Exception as error:  # not handled here: it is raised in the thread that answers the sender
            future.set_exception(error)

    def _apply(self, last: wire.Synced, delivery: Delivery) -> bool:
        with Copy(self._catalogue, delivery.target) as copy:
            before = copy.store.used_bytes() if copy.store else 0

            def check_room(snapshot: Snapshot) -> None:
                """A copy that is over its limit may still shrink."""
                if snapshot.used_bytes() > max(delivery.room, before):
                    raise NoRoomError

            try:
                if copy.apply(last, check_room) is None:
                    return False
            except NoRoomError:
                copy.discard()
                raise
        delivery.applied()
        return True
