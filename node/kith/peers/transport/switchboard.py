"""Every connection of a node: dialling, accepting, and the limits on what a caller may cost. Runs under trio."""

import contextlib
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal, Protocol

import trio

from kith.peers.addresses import Address
from kith.peers.transport import punch, relay
from kith.peers.transport.connection import STRANGER_BYTES, Connection, Socket, end_stream, noise_for, open_socket
from kith.peers.transport.framing import (
    Buffered,
    Pipe,
    agree,
    confirm,
    framed,
    proposal,
    read_exactly,
    read_frame,
    read_size,
)
from kith_protocol.messages import MOST_FRAME_BYTES, MOST_STRANGER_FRAME_BYTES

KITH = b"/kith"  # a message's first byte is its version, so that a mismatch can be put into words

MOST_STRANGERS = 64  # connections, those still shaking hands among them
MOST_CONNECTIONS = 8  # from one key
STRANGER_SECONDS = 30
IDLE_SECONDS = 900
_STEP_SECONDS = 10
_RELAY_DELAY_SECONDS = 0.25  # a direct address gets a head start
_RENEW_SECONDS = 60
_ANY_PORT = Address("", 0)

Standing = Literal["friend", "stranger", "blocked"]


class Host(Protocol):
    def standing(self, key: bytes) -> Standing: ...

    def answer(self, key: bytes, request: bytes) -> bytes: ...


class Switchboard:
    def __init__(self, seed: bytes, nursery: trio.Nursery) -> None:
        self.reserved: dict[Address, str] = {}  # for each relay, why it is not in use; empty if it is
        self._noise, self._nursery = noise_for(seed), nursery
        self._host: Host | None = None
        self._relay: relay.Relay | None = None
        self._relay_keys: set[bytes] = set()
        self._dialled: dict[bytes, Connection] = {}
        self._dialling: dict[bytes, trio.Lock] = {}
        self._accepted: list[Connection] = []
        self._workers = trio.CapacityLimiter(4)

    def routes(self) -> dict[bytes, str]:
        """Any thread may call this."""
        return {
            key: "relayed" if each.relay else "direct" for key, each in list(self._dialled.items()) if not each.ended
        }

    async def request(self, key: bytes, addresses: Sequence[Address], payload: bytes, seconds: float) -> bytes:
        """Raises TimeoutError or ConnectionError. Every request may safely be sent twice."""
        connection = None
        with trio.move_on_after(seconds):
            for last in (key not in self._dialled, True):  # a kept connection may have died unnoticed
                connection = await self._connect(key, addresses)
                try:
                    return await _exchange(connection, payload)
                except Exception as error:
                    connection.scope.cancel()
                    if last:
                        raise ConnectionError("it hung up") from error
        if connection:
            connection.scope.cancel()  # a frozen peer stays connected for ever
        raise TimeoutError

    async def serve(self, host: Host, listeners: Sequence[Any], relays: Sequence[Address], be_relay: bool) -> None:
        self._host = host
        self._relay = relay.Relay(lambda key: host.standing(key) == "friend") if be_relay else None
        sockets = [trio.SocketListener(trio.socket.from_stdlib_socket(each)) for each in listeners]
        self._nursery.start_soon(trio.serve_listeners, self._accept_socket, sockets)
        self._nursery.start_soon(self._sweep, host)
        for address in relays:
            self.reserved[address] = "it has not answered yet"
            self._nursery.start_soon(self._keep_reservation, address)

    async def _connect(self, key: bytes, addresses: Sequence[Address], purpose: bytes = b"") -> Connection:
        """Only connections that this node dialled carry its requests: a caller may be a passing command.

        A relay is dialled apart for each `purpose`, or nodes that punch both ways would need one pair of ports twice.
        """
        slot = key + purpose
        async with self._dialling.setdefault(slot, trio.Lock()):
            if slot not in self._dialled or self._dialled[slot].closed:
                self._dialled[slot] = await self._race(key, addresses, to_relay=bool(purpose))
            return self._dialled[slot]

    async def _race(self, key: bytes, addresses: Sequence[Address], to_relay: bool) -> Connection:
        won: list[Connection] = []
        faults = ["it has no known address"]

        async def attempt(address: Address) -> None:
            try:
                if address.relayed and address.key:
                    await trio.sleep(_RELAY_DELAY_SECONDS * any(not each.relayed for each in addresses))
                    carrier = await self._connect(address.key, [Address(address.host, address.port)], b"circuits")
                    won.append(await self._dial(await relay.open_circuit(carrier, key), key, carrier))
                else:
                    won.append(
                        await self._dial(await open_socket(address, shared_port=_ANY_PORT if to_relay else None), key)
                    )
                racing.cancel_scope.cancel()
            except Exception as error:
                faults.append(str(error) if type(error) is ConnectionError else "nothing answers at its address")

        async with trio.open_nursery() as racing:
            for address in addresses:
                racing.start_soon(attempt, address)
        for spare in won[1:]:
            spare.scope.cancel()
        if not won:
            raise ConnectionError(faults[-1])
        return won[0]

    async def _dial(self, pipe: Pipe, key: bytes, carrier: Connection | None = None) -> Connection:
        connection = Connection(pipe, True, carrier)
        try:
            await connection.secure(self._noise, key)
        except BaseException:
            await connection.close()
            raise
        connection.allowance = math.inf
        self._nursery.start_soon(self._run, connection)
        return connection

    async def _run(self, connection: Connection) -> None:
        with connection.scope:
            await connection.run(self._handle)

    async def _accept_socket(self, stream: trio.SocketStream) -> None:
        with contextlib.suppress(OSError):
            await self._accept(Socket(stream))

    async def _accept(self, pipe: Pipe, carrier: Connection | None = None) -> None:
        """When there are too many, the oldest gives way, so that idle callers cannot lock a newcomer out."""
        connection = Connection(pipe, False, carrier)
        _evict([each for each in self._accepted if each.allowance < math.inf], MOST_STRANGERS)
        self._accepted.append(connection)
        try:
            with contextlib.suppress(Exception), connection.scope:
                with trio.fail_after(_STEP_SECONDS):
                    await connection.secure(self._noise)
                _evict([each for each in self._accepted if each.key == connection.key], MOST_CONNECTIONS + 1)
                self._weigh(connection)
                await connection.run(self._handle)
        finally:
            self._accepted.remove(connection)
            await connection.close()

    def _weigh(self, connection: Connection) -> Standing:
        standing = self._host.standing(connection.key) if self._host else "blocked"
        if standing == "friend":
            connection.trusted_at, connection.allowance = trio.current_time(), math.inf
        elif not connection.duties:
            connection.allowance = min(connection.allowance, STRANGER_BYTES)
        return standing

    async def _handle(self, connection: Connection, stream: Buffered) -> None:
        offered: dict[bytes, Callable[[Connection, Buffered], Awaitable[None]]] = {}
        if not connection.is_initiator:
            offered[KITH] = self._answer
            offered |= {relay.HOP: self._relay.serve, relay.IDENTIFY: relay.tell_address} if self._relay else {}
        elif connection.relay:
            offered[punch.PUNCH] = self._follow_punch
        elif connection.key in self._relay_keys:
            offered[relay.STOP] = self._accept_circuit
        with trio.fail_after(_STEP_SECONDS):
            protocol = await agree(stream, offered)
        connection.used_at = trio.current_time()
        await offered[protocol](connection, stream)

    async def _answer(self, connection: Connection, stream: Buffered) -> None:
        """The caller's standing is weighed for each request, so a revocation holds on open connections too."""
        assert self._host
        while True:
            size = await read_size(stream, MOST_FRAME_BYTES)
            standing, connection.used_at = self._weigh(connection), trio.current_time()
            if standing != "friend" and size > MOST_STRANGER_FRAME_BYTES:
                return
            with trio.fail_after(3 * _STEP_SECONDS):
                request = await read_exactly(stream, size)
            reply = await trio.to_thread.run_sync(self._host.answer, connection.key, request, limiter=self._workers)
            await stream.write(framed(reply))
            if connection.relay and standing == "friend" and not connection.punched:
                connection.punched = True
                self._nursery.start_soon(self._lead_punch, connection)

    async def _accept_circuit(self, carrier: Connection, stream: Buffered) -> None:
        await relay.accept_circuit(stream)
        await self._accept(stream, carrier)

    async def _lead_punch(self, circuit: Connection) -> None:
        with contextlib.suppress(Exception):  # it stays relayed
            with trio.fail_after(2 * _STEP_SECONDS):
                socket = await punch.lead(circuit)
            await self._accept(socket)

    async def _follow_punch(self, circuit: Connection, stream: Buffered) -> None:
        if not circuit.punched:
            circuit.punched = True
            with trio.fail_after(2 * _STEP_SECONDS):
                self._dialled[circuit.key] = await self._dial(await punch.follow(circuit, stream), circuit.key)
            await trio.sleep(6 * _STEP_SECONDS)  # for requests that are still on the circuit
            circuit.scope.cancel()

    async def _keep_reservation(self, address: Address) -> None:
        assert address.key
        self._relay_keys.add(address.key)
        pause = 0.5
        while True:
            carrier = None
            try:
                with trio.fail_after(_STEP_SECONDS):
                    carrier = await self._connect(address.key, [Address(address.host, address.port)], b"reservation")
                    await relay.reserve(carrier)
                self.reserved[address], pause = "", 0.5
                with trio.move_on_after(_RENEW_SECONDS):
                    while not carrier.closed:
                        await trio.sleep(1)
            except Exception as error:
                self.reserved[address] = str(error) if type(error) is ConnectionError else "it does not answer"
                if carrier:
                    carrier.scope.cancel()
                await trio.sleep(pause := min(pause * 1.5, 30))

    async def _sweep(self, host: Host) -> None:
        while True:
            await trio.sleep(5)
            now = trio.current_time()
            for each in [each for each in self._accepted if each.key]:
                with contextlib.suppress(Exception):
                    standing = self._weigh(each)
                    stale = now - each.trusted_at > STRANGER_SECONDS or now - each.used_at > IDLE_SECONDS
                    if standing == "blocked" or (stale and not each.duties):
                        each.scope.cancel()


def _evict(connections: list[Connection], most: int) -> None:
    for oldest in [each for each in connections if not each.scope.cancel_called][: 1 - most]:
        oldest.scope.cancel()


async def _exchange(connection: Connection, payload: bytes) -> bytes:
    """Streams are kept, and a new one carries its request right behind its proposal: either way, one round trip."""
    if connection.idle:
        stream = connection.idle.pop()
        await stream.write(framed(payload))
    else:
        stream = await connection.open_stream(None)
        await stream.write(proposal(KITH) + framed(payload))
        await confirm(stream, KITH)
    reply = await read_frame(stream, MOST_FRAME_BYTES)
    if len(connection.idle) < 16:
        connection.idle.append(stream)
    else:
        await end_stream(stream.pipe)
    return reply
