"""One authenticated connection: Noise, and nothing weaker, under yamux."""

import contextlib
import logging
import socket
from collections.abc import Awaitable, Callable
from typing import Any

import trio
from libp2p.crypto.ed25519 import create_new_key_pair
from libp2p.crypto.x25519 import create_new_key_pair as create_noise_key_pair
from libp2p.peer.id import ID
from libp2p.security.noise.transport import Transport as Noise
from libp2p.stream_muxer.yamux.yamux import Yamux

from kith.peers.addresses import Address
from kith.peers.transport.framing import Buffered, Pipe, agree, propose, read_exactly
from kith_protocol.keys import key_of, node_id

STRANGER_BYTES = 256 << 10  # all that a key without a grant may send on one connection
MOST_STREAMS = 96
_MOST_UNREAD_BYTES = 8 << 20  # py-libp2p's yamux does not hold a peer to its window
_WRITE_SECONDS = 20
_NOISE, _YAMUX = b"/noise", b"/yamux/1.0.0"

logging.getLogger("libp2p").setLevel(logging.CRITICAL + 1)  # it would log what peers send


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
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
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


class Connection:
    """To py-libp2p it is the raw connection, and so it sees, and can limit, every byte that comes in."""

    def __init__(self, pipe: Pipe, is_initiator: bool, relay: "Connection | None" = None) -> None:
        self.is_initiator = is_initiator
        self.socket = pipe if isinstance(pipe, Socket) else None
        self.relay = relay  # the connection that carries it, if it is a circuit
        self.key = b""
        self.allowance: float = STRANGER_BYTES
        self.trusted_at = self.used_at = trio.current_time()
        self.duties = 0  # reservations and circuits, which keep it open however quiet it is
        self.punched = False
        self.idle: list[Buffered] = []  # streams that wait for another request
        self.scope = trio.CancelScope()  # cancel it to end the connection
        self._pipe = pipe if isinstance(pipe, Buffered) else Buffered(pipe)
        self._muxer: Any = None

    async def secure(self, noise: Noise, key: bytes | None = None) -> None:
        """The dialler gives the key that it expects."""
        await (propose(self, _NOISE) if key else agree(self, [_NOISE]))
        secured = await (noise.secure_outbound(self, peer_id(key)) if key else noise.secure_inbound(self))  # type: ignore[arg-type]
        self.key = key_of(secured.get_remote_peer().to_base58())
        if key not in (None, self.key):
            raise ConnectionError("another node answers at its address")
        await (propose(secured, _YAMUX) if key else agree(secured, [_YAMUX]))
        self._muxer = _Muxer(secured, secured.get_remote_peer(), is_initiator=self.is_initiator)

    async def run(self, handle: Callable[["Connection", Buffered], Awaitable[None]]) -> None:
        """Until either side ends it. No error in a stream reaches beyond that stream."""

        async def read_frames() -> None:
            with contextlib.suppress(Exception):
                await self._muxer.start()
            self.scope.cancel()

        async def guarded(stream: Any) -> None:
            with contextlib.suppress(Exception):
                await handle(self, Buffered(stream))
            await end_stream(stream)

        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(read_frames)
                with contextlib.suppress(Exception):
                    while True:
                        nursery.start_soon(guarded, await self._muxer.accept_stream())
                nursery.cancel_scope.cancel()
        finally:
            self.scope.cancel()
            with trio.move_on_after(1, shield=True):
                await self._muxer._cleanup_on_error()  # wakes every reader, which `close` does not do at once

    @property
    def closed(self) -> bool:
        return bool(self.scope.cancel_called) or self.ended

    @property
    def ended(self) -> bool:
        return bool(self._muxer.event_shutting_down.is_set())

    async def open_stream(self, protocol: bytes | None) -> Buffered:
        stream = Buffered(await self._muxer.open_stream())
        if protocol:
            await propose(stream, protocol)
        return stream

    async def read(self, n: int) -> bytes:
        self.allowance -= n
        muxer = self._muxer
        if self.allowance < 0 or (
            muxer
            and (len(muxer.streams) > MOST_STREAMS or sum(map(len, muxer.stream_buffers.values())) > _MOST_UNREAD_BYTES)
        ):
            raise ConnectionError("it sent more than it may")
        try:
            return await read_exactly(self._pipe, n)
        except Exception as error:  # yamux would go on reading for ever after any but an OSError
            raise ConnectionError("it hung up") from error

    async def write(self, data: bytes) -> None:
        await self._pipe.write(data)

    async def close(self) -> None:
        with trio.move_on_after(1, shield=True), contextlib.suppress(Exception):
            await (self.socket.close() if self.socket else end_stream(self._pipe.pipe))

    def get_remote_address(self) -> None:
        return None


async def end_stream(stream: Any) -> None:
    """A reset frees a stream at once. What was written before it still arrives, since it follows a FIN."""
    with contextlib.suppress(Exception):
        await stream.close()
        await stream.reset()
