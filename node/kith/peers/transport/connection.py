"""One authenticated connection: Noise, and nothing weaker, under yamux."""

import contextlib
import logging
import math
import socket
import struct
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import trio
from cryptography.exceptions import InvalidTag
from libp2p.crypto.ed25519 import create_new_key_pair
from libp2p.crypto.x25519 import create_new_key_pair as create_noise_key_pair
from libp2p.exceptions import BaseLibp2pError
from libp2p.peer.id import ID
from libp2p.security.noise.exceptions import PeerIDMismatchesPubkey
from libp2p.security.noise.transport import Transport as Noise
from libp2p.stream_muxer.exceptions import MuxedConnUnavailable
from libp2p.stream_muxer.yamux.yamux import FLAG_SYN, TYPE_PING, YAMUX_HEADER_FORMAT, Yamux
from msgspec import Struct
from noise.exceptions import NoiseInvalidMessage, NoiseValueError

from kith.home.system.sockets import SHARE_PORT
from kith.peers.addresses import Address
from kith.peers.transport.faults import NETWORK_FAULTS, LinkError, contained, short_id
from kith.peers.transport.framing import (
    Buffered,
    Pipe,
    agree,
    confirm,
    framed,
    proposal,
    propose,
    read_exactly,
    read_frame,
)
from kith_protocol.keys import key_of, node_id
from kith_protocol.messages import MOST_FRAME_BYTES

STRANGER_BYTES = 256 << 10  # all that a key without a grant may send on one connection
MOST_STREAMS = 96
_MOST_UNREAD_BYTES = 8 << 20  # py-libp2p's yamux does not hold a peer to its window
_MOST_IDLE_STREAMS = 16
_WRITE_SECONDS = 20
_HANDSHAKE_FAULTS = (BaseLibp2pError, InvalidTag, NoiseInvalidMessage, NoiseValueError, ValueError)
_NOISE, _YAMUX = b"/noise", b"/yamux/1.0.0"

logging.getLogger("libp2p").setLevel(logging.CRITICAL + 1)  # it would log what peers send


class Limit(Struct, frozen=True):
    """What a relay says that it allows one circuit. As in libp2p, 0 means no limit."""

    seconds: int = 0
    size: int = 0  # in bytes, each way

    def __str__(self) -> str:
        stated = [f"{self.size >> 10:,} KiB"] if self.size else []
        if self.seconds:
            stated.append(f"{self.seconds} s")
        return " and ".join(stated) or "any amount"


NO_LIMIT = Limit()


def noise_for(seed: bytes) -> Noise:
    return Noise(create_new_key_pair(seed), create_noise_key_pair().private_key)


def peer_id(key: bytes) -> ID:
    return ID.from_base58(node_id(key))


class Socket:
    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream
        self.local = Address(*stream.socket.getsockname()[:2])
        self.remote = Address(*stream.socket.getpeername()[:2])
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)

    async def read(self, n: int) -> bytes:
        return bytes(await self._stream.receive_some(n))

    async def write(self, data: bytes) -> None:
        await self._stream.send_all(data)

    async def close(self) -> None:
        await self._stream.aclose()


async def open_socket(address: Address, *, shared_port: Address | None = None) -> Socket:
    """With `shared_port`, from that local port, which other sockets may use too: hole punching needs it."""
    if shared_port is None:
        return Socket(await trio.open_tcp_stream(address.host, address.port))
    options = await trio.socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    family, *_, target = min(options, key=lambda option: option[0] != socket.AF_INET)
    raw = trio.socket.socket(family)
    try:
        raw.setsockopt(socket.SOL_SOCKET, SHARE_PORT, 1)
        await raw.bind((shared_port.host or None, shared_port.port))
        await raw.connect(target)
        return Socket(trio.SocketStream(raw))
    except BaseException:
        raw.close()
        raise


class _Muxer(Yamux):  # type: ignore[misc,unused-ignore]
    async def _write_frame(self, data: bytes) -> None:
        """A write that is cancelled halfway would put Noise out of step, and end every stream."""
        with trio.fail_after(_WRITE_SECONDS, shield=True):
            async with self._write_lock:
                await self.secured_conn.write(data)

    async def ping(self) -> None:
        await self._write_frame(struct.pack(YAMUX_HEADER_FORMAT, 0, TYPE_PING, FLAG_SYN, 0, 0))

    async def wake_readers(self) -> None:
        """`close` does not do that at once."""
        await self._cleanup_on_error()


class Connection:
    """To py-libp2p it is the raw connection, and so it sees, and can limit, every byte that comes in."""

    def __init__(
        self, pipe: Pipe, is_initiator: bool, relay: "Connection | None" = None, limit: Limit = NO_LIMIT
    ) -> None:
        self.is_initiator = is_initiator
        self.socket = pipe if isinstance(pipe, Socket) else None
        self.relay, self.limit = relay, limit  # the connection that carries it, if it is a circuit
        self.route = "relayed" if relay else "direct"
        self.key = b""
        self.allowance: float = STRANGER_BYTES  # how many more bytes it may send
        self.trusted_at = self.used_at = trio.current_time()
        self.first_heard_at = self.heard_at = 0.0  # by `time.monotonic`
        self.on_heard: Callable[[], None] = lambda: None
        self.duties = 0  # reservations and circuits, which keep it open however quiet it is
        self.punched = False
        self.retired = False
        self.scope = trio.CancelScope()  # cancel it to end the connection
        self._pipe = pipe if isinstance(pipe, Buffered) else Buffered(pipe)
        self._muxer: Any = None
        self._opened_at = time.monotonic()
        self._sent = self._received = self._users = 0
        self._idle: dict[bytes, list[Buffered]] = {}  # by protocol, the streams that wait for another request
        self._abandoned: list[Buffered] = []

    async def secure(self, noise: Noise, key: bytes | None = None) -> None:
        """The dialler gives the key that it expects."""
        await (propose(self, _NOISE) if key else agree(self, [_NOISE]))
        try:
            secured = await (noise.secure_outbound(self, peer_id(key)) if key else noise.secure_inbound(self))  # type: ignore[arg-type]
            self.key = key_of(secured.get_remote_peer().to_base58())
            if key not in (None, self.key):
                raise PeerIDMismatchesPubkey
            await (propose(secured, _YAMUX) if key else agree(secured, [_YAMUX]))
        except PeerIDMismatchesPubkey:
            raise LinkError("another node answers at its address") from None
        except _HANDSHAKE_FAULTS as error:
            raise LinkError("the encrypted handshake with it failed") from error
        self._muxer = _Muxer(secured, secured.get_remote_peer(), is_initiator=self.is_initiator)

    async def run(self, handle: Callable[["Connection", Buffered], Awaitable[None]]) -> None:
        """Until either side ends it. No error in a stream reaches beyond that stream."""

        async def read_frames() -> None:
            await self._muxer.start()
            self.scope.cancel()

        async def serve(stream: Buffered) -> None:
            with contained(f"a stream of {short_id(self.key)}"):
                await handle(self, stream)
            await end_stream(stream)

        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(read_frames)
                with contextlib.suppress(MuxedConnUnavailable):
                    while True:
                        nursery.start_soon(serve, Buffered(await self._muxer.accept_stream()))
                nursery.cancel_scope.cancel()
        finally:
            self.scope.cancel()
            with trio.move_on_after(1, shield=True):
                await self._muxer.wake_readers()

    @property
    def closed(self) -> bool:
        return bool(self.scope.cancel_called) or self.ended

    @property
    def ended(self) -> bool:
        """Unlike `closed`, any thread may ask this."""
        return bool(self._muxer.event_shutting_down.is_set())

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if self.retired:
                self.retire()

    def retire(self) -> None:
        """It takes no new requests, and ends once those that it carries have."""
        self.retired = True
        if not self._users:
            self.scope.cancel()

    def room(self) -> float:
        """How many more bytes its relay will carry. A circuit whose time is nearly up has no room."""
        if self.limit.seconds and time.monotonic() - self._opened_at > 0.75 * self.limit.seconds:
            return 0
        return self.limit.size - max(self._sent, self._received) if self.limit.size else math.inf

    def heard_since(self, moment: float) -> Callable[[], bool]:
        return lambda: self.heard_at >= moment

    async def ping(self) -> None:
        """Ask for a sign of life, which a peer gives at once, however long its answers take. Waits for none."""
        await self._muxer.ping()

    async def exchange(self, protocol: bytes, request: bytes) -> bytes:
        """Streams are kept, and a new one carries its request right behind its proposal: either way, one round trip."""
        while self._abandoned:
            await end_stream(self._abandoned.pop())
        idle = self._idle.setdefault(protocol, [])
        is_new = not idle
        stream = await self.open_stream(None) if is_new else idle.pop()
        try:
            await stream.write(proposal(protocol) + framed(request) if is_new else framed(request))
            if is_new:
                await confirm(stream, protocol)
            reply = await read_frame(stream, MOST_FRAME_BYTES)
        except BaseException:
            self._abandoned.append(stream)  # ending it means a write, for which a late request has no time
            raise
        (idle if len(idle) < _MOST_IDLE_STREAMS else self._abandoned).append(stream)
        return reply

    async def open_stream(self, protocol: bytes | None) -> Buffered:
        stream = Buffered(await self._muxer.open_stream())
        if protocol:
            await propose(stream, protocol)
        return stream

    async def read(self, n: int) -> bytes:
        self.allowance -= n
        if self.allowance < 0 or self._is_flooded():
            raise LinkError("it sent more than it may")
        try:
            data = await read_exactly(self._pipe, n)
        except NETWORK_FAULTS as error:  # yamux would go on reading for ever after any but an OSError
            raise LinkError("it hung up") from error
        self._received += n
        self.heard_at = time.monotonic()
        self.first_heard_at = self.first_heard_at or self.heard_at
        self.on_heard()
        return data

    async def write(self, data: bytes) -> None:
        self._sent += len(data)
        await self._pipe.write(data)

    async def close(self) -> None:
        with trio.move_on_after(1, shield=True), contextlib.suppress(*NETWORK_FAULTS):
            await (self.socket.close() if self.socket else end_stream(self._pipe))

    def get_remote_address(self) -> None:
        return None

    def _is_flooded(self) -> bool:
        if not self._muxer:
            return False
        unread = sum(map(len, self._muxer.stream_buffers.values()))
        return len(self._muxer.streams) > MOST_STREAMS or unread > _MOST_UNREAD_BYTES


async def end_stream(stream: Buffered) -> None:
    """A reset frees a stream at once. What was written before it still arrives, since it follows a FIN."""
    muxed: Any = stream.pipe
    with contextlib.suppress(*NETWORK_FAULTS):
        await muxed.close()
        await muxed.reset()
