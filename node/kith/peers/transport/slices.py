"""Carries a reply in slices over several circuits, for relays that cut each one short: public ones do at 128 KiB."""

import os
import struct
import time
from collections.abc import Awaitable, Callable

from msgspec import Struct

from kith.peers.transport.connection import Connection
from kith.peers.transport.faults import NETWORK_FAULTS, LinkError
from kith_protocol.messages import MOST_FRAME_BYTES

SLICED = b"/kith/sliced"

_ASKING = struct.Struct(">16sII")  # the request's id, the offset and the most bytes wanted; then, at 0, the request
_TOTAL = struct.Struct(">I")  # the length of the whole reply; then the slice
_ROOM_FOR_ANY_BYTES = 32 * MOST_FRAME_BYTES
_OVERHEAD_BYTES = 4096  # for the frames of yamux and Noise, and a hole punch
_LEAST_SLICE_BYTES = 8192
_MOST_HELD = 64
_HELD_SECONDS = 60


def are_needed(connection: Connection) -> bool:
    return connection.room() < _ROOM_FOR_ANY_BYTES


async def request(connect: Callable[[], Awaitable[Connection]], payload: bytes) -> bytes:
    """`connect` gives the connection that is kept, or a new one once that is retired."""
    id, reply, total = os.urandom(16), bytearray(), None
    while total is None or len(reply) < total:
        sent = b"" if reply else payload
        connection = await _with_room(connect, max(len(sent), _LEAST_SLICE_BYTES) + _OVERHEAD_BYTES)
        wanted = int(min(connection.room() - _OVERHEAD_BYTES, MOST_FRAME_BYTES - _TOTAL.size))
        try:
            with connection.in_use():
                answer = await connection.exchange(SLICED, write_asking(Asking(id, len(reply), wanted, sent)))
        except BaseException as error:
            connection.retire()  # the slice may yet come, and use up the room
            if isinstance(error, NETWORK_FAULTS) and connection.relay:
                raise LinkError(f"the circuit broke, and its relay allows each only {connection.limit}") from error
            raise
        total, part = int.from_bytes(answer[: _TOTAL.size]), answer[_TOTAL.size :]
        if total > MOST_FRAME_BYTES or len(part) != min(wanted, total - len(reply)):
            raise LinkError("it sent a slice of the wrong size")
        reply += part
    return bytes(reply)


async def _with_room(connect: Callable[[], Awaitable[Connection]], size: int) -> Connection:
    connection = await connect()
    if connection.room() < size:
        connection.retire()
        connection = await connect()
    if connection.room() < size:
        raise LinkError(f"its relay allows each circuit only {connection.limit}, which is too little for this request")
    return connection


class Asking(Struct, frozen=True):
    id: bytes
    offset: int
    wanted: int
    request: bytes


def write_asking(asking: Asking) -> bytes:
    return _ASKING.pack(asking.id, asking.offset, asking.wanted) + asking.request


def read_asking(frame: bytes) -> Asking:
    if len(frame) < _ASKING.size:
        raise LinkError("it asked for a slice wrongly")
    id, offset, wanted = _ASKING.unpack_from(frame)
    return Asking(id, offset, wanted, frame[_ASKING.size :])


class _Held(Struct, frozen=True):
    reply: bytes
    since: float


class HeldReplies:
    """Replies of which only a part has been fetched. Each can be fetched only by the key that asked."""

    def __init__(self) -> None:
        self._held: dict[tuple[bytes, bytes], _Held] = {}

    def first_slice(self, key: bytes, asking: Asking, reply: bytes) -> bytes:
        if len(reply) > asking.wanted:
            self._held[key, asking.id] = _Held(reply, time.monotonic())
            self.expire()
        return _TOTAL.pack(len(reply)) + reply[: asking.wanted]

    def later_slice(self, key: bytes, asking: Asking) -> bytes:
        if not (held := self._held.get((key, asking.id))):
            raise LinkError("it asked for a slice of a reply that is no longer held")
        end = asking.offset + asking.wanted
        if end >= len(held.reply):
            del self._held[key, asking.id]
        return _TOTAL.pack(len(held.reply)) + held.reply[asking.offset : end]

    def expire(self) -> None:
        newest = list(self._held.items())[-_MOST_HELD:]
        self._held = {id: held for id, held in newest if time.monotonic() - held.since < _HELD_SECONDS}
