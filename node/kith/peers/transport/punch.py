"""Hole punching (DCUtR): two nodes that share a circuit dial each other at the same moment, through both NATs."""

import contextlib
from typing import Any

import trio
from libp2p.relay.circuit_v2.pb.dcutr_pb2 import HolePunch
from multiaddr import Multiaddr

from kith.peers.addresses import Address
from kith.peers.transport.connection import Connection, Socket, end_stream, open_socket
from kith.peers.transport.faults import LinkError
from kith.peers.transport.framing import Buffered
from kith.peers.transport.relay import read_multiaddr, receive, seen_address, send

PUNCH = b"/libp2p/dcutr"
_PUNCH_SECONDS = 6


async def lead(circuit: Connection) -> Address:
    """The side that was called begins. Like `follow`, it returns the other's address at the moment to dial it."""
    hello = await _hello(circuit)
    stream = await circuit.open_stream(PUNCH)
    began = trio.current_time()
    await send(stream, hello)
    theirs = await receive(stream, HolePunch)
    round_trip = trio.current_time() - began
    await send(stream, HolePunch(type=HolePunch.SYNC))
    await trio.sleep(round_trip / 2)
    await end_stream(stream)
    return _address_in(theirs)


async def follow(circuit: Connection, stream: Buffered) -> Address:
    theirs = await receive(stream, HolePunch)
    await send(stream, await _hello(circuit))
    await receive(stream, HolePunch)
    return _address_in(theirs)


async def _hello(circuit: Connection) -> Any:
    assert circuit.relay
    return HolePunch(type=HolePunch.CONNECT, ObsAddrs=[Multiaddr(str(await seen_address(circuit.relay))).to_bytes()])


def _address_in(hello: Any) -> Address:
    if not hello.ObsAddrs:
        raise LinkError("it gave no address")
    return read_multiaddr(hello.ObsAddrs[0])


async def dial(circuit: Connection, target: Address) -> Socket:
    """From the port that reached the relay, which the NAT has already mapped to a public one."""
    assert circuit.relay
    assert circuit.relay.socket
    with trio.fail_after(_PUNCH_SECONDS):
        while True:
            with contextlib.suppress(OSError):
                return await open_socket(target, shared_port=circuit.relay.socket.local)
            await trio.sleep(0.2)
