"""The connections that this node opens: addresses are raced, the winner is kept, and signs of life are noted."""

import math
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Literal

import trio

from kith.peers.addresses import Address
from kith.peers.transport import relay
from kith.peers.transport.connection import Connection, noise_for, open_socket
from kith.peers.transport.faults import NETWORK_FAULTS, LinkError, describe, log, short_id
from kith.peers.transport.framing import Pipe
from kith.peers.transport.lookout import Lookout

DIAL_SECONDS = 10
_JOIN_SECONDS = 1  # an older dial may be waiting to resend a lost packet, so a new one could be quicker
_RELAY_DELAY_SECONDS = 0.1  # a direct address gets a head start
_ANY_PORT = Address("", 0)

# A relay is dialled apart for each purpose, or nodes that punch both ways would need one pair of ports twice.
Purpose = Literal["requests", "circuits", "reservation"]


class _Dial:
    """Outlives the request that began it, so that a peer that answers late is ready for the next one."""

    def __init__(self, addresses: Sequence[Address]) -> None:
        self.addresses, self.began = addresses, trio.current_time()
        self.done = trio.Event()
        self.outcome: Connection | Exception = TimeoutError()


class Connector:
    def __init__(self, seed: bytes, nursery: trio.Nursery, run: Callable[[Connection], Awaitable[None]]) -> None:
        """`run` serves a new connection until it ends."""
        self.noise = noise_for(seed)
        self.lookout = Lookout()
        self._nursery, self._run = nursery, run
        self._kept: dict[tuple[bytes, Purpose], Connection] = {}
        self._dials: dict[tuple[bytes, Purpose], _Dial] = {}

    def routes(self) -> dict[bytes, str]:
        """How each connected peer is reached. Any thread may call this."""
        return {
            key: connection.route
            for (key, purpose), connection in list(self._kept.items())
            if purpose == "requests" and not (connection.ended or connection.retired)
        }

    def kept(self, key: bytes, purpose: Purpose = "requests") -> Connection | None:
        connection = self._kept.get((key, purpose))
        return connection if connection and not (connection.closed or connection.retired) else None

    def keep(self, connection: Connection, purpose: Purpose = "requests") -> None:
        if earlier := self._kept.get((connection.key, purpose)):
            earlier.retire()
        self._kept[connection.key, purpose] = connection

    def retire_all(self) -> None:
        for connection in self._kept.values():
            connection.retire()

    async def connect(
        self, key: bytes, addresses: Sequence[Address], purpose: Purpose = "requests", seconds: float = DIAL_SECONDS
    ) -> Connection:
        """Only connections that this node dialled carry its requests: a caller may be a passing command."""
        if connection := self.kept(key, purpose):
            return connection
        dial = self._dials.get((key, purpose))
        joinable = dial and not dial.done.is_set() and trio.current_time() - dial.began < _JOIN_SECONDS
        if not dial or not joinable or dial.addresses != addresses:
            dial = self._dials[key, purpose] = _Dial(addresses)
            self._nursery.start_soon(self._complete, dial, key, purpose, max(seconds, DIAL_SECONDS))
        await dial.done.wait()
        if isinstance(dial.outcome, Exception):
            raise dial.outcome
        return dial.outcome

    async def secure(self, pipe: Pipe, key: bytes, circuit: relay.Circuit | None = None) -> Connection:
        """Shake hands over a pipe that this node opened, and start serving it."""
        connection = Connection(pipe, True, circuit.carrier, circuit.limit) if circuit else Connection(pipe, True)
        connection.on_heard = lambda: self.lookout.stirred(key)
        try:
            await connection.secure(self.noise, key)
        except BaseException:
            await connection.close()
            raise
        connection.allowance = math.inf
        self._nursery.start_soon(self._run, connection)
        return connection

    async def _complete(self, dial: _Dial, key: bytes, purpose: Purpose, seconds: float) -> None:
        try:
            with trio.move_on_after(seconds) as waiting:
                connection = await self._race(key, dial.addresses, purpose)
                if earlier := self.kept(key, purpose):  # another dial was quicker
                    connection.retire()
                    connection = earlier
                else:
                    self.keep(connection, purpose)
                dial.outcome = connection
            if waiting.cancelled_caught:
                log.debug("%s: no address answered within %.0f s", short_id(key), seconds)
        except Exception as error:  # not handled here: it is raised in each request that waits
            dial.outcome = error
        finally:
            dial.done.set()

    async def _race(self, key: bytes, addresses: Sequence[Address], purpose: Purpose) -> Connection:
        began = time.monotonic()
        won: list[Connection] = []
        faults: list[BaseException] = []

        async def attempt(address: Address) -> None:
            place = f"{address} (a relay)" if address.relayed else str(address)
            log.debug("%s: dialling %s", short_id(key), place)
            try:
                if address.relayed and not all(each.relayed for each in addresses):
                    await trio.sleep(_RELAY_DELAY_SECONDS)
                won.append(await self._open(key, address, purpose))
            except NETWORK_FAULTS as error:
                log.debug("%s: %s failed: %s", short_id(key), place, describe(error))
                faults.append(error)
            else:
                log.debug("%s: connected at %s in %.0f ms", short_id(key), place, (time.monotonic() - began) * 1000)
                racing.cancel_scope.cancel()

        async with trio.open_nursery() as racing:
            for address in addresses:
                racing.start_soon(attempt, address)
        for spare in won[1:]:
            spare.retire()
        if won:
            self.lookout.answered(key, won[0].route, delay=won[0].first_heard_at - began)
            return won[0]
        if not faults:
            raise LinkError("it has no known address")
        # What a node or a relay said tells more than a socket's error does.
        raise LinkError(describe(max(reversed(faults), key=lambda fault: isinstance(fault, LinkError))))

    async def _open(self, key: bytes, address: Address, purpose: Purpose) -> Connection:
        if not (address.relayed and address.key):
            shared_port = None if purpose == "requests" else _ANY_PORT
            return await self.secure(await open_socket(address, shared_port=shared_port), key)
        try:
            carrier = await self.connect(address.key, [Address(address.host, address.port)], "circuits")
        except NETWORK_FAULTS as error:
            raise LinkError(f"its relay cannot be reached: {describe(error)}") from error
        try:
            circuit = await relay.open_circuit(carrier, key)
        except trio.TooSlowError:
            if time.monotonic() - carrier.heard_at > relay.STEP_SECONDS / 2:
                carrier.retire()
            raise
        return await self.secure(circuit.stream, key, circuit)
