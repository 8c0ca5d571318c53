"""Accepts connections and answers their requests, within limits on what a caller may cost. Runs under trio."""

import math
import socket
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

import trio

from kith.access.admission import Standing
from kith.errors import KithError
from kith.peers.addresses import Address
from kith.peers.transport import punch, relay, slices
from kith.peers.transport.calling import KITH, Caller
from kith.peers.transport.connection import STRANGER_BYTES, Connection, Socket
from kith.peers.transport.dialling import Connector
from kith.peers.transport.faults import NETWORK_FAULTS, LinkError, contained, describe, log, short_id
from kith.peers.transport.framing import Buffered, Pipe, agree, framed, read_exactly, read_size
from kith_protocol.messages import MOST_FRAME_BYTES, MOST_STRANGER_FRAME_BYTES, Failure, write_message

MOST_STRANGERS = 64  # connections, those still shaking hands among them
MOST_CONNECTIONS = 8  # from one key
STRANGER_SECONDS = 30
IDLE_SECONDS = 900
_STEP_SECONDS = 10
_RENEW_SECONDS = 60


class Host(Protocol):
    def standing(self, key: bytes) -> Standing: ...

    def answer(self, key: bytes, request: bytes) -> bytes: ...


class Switchboard:
    def __init__(self, seed: bytes, nursery: trio.Nursery) -> None:
        self.reserved: dict[Address, str] = {}  # for each relay, why it is not in use; empty if it is
        self.connector = Connector(seed, nursery, self._run_dialled)
        self.caller = Caller(self.connector)
        self._nursery = nursery
        self._host: Host | None = None
        self._relay: relay.Relay | None = None
        self._accepted: list[Connection] = []
        self._punching: set[bytes] = set()
        self._held = slices.HeldReplies()
        self._workers = trio.CapacityLimiter(4)
        self._reserving: dict[Address, trio.CancelScope] = {}

    async def serve(
        self, host: Host, listeners: Sequence[socket.socket], relays: Sequence[Address], be_relay: bool
    ) -> None:
        self._host = host
        self._relay = relay.Relay(lambda key: self._standing(key) == "friend") if be_relay else None
        sockets = [trio.SocketListener(trio.socket.from_stdlib_socket(each)) for each in listeners]
        self._nursery.start_soon(trio.serve_listeners, self._accept_socket, sockets)
        self._nursery.start_soon(self._sweep)
        for address in relays:
            self.reserved[address] = "it has not answered yet"
            self._nursery.start_soon(self._keep_reservation, address)

    async def reconnect(self) -> None:
        """Sleep, or a change of network, ends connections unnoticed. So use none again, and dial each relay now."""
        self.connector.retire_all()
        for scope in self._reserving.values():
            scope.cancel()

    async def _run_dialled(self, connection: Connection) -> None:
        with contained(f"the connection to {short_id(connection.key)}"), connection.scope:
            await connection.run(self._handle)

    async def _accept_socket(self, stream: trio.SocketStream) -> None:
        with contained("a call"):
            await self._accept(Socket(stream))

    async def _accept(self, pipe: Pipe, carrier: Connection | None = None) -> None:
        """When there are too many, the oldest gives way, so that idle callers cannot lock a newcomer out."""
        connection = Connection(pipe, False, carrier)
        _make_room([each for each in self._accepted if each.allowance < math.inf], MOST_STRANGERS - 1)
        self._accepted.append(connection)
        try:
            with connection.scope:
                with trio.fail_after(_STEP_SECONDS):
                    await connection.secure(self.connector.noise)
                _make_room([each for each in self._accepted if each.key == connection.key], MOST_CONNECTIONS)
                standing = self._weigh(connection)
                log.debug("%s called (%s, %s)", short_id(connection.key), standing, connection.route)
                await connection.run(self._handle)
        finally:
            self._accepted.remove(connection)
            await connection.close()

    def _standing(self, key: bytes) -> Standing:
        try:
            return self._host.standing(key) if self._host else "blocked"
        except KithError as error:
            log.warning("%s is treated as a stranger, since the trust book cannot be read: %s", short_id(key), error)
            return "stranger"

    def _weigh(self, connection: Connection) -> Standing:
        """Set how much the caller may still send, from its standing now."""
        standing = self._standing(connection.key)
        if standing == "friend":
            connection.trusted_at, connection.allowance = trio.current_time(), math.inf
        elif not connection.duties:
            connection.allowance = min(connection.allowance, STRANGER_BYTES)
        return standing

    async def _handle(self, connection: Connection, stream: Buffered) -> None:
        offered: dict[bytes, Callable[[Connection, Buffered], Awaitable[None]]] = {}
        if not connection.is_initiator:
            offered = {KITH: self._answer_whole, slices.SLICED: self._answer_in_slices}
            if self._relay:
                offered |= {relay.HOP: self._relay.serve, relay.IDENTIFY: relay.tell_address}
        elif connection.relay:
            offered[punch.PUNCH] = self._follow_punch
        elif any(address.key == connection.key for address in self.reserved):
            offered[relay.STOP] = self._accept_circuit
        with trio.fail_after(_STEP_SECONDS):
            protocol = await agree(stream, offered)
        connection.used_at = trio.current_time()
        await offered[protocol](connection, stream)

    async def _answer_whole(self, connection: Connection, stream: Buffered) -> None:
        while (request := await self._next_request(connection, stream)) is not None:
            await stream.write(framed(await self._reply_to(connection, request)))

    async def _answer_in_slices(self, connection: Connection, stream: Buffered) -> None:
        while (frame := await self._next_request(connection, stream)) is not None:
            asking = slices.read_asking(frame)
            if asking.offset:
                part = self._held.later_slice(connection.key, asking)
            else:
                part = self._held.first_slice(connection.key, asking, await self._reply_to(connection, asking.request))
            await stream.write(framed(part))

    async def _next_request(self, connection: Connection, stream: Buffered) -> bytes | None:
        """The caller's standing is weighed for each request, so a revocation holds on open connections too."""
        if await stream.at_end():
            return None
        size = await read_size(stream, MOST_FRAME_BYTES)
        standing, connection.used_at = self._weigh(connection), trio.current_time()
        if standing != "friend" and size > MOST_STRANGER_FRAME_BYTES:
            raise LinkError("it sent more than a stranger may")
        with trio.fail_after(3 * _STEP_SECONDS):
            return await read_exactly(stream, size)

    async def _reply_to(self, connection: Connection, request: bytes) -> bytes:
        assert self._host
        try:
            reply = await trio.to_thread.run_sync(self._host.answer, connection.key, request, limiter=self._workers)
        except Exception:  # the caller must not be left to blame the network
            log.exception("A request of %s failed, through a fault in kith", short_id(connection.key))
            return write_message(Failure("unavailable"))
        if connection.allowance == math.inf or self._weigh(connection) == "friend":  # it may have just joined
            self.connector.lookout.called(connection.key)
            if connection.relay and not connection.punched and connection.key not in self._punching:
                connection.punched = True
                self._punching.add(connection.key)
                self._nursery.start_soon(self._lead_punch, connection)
        return reply

    async def _accept_circuit(self, carrier: Connection, stream: Buffered) -> None:
        await relay.accept_circuit(stream)
        await self._accept(stream, carrier)

    async def _lead_punch(self, circuit: Connection) -> None:
        with contained(f"the hole punch to {short_id(circuit.key)}"):  # if it fails, the circuit stays in use
            try:
                with trio.fail_after(2 * _STEP_SECONDS):
                    direct = await punch.dial(circuit, await punch.lead(circuit))
            finally:
                self._punching.discard(circuit.key)
            await self._accept(direct)

    async def _follow_punch(self, circuit: Connection, stream: Buffered) -> None:
        if not circuit.punched:
            circuit.punched = True
            # Apart from the circuit, which may be retired before the punch is through.
            self._nursery.start_soon(self._go_direct, circuit, await punch.follow(circuit, stream))

    async def _go_direct(self, circuit: Connection, target: Address) -> None:
        with contained(f"the hole punch to {short_id(circuit.key)}"), trio.fail_after(2 * _STEP_SECONDS):
            self.connector.keep(await self.connector.secure(await punch.dial(circuit, target), circuit.key))
            log.debug("%s: now direct, at %s", short_id(circuit.key), target)

    async def _keep_reservation(self, address: Address) -> None:
        while True:
            with trio.CancelScope() as self._reserving[address]:
                await self._renew_reservation(address)

    async def _renew_reservation(self, address: Address) -> None:
        pause = 0.5
        while True:
            with contained(f"the reservation at {address}"):
                await self._hold_reservation(address)
            pause = min(pause * 1.5, 30) if self.reserved[address] else 0.5
            await trio.sleep(pause)

    async def _hold_reservation(self, address: Address) -> None:
        """Returns when it is time to renew it, or the relay has gone."""
        assert address.key
        carrier = None
        try:
            with trio.fail_after(_STEP_SECONDS):
                carrier = await self.connector.connect(
                    address.key, [Address(address.host, address.port)], "reservation"
                )
                limit = await relay.reserve(carrier)
        except NETWORK_FAULTS as error:
            self.reserved[address] = describe(error)
            if carrier:
                carrier.retire()
            raise
        if self.reserved[address]:
            log.debug("The relay at %s is in use; it allows each circuit %s", address, limit)
        self.reserved[address] = ""
        with trio.move_on_after(_RENEW_SECONDS):
            while not carrier.closed:
                await trio.sleep(1)

    async def _sweep(self) -> None:
        """Hang up on those who have been blocked, on strangers who linger, and on friends who have long been idle."""
        while True:
            await trio.sleep(5)
            self._held.expire()
            now = trio.current_time()
            for connection in [each for each in self._accepted if each.key]:
                with contained("the sweep"):
                    standing = self._weigh(connection)
                    stale = now - connection.trusted_at > STRANGER_SECONDS or now - connection.used_at > IDLE_SECONDS
                    if standing == "blocked" or (stale and not connection.duties):
                        connection.scope.cancel()


def _make_room(connections: list[Connection], kept: int) -> None:
    """Hang up on all but the newest."""
    still_open = [each for each in connections if not each.scope.cancel_called]
    for oldest in still_open[:-kept]:
        oldest.scope.cancel()
