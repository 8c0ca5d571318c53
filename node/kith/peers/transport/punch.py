"""Hole punching (DCUtR): two nodes that share a circuit dial each other at the same moment, through both NATs."""

import contextlib
from typing import Any

import trio
from libp2p.relay.circuit_v2.pb.dcutr_pb2 import HolePunch
from multiaddr import Multiaddr

from kith.peers.addresses import Address, parse_address
from kith.peers.transport.connection import Connection, Socket, end_stream, open_socket
from kith.peers.transport.framing import Buffered
from kith.peers.transport.relay import receive, seen_address, send

PUNCH = b"/libp2p/dcutr"
_PUNCH_SECONDS = 6


async def lead(circuit: Connection) -> Socket:
    """The side that was called begins."""
    hello = await _hello(circuit)
    stream = await circuit.open_stream(PUNCH)
    began = trio.current_time()
    await send(stream, hello)
    theirs = await receive(stream, HolePunch)
    round_trip = trio.current_time() - began
    await send(stream, HolePunch(type=HolePunch.SYNC))
    await trio.sleep(round_trip / 2)
    await end_stream(stream.pipe)
    return await _dial(circuit, theirs)


async def follow(circuit: Connection, stream: Buffered) -> Socket:
    theirs = await receive(stream, HolePunch)
    await send(stream, await _hello(circuit))
    await receive(stream, HolePunch)
    return await _dial(circuit, theirs)


async def _hello(circuit: Connection) -> Any:
    assert circuit.relay
    return HolePunch(type=HolePunch.CONNECT, ObsAddrs=[Multiaddr(str(await seen_address(circuit.relay))).to_bytes()])


async def _dial(circuit: Connection, theirs: Any) -> Socket:
    """From the port that reached the relay, which the NAT has already given a public face."""
    assert circuit.relay and circuit.relay.socket
    target: Address | None = parse_address(str(Multiaddr(theirs.ObsAddrs[0])))
    with trio.fail_after(_PUNCH_SECONDS):
        while target:
            with contextlib.suppress(OSError):
                return await open_socket(target, shared_port=circuit.relay.socket.local)
            await trio.sleep(0.2)
    raise ConnectionError("it gave no address")
