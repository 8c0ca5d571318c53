"""Frames, and multistream-select, on anything that can be read and written."""

from collections.abc import Collection
from typing import Protocol

from libp2p.stream_muxer.exceptions import MuxedStreamError

from kith.peers.transport.faults import LinkError

_MULTISTREAM = b"/multistream/1.0.0"
_MOST_NAME_BYTES = 200
_MOST_PROPOSALS = 6
_READ_AHEAD_BYTES = 1 << 18


class Pipe(Protocol):
    async def read(self, n: int) -> bytes: ...

    async def write(self, data: bytes) -> None: ...

    async def close(self) -> None: ...


async def read_exactly(pipe: Pipe, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (part := await pipe.read(size - len(data))):
            raise LinkError("it hung up")
        data += part
    return bytes(data)


def framed(data: bytes) -> bytes:
    """Its length first, as an unsigned varint."""
    size, prefix = len(data), bytearray()
    while size > 127:
        prefix.append(size & 127 | 128)
        size >>= 7
    return b"%b%c%b" % (bytes(prefix), size, data)


async def read_size(pipe: Pipe, most: int) -> int:
    """A frame's length, which is refused as soon as it is known to be too large."""
    size = 0
    for shift in (0, 7, 14, 21):
        (byte,) = await read_exactly(pipe, 1)
        size |= (byte & 127) << shift
        if byte < 128 and size <= most:
            return size
        if size > most:
            break
    raise LinkError("it sent a frame that is too large")


async def read_frame(pipe: Pipe, most: int) -> bytes:
    return await read_exactly(pipe, await read_size(pipe, most))


class Buffered:
    """Reads ahead, since each read of a socket or a yamux stream is costly."""

    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe
        self._held = bytearray()

    async def read(self, n: int) -> bytes:
        if not self._held:
            self._held += await self.pipe.read(_READ_AHEAD_BYTES)
        data = bytes(self._held[:n])
        del self._held[:n]
        return data

    async def at_end(self) -> bool:
        """Waits for a byte, and says whether the other side closed the stream instead."""
        try:
            if not self._held:
                self._held += await self.pipe.read(_READ_AHEAD_BYTES)
        except MuxedStreamError:
            return True
        return not self._held

    async def write(self, data: bytes) -> None:
        await self.pipe.write(data)

    async def close(self) -> None:
        await self.pipe.close()


def proposal(protocol: bytes) -> bytes:
    return framed(_MULTISTREAM + b"\n") + framed(protocol + b"\n")


async def confirm(pipe: Pipe, protocol: bytes) -> None:
    for expected in (_MULTISTREAM, protocol):
        if await read_frame(pipe, _MOST_NAME_BYTES) != expected + b"\n":
            raise LinkError(f"it does not offer {protocol.decode()}")


async def propose(pipe: Pipe, protocol: bytes) -> None:
    await pipe.write(proposal(protocol))
    await confirm(pipe, protocol)


async def agree(pipe: Pipe, offered: Collection[bytes]) -> bytes:
    """The listener's side: the first of the caller's proposals that is offered."""
    await pipe.write(framed(_MULTISTREAM + b"\n"))
    if await read_frame(pipe, _MOST_NAME_BYTES) == _MULTISTREAM + b"\n":
        for _ in range(_MOST_PROPOSALS):
            name = (await read_frame(pipe, _MOST_NAME_BYTES))[:-1]
            await pipe.write(framed(name + b"\n" if name in offered else b"na\n"))
            if name in offered:
                return name
    raise LinkError("it asked for no protocol that is offered")
