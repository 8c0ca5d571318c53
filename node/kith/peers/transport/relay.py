"""Circuit relay v2, for friends only. A relay carries bytes that are encrypted from end to end."""

import contextlib
import math
import time
from collections.abc import Callable
from typing import Any

import trio
from google.protobuf.message import DecodeError
from libp2p.identity.identify.pb.identify_pb2 import Identify
from libp2p.relay.circuit_v2.pb.circuit_pb2 import HopMessage, PeerId, Status, StopMessage
from msgspec import Struct
from multiaddr import Multiaddr

from kith.peers.addresses import Address, parse_address
from kith.peers.transport.connection import STRANGER_BYTES, Connection, Limit, end_stream, peer_id
from kith.peers.transport.faults import NETWORK_FAULTS, LinkError
from kith.peers.transport.framing import Buffered, framed, read_frame

HOP = b"/libp2p/circuit/relay/0.2.0/hop"
STOP = b"/libp2p/circuit/relay/0.2.0/stop"
IDENTIFY = b"/ipfs/id/1.0.0"

RESERVATION_SECONDS = 3600
MOST_CIRCUITS = 24  # to or from one friend
MOST_CIRCUITS_FROM_STRANGER = 4
MOST_CIRCUIT_BYTES = 1 << 30  # each way
STEP_SECONDS = 10

_REFUSALS = {
    Status.PERMISSION_DENIED: "the relay said permission denied",
    Status.RESERVATION_REFUSED: "the relay has no room for another node",
    Status.RESOURCE_LIMIT_EXCEEDED: "the relay has reached its limit on circuits",
    Status.NO_RESERVATION: "it is not connected to its relay",
    Status.CONNECTION_FAILED: "its relay could not reach it",
}


async def send(stream: Buffered, message: Any) -> None:
    await stream.write(framed(message.SerializeToString()))


async def receive(stream: Buffered, kind: Any) -> Any:
    try:
        with trio.fail_after(STEP_SECONDS):
            return kind.FromString(await read_frame(stream, 4096))
    except DecodeError:
        raise LinkError("it sent a malformed message") from None


def read_multiaddr(data: bytes) -> Address:
    try:
        address = parse_address(str(Multiaddr(data)))
    except (ValueError, LookupError):
        address = None
    if not address:
        raise LinkError("it gave no address that kith can use")
    return address


class Circuit(Struct, frozen=True):
    stream: Buffered
    carrier: Connection  # to the relay
    limit: Limit


async def _ask(relay: Connection, message: Any) -> Circuit:
    stream = await relay.open_stream(HOP)
    try:
        await send(stream, message)
        reply = await receive(stream, HopMessage)
        if reply.status != Status.OK:
            raise LinkError(_REFUSALS.get(reply.status, "the relay refused"))
    except BaseException:
        with trio.move_on_after(1, shield=True):
            await end_stream(stream)
        raise
    return Circuit(stream, relay, Limit(reply.limit.duration, reply.limit.data))


async def reserve(relay: Connection) -> Limit:
    """Ask a relay to pass calls on to this node. Returns what it allows each of them."""
    reserved = await _ask(relay, HopMessage(type=HopMessage.RESERVE))
    await end_stream(reserved.stream)
    return reserved.limit


async def open_circuit(relay: Connection, key: bytes) -> Circuit:
    with trio.fail_after(STEP_SECONDS - 1):
        return await _ask(relay, HopMessage(type=HopMessage.CONNECT, peer=PeerId(id=peer_id(key).to_bytes())))


async def accept_circuit(stream: Buffered) -> None:
    """Whom the relay says is calling does not matter: Noise will prove it."""
    await receive(stream, StopMessage)
    await send(stream, StopMessage(type=StopMessage.STATUS, status=Status.OK))


async def tell_address(connection: Connection, stream: Buffered) -> None:
    """Of libp2p's identify, only the address that the caller is seen from."""
    if connection.socket:
        await send(stream, Identify(observed_addr=Multiaddr(str(connection.socket.remote)).to_bytes()))


async def seen_address(relay: Connection) -> Address:
    """This node's public address, as the relay sees it."""
    stream = await relay.open_stream(IDENTIFY)
    seen = (await receive(stream, Identify)).observed_addr
    await end_stream(stream)
    return read_multiaddr(seen)


class Relay:
    """Reservations are keyed by the key that Noise proved, never by one that a message names."""

    def __init__(self, is_friend: Callable[[bytes], bool]) -> None:
        self._is_friend = is_friend
        self._reserved: dict[bytes, Connection] = {}

    async def serve(self, caller: Connection, stream: Buffered) -> None:
        message = await receive(stream, HopMessage)
        self._reserved = {id: held for id, held in self._reserved.items() if not held.closed}
        if caller.relay:
            await _answer(stream, Status.PERMISSION_DENIED)
        elif message.type == HopMessage.RESERVE:
            await self._reserve(caller, stream)
        elif not (target := self._reserved.get(message.peer.id)) or not self._is_friend(target.key):
            await _answer(stream, Status.NO_RESERVATION)
        elif target.duties > MOST_CIRCUITS or caller.duties > self._most_circuits_from(caller):
            await _answer(stream, Status.RESOURCE_LIMIT_EXCEEDED)
        else:
            await _connect(caller, stream, target)

    def _most_circuits_from(self, caller: Connection) -> int:
        return MOST_CIRCUITS if self._is_friend(caller.key) else MOST_CIRCUITS_FROM_STRANGER

    async def _reserve(self, caller: Connection, stream: Buffered) -> None:
        if not self._is_friend(caller.key):
            await _answer(stream, Status.PERMISSION_DENIED)
            return
        id = peer_id(caller.key).to_bytes()
        if (before := self._reserved.get(id)) is not caller:
            if before:
                before.scope.cancel()
            self._reserved[id] = caller
            caller.duties += 1
        await _answer(stream, Status.OK, reservation={"expire": int(time.time()) + RESERVATION_SECONDS})


async def _answer(stream: Buffered, status: Any, **more: Any) -> None:
    message = HopMessage(type=HopMessage.STATUS, status=status, **more)
    message.limit.data = MOST_CIRCUIT_BYTES
    await send(stream, message)


async def _connect(caller: Connection, near: Buffered, target: Connection) -> None:
    """Join the caller's stream to a new one to the target, until either hangs up."""
    caller.duties, target.duties = caller.duties + 1, target.duties + 1
    far = None
    try:
        with trio.fail_after(STEP_SECONDS):
            far = await target.open_stream(STOP)
            await send(far, StopMessage(type=StopMessage.CONNECT, peer=PeerId(id=peer_id(caller.key).to_bytes())))
            accepted = (await receive(far, StopMessage)).status == Status.OK
        await _answer(near, Status.OK if accepted else Status.CONNECTION_FAILED)
        if accepted:
            caller.allowance = math.inf  # the friend at the far end decides how much a stranger may say
            async with trio.open_nursery() as nursery:
                nursery.start_soon(_carry, near, far, nursery.cancel_scope)
                nursery.start_soon(_carry, far, near, nursery.cancel_scope)
    finally:
        caller.duties, target.duties = caller.duties - 1, target.duties - 1
        if not caller.duties and caller.trusted_at < trio.current_time() - STEP_SECONDS:
            caller.allowance = STRANGER_BYTES
        if far:
            with trio.move_on_after(1, shield=True):
                await end_stream(far)


async def _carry(source: Buffered, sink: Buffered, circuit: trio.CancelScope) -> None:
    left = MOST_CIRCUIT_BYTES
    with contextlib.suppress(*NETWORK_FAULTS):
        while left and (data := await source.read(min(left, 1 << 18))):
            left -= len(data)
            await sink.write(data)
    circuit.cancel()
