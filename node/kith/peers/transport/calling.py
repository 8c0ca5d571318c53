"""This node's requests: each on a stream of its own, so that one that fails or is given up spares the others."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import trio

from kith.peers.addresses import Address
from kith.peers.transport import slices
from kith.peers.transport.connection import Connection
from kith.peers.transport.dialling import Connector
from kith.peers.transport.faults import NETWORK_FAULTS, LinkError, describe, log, short_id

T = TypeVar("T")

KITH = b"/kith"  # a message's first byte is its version, so that a mismatch can be put into words

_LEAST_STALE_SECONDS = 0.15
_QUIET_SECONDS = 1  # a connection that was heard from more lately is taken to be alive
_MOST_PING_SECONDS = 5
_FAIR_WAIT_SECONDS = 0.3  # silence for less than this says nothing about a peer


class Caller:
    """Its methods raise TimeoutError or ConnectionError. A fault in kith is raised as it is.

    A peer that gives no sign of life within `patience` seconds is taken to be asleep. One that does has all `seconds`.
    """

    def __init__(self, connector: Connector) -> None:
        self._connector, self._lookout = connector, connector.lookout
        self._slicing: dict[bytes, trio.Lock] = {}

    async def request(
        self, key: bytes, addresses: Sequence[Address], payload: bytes, seconds: float, patience: float | None
    ) -> bytes:
        """Every request may safely be sent twice."""

        async def exchange(connection: Connection) -> bytes:
            if not slices.are_needed(connection):
                with connection.in_use():
                    return await connection.exchange(KITH, payload)
            async with self._slicing.setdefault(key, trio.Lock()):  # or two would count on the same room
                return await slices.request(lambda: self._connector.connect(key, addresses), payload)

        return await self._attempt(key, addresses, exchange, seconds, patience)

    async def _attempt(
        self,
        key: bytes,
        addresses: Sequence[Address],
        work: Callable[[Connection], Awaitable[T]],
        seconds: float,
        patience: float | None,
    ) -> T:
        """Do the work on the kept connection, or else on a new one, and note whether the peer answered."""
        began = time.monotonic()

        def awake() -> bool:
            return self._lookout.stirred_since(key, began)

        async def on_kept(kept: Connection) -> T:
            if patience is not None:
                stale_after = max(patience / 2, _LEAST_STALE_SECONDS)
                return await _unless_silent(lambda: self._use(kept, work), stale_after, awake)
            if began - kept.heard_at < _QUIET_SECONDS:
                return await self._use(kept, work)
            # The request may take long, so only a ping tells a busy peer from one that has changed networks.
            return await _unless_silent(lambda: self._use(kept, pinged), min(seconds / 2, _MOST_PING_SECONDS), awake)

        async def pinged(connection: Connection) -> T:
            await connection.ping()
            return await work(connection)

        async def on_any_connection() -> T:
            if kept := self._connector.kept(key):  # it may have died unnoticed, so its failure is not the last word
                try:
                    return await on_kept(kept)
                except NETWORK_FAULTS as error:
                    log.debug("%s: the kept connection failed (%s), so dialling again", short_id(key), describe(error))
                    kept.retire()
            return await self._use(await self._connector.connect(key, addresses, seconds=seconds), work)

        try:
            with trio.fail_after(seconds):
                return await _unless_silent(on_any_connection, patience, awake)
        except NETWORK_FAULTS as error:
            late = isinstance(error, trio.TooSlowError | TimeoutError)
            if not late or (not awake() and time.monotonic() - began >= _FAIR_WAIT_SECONDS):
                self._lookout.missed(key, silent=late)
            log.debug("%s: given up after %.2f s: %s", short_id(key), time.monotonic() - began, describe(error))
            raise (TimeoutError() if late else LinkError(describe(error))) from error

    async def _use(self, connection: Connection, work: Callable[[Connection], Awaitable[T]]) -> T:
        heard = connection.heard_since(time.monotonic())
        try:
            result = await work(connection)
        except BaseException:
            if not heard():
                connection.retire()  # a frozen peer would stay connected for ever
            raise
        self._lookout.answered(connection.key, connection.route)
        return result


async def _unless_silent(work: Callable[[], Awaitable[T]], seconds: float | None, heard: Callable[[], bool]) -> T:
    """Give the work up, with TimeoutError, if nothing has been heard by the time that `seconds` have passed."""
    if seconds is None:
        return await work()

    async def watch() -> None:
        await trio.sleep(seconds)
        # If this process was the one held up, what has arrived meanwhile is still to be read.
        await trio.sleep(seconds / 20)
        if not heard():
            nursery.cancel_scope.cancel()

    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch)
            try:
                return await work()
            finally:
                nursery.cancel_scope.cancel()
    except ExceptionGroup as group:
        raise group.exceptions[0] from None  # only the work can fail
    raise TimeoutError
