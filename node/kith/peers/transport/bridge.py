"""libp2p runs on trio only, so it gets a thread of its own. Any other thread may call this."""

import socket
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

import trio

from kith.access.book.sightings import Sighting
from kith.peers.addresses import Address, parse_address
from kith.peers.transport.switchboard import Host, Switchboard

T = TypeVar("T")


def _usable(addresses: Sequence[str]) -> list[Address]:
    return [address for address in map(parse_address, addresses) if address]


class Transport:
    def __init__(self, seed: bytes) -> None:
        started: Future[None] = Future()

        async def main() -> None:
            async with trio.open_nursery() as self._nursery:
                self.switchboard, self._token = Switchboard(seed, self._nursery), trio.lowlevel.current_trio_token()
                started.set_result(None)
                await trio.sleep_forever()

        self._thread = threading.Thread(target=trio.run, args=(main,), name="libp2p", daemon=True)
        self._thread.start()
        started.result()

    def request(
        self, key: bytes, addresses: Sequence[str], payload: bytes, seconds: float, patience: float | None = None
    ) -> "Future[bytes]":
        """The future fails with TimeoutError or ConnectionError; early, if the peer is silent for `patience`."""
        return self._submit(self.switchboard.caller.request, key, _usable(addresses), payload, seconds, patience)

    def routes(self) -> dict[bytes, str]:
        """For each peer that is connected now, `direct` or `relayed`."""
        return self.switchboard.connector.routes()

    def sightings(self) -> dict[bytes, Sighting]:
        return self.switchboard.connector.lookout.sightings()

    def relays(self) -> dict[Address, str]:
        """For each relay, why it is not in use; empty if it is."""
        return dict(self.switchboard.reserved)

    def serve(self, host: Host, listeners: Sequence[socket.socket], relays: Sequence[Address], be_relay: bool) -> None:
        self._submit(self.switchboard.serve, host, listeners, relays, be_relay).result()

    def reconnect(self) -> None:
        self._submit(self.switchboard.reconnect).result()

    def close(self) -> None:
        if self._thread.is_alive():
            self._token.run_sync_soon(self._nursery.cancel_scope.cancel)
            self._thread.join(5)

    def _submit(self, work: Callable[..., Awaitable[T]], *arguments: Any) -> "Future[T]":
        future: Future[T] = Future()

        async def run() -> None:
            try:
                future.set_result(await work(*arguments))
            except Exception as error:  # not handled here: it is raised in the thread that waits
                future.set_exception(error)
            finally:
                if not future.done():
                    future.set_exception(ConnectionError("this node is stopping"))

        try:
            self._token.run_sync_soon(trio.lowlevel.spawn_system_task, run)
        except trio.RunFinishedError:
            future.set_exception(ConnectionError("this node is stopping"))
        return future
