"""Keeps this node's keepers up to date while the daemon runs."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from kith.access import leasing
from kith.access.book.leases import Leased
from kith.access.book.people import Peer
from kith.daemon.jobs import CancelledError
from kith.errors import KithError
from kith.ingest.pipeline.embedding import needs_embedding
from kith.peers.keepers import rounds
from kith.peers.network import Network
from kith.peers.server.derived import published
from kith.support.progress import Progress
from kith_protocol.manifest import store_id

T = TypeVar("T")

_POLL_SECONDS = 10  # how soon this node hears of a reader whom a keeper has admitted
_LONGEST_PAUSE_SECONDS = 8  # between tries of a keeper that is down

log = logging.getLogger("kith.keepers")


class _Schedule(Struct):
    """For one lease. Times are by the monotonic clock."""

    renew_at: float = 0
    not_before: float = 0
    pause: float = 0


class Pusher:
    """Call `tend` often. Each push has a thread, so a long one delays no other store and no other keeper."""

    def __init__(self, network: Network, renew_seconds: float, progress: Progress) -> None:
        self._network, self._renew_seconds, self._progress = network, renew_seconds, progress
        self._schedules: dict[tuple[bytes, bytes], _Schedule] = {}
        self._polled_at: dict[bytes, float] = {}
        self._recovered: set[bytes] = set()
        self._threads: dict[object, threading.Thread] = {}
        self._book_mark: object = None
        self._leases: list[Leased] = []
        self._keepers: list[Peer] = []
        self._rosters: dict[bytes, bytes] = {}  # each leased store's digest

    def tend(self) -> None:
        self._read_book()
        now = time.monotonic()
        for leased in self._leases:
            schedule = self._schedule(leased.store, leased.keeper)
            if now >= schedule.not_before and (now >= schedule.renew_at or self._has_changed(leased)):
                self._start((leased.store, leased.keeper), self._push, leased)
        for keeper in self._keepers:
            if now - self._polled_at.setdefault(keeper.key, now - _POLL_SECONDS) >= _POLL_SECONDS:
                self._polled_at[keeper.key] = now
                self._start(keeper.key, self._poll, keeper)

    def renew_now(self) -> None:
        """For when the machine has slept, which its schedules do not count. Any thread may call this."""
        self._schedules, self._polled_at = {}, {}

    def _read_book(self) -> None:
        """Only when it has changed, since this runs twice a second."""
        book = self._network.book
        if (mark := book.database.change_mark()) is None or mark != self._book_mark:
            with book.reading():
                self._leases, self._keepers = book.leases.all(), rounds.keepers_of(self._network)
                stores = {each.store for each in self._leases}
                self._rosters = {id: leasing.roster_ids(book, self._network.identity, id).digest for id in stores}
            self._book_mark = mark

    def _schedule(self, store: bytes, keeper: bytes) -> _Schedule:
        return self._schedules.setdefault((store, keeper), _Schedule())

    def _has_changed(self, leased: Leased) -> bool:
        network = self._network
        if self._rosters[leased.store] != leased.roster:
            return True
        with contextlib.suppress(KithError):  # the next renewal reports a store that cannot be read
            if store := published(network, leased.store, leased.name):
                state = store.polled_state()
                # Vectors follow their text once all are made, and not batch by batch.
                return state.seq != leased.head_seq or (
                    state.embedded != leased.embedded and not needs_embedding(state)
                )
        return False

    def _start(self, name: object, work: Callable[[T], None], subject: T) -> None:
        def run() -> None:
            try:
                work(subject)
            except CancelledError:
                pass
            except KithError as error:
                log.warning("%s", error)

        if name not in self._threads or not self._threads[name].is_alive():
            self._threads[name] = threading.Thread(target=run, name="keeper", daemon=True)
            self._threads[name].start()

    def _push(self, leased: Leased) -> None:
        schedule = self._schedule(leased.store, leased.keeper)
        schedule.not_before = time.monotonic() + _LONGEST_PAUSE_SECONDS  # stands if the push ends in a fault of kith's
        report = rounds.push_one(self._network, leased, self._progress)
        now = time.monotonic()
        if not report.error:
            schedule.renew_at, schedule.not_before, schedule.pause = now + self._renew_seconds, 0, 0
            return
        if report.error != leased.problem:
            log.warning("%s", report.error)
        schedule.pause = min(2 * schedule.pause or 0.5, _LONGEST_PAUSE_SECONDS)
        schedule.renew_at = schedule.not_before = now + schedule.pause
        if report.full:  # sending it all again would not help; `_poll` goes on renewing the lease
            schedule.not_before = now + self._renew_seconds

    def _poll(self, keeper: Peer) -> None:
        network = self._network
        if not (polled := rounds.start_polls(network, [keeper])().get(keeper)):
            return
        if keeper.key not in self._recovered:
            rounds.recover_unleased(network, keeper, polled, self._progress)
            self._recovered.add(keeper.key)
        quiet = {store_id(network.identity.key, each.nonce) for each in polled.stores if not each.news}
        for leased in network.book.leases.all(keeper=keeper.key):
            schedule = self._schedule(leased.store, leased.keeper)
            is_held_back = schedule.not_before > time.monotonic() + _LONGEST_PAUSE_SECONDS
            if is_held_back:
                rounds.renew_all(network, [leased])
            elif leased.store not in quiet:
                schedule.renew_at = 0
