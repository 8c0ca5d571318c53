import os
import random
import socket
import traceback

import pytest
import trio
from libp2p import new_host
from libp2p.crypto.ed25519 import create_new_key_pair
from libp2p.security.insecure.transport import PLAINTEXT_PROTOCOL_ID, InsecureTransport
from multiaddr import Multiaddr

from kith.errors import ConflictError
from kith.peers.addresses import require_address
from kith.peers.server import rates
from kith.peers.server.answering import Answerer
from kith.peers.transport import switchboard
from kith.peers.transport.connection import noise_for, peer_id
from kith.peers.transport.framing import framed, propose, read_frame
from kith_protocol import messages
from tests.homes import states, wait_for


def send(home, to, payload, addresses=None):
    transport = home.node.parts.dialler.transport()
    return transport.request(to.node.parts.identity.key, addresses or to.hosting.addresses, payload, 20).result()


def still_answers(bob):
    return states(bob.node.search("tea", peers=True)) == {"alice/notes": "ok"}


def with_stock_host(alice, bob, security, work):
    """Calls as py-libp2p's own host does, with Bob's key."""
    keys = create_new_key_pair(bob.node.parts.identity.seed)

    async def call():
        host = new_host(keys, sec_opt=security(keys))
        async with host.run([]):
            await host.get_network().auto_connector.stop()
            host.get_network().retry_config.max_retries = 0
            connection = await host.get_network().dial_addr(
                Multiaddr(alice.hosting.addresses[0]), peer_id(alice.node.parts.identity.key)
            )
            return await work(await connection.new_stream())

    return trio.run(call)


async def read_memo(store, stream):
    await propose(stream, b"/kith")
    await stream.write(framed(messages.write_message(messages.Read(store, "/memo.md", 0))))
    return await read_frame(stream, 10_000)


def test_a_stock_libp2p_host_is_answered_over_noise_and_never_in_plaintext(alice, bob):
    def work(stream):
        return read_memo(bytes.fromhex(alice.node.manifest("notes").id), stream)

    assert b"Oolong" in with_stock_host(
        alice, bob, lambda keys: {"/noise": noise_for(bob.node.parts.identity.seed)}, work
    )
    with pytest.raises(ExceptionGroup) as refusal:
        with_stock_host(alice, bob, lambda keys: {PLAINTEXT_PROTOCOL_ID: InsecureTransport(keys)}, work)
    assert "failed to negotiate the secure protocol" in "".join(traceback.format_exception(refusal.value))


def test_malformed_bytes_frames_and_protocol_names_stop_nothing(alice, bob):
    draw, address = random.Random(0), require_address(alice.hosting.addresses[0])
    opening = framed(b"/multistream/1.0.0\n")
    for junk in (
        b"",
        b"\xff" * 99,
        opening + framed(b"\xff\xfe\n"),
        opening + framed(b"/noise\n") + draw.randbytes(500),
    ):
        with socket.create_connection((address.host, address.port)) as raw:
            raw.sendall(junk)
    for payload in (b"", b"\2", b"\2" + draw.randbytes(99), b"\2" + b"\x81" * 9999):
        assert messages.read_reply(send(bob, alice, payload), messages.Done) == messages.Failure("bad-request")
    with pytest.raises(ConnectionError):
        send(bob, alice, bytes(messages.MOST_FRAME_BYTES + 1))
    assert still_answers(bob)


def test_a_stranger_has_tighter_limits_and_cannot_lock_a_friend_out(homes, alice, bob, monkeypatch):
    monkeypatch.setattr(rates, "STRANGER_BURST", 3)
    monkeypatch.setattr(rates, "STRANGER_RATE", 0)
    monkeypatch.setattr(switchboard, "MOST_STRANGERS", 5)
    stranger, address = homes("stranger"), require_address(alice.hosting.addresses[0])
    with pytest.raises(ConnectionError):
        send(stranger, alice, bytes(messages.MOST_STRANGER_FRAME_BYTES + 1))
    assert messages.read_reply([send(stranger, alice, b"\1") for _ in range(5)][-1], messages.Done).code == "busy"
    idle = [socket.create_connection((address.host, address.port), 20) for _ in range(20)]
    while idle[0].recv(100):  # the oldest is hung up on
        pass
    bob.stop()
    assert still_answers(bob)
    for each in idle:
        each.close()


def test_addresses_are_raced_and_another_key_at_one_is_not_believed(homes, alice, bob):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        wrong = [f"/ip4/127.0.0.1/tcp/{silent.getsockname()[1]}", *homes("other").host().hosting.addresses, "nonsense"]
        assert send(homes("first"), alice, b"\1", [*wrong, *alice.hosting.addresses])
        with pytest.raises(ConnectionError):
            send(homes("second"), alice, b"\1", wrong[1:])


@pytest.mark.parametrize(("version", "older"), [(1, "that peer"), (3, "this node")])
def test_a_peer_on_another_version_is_told_which_side_must_upgrade(alice, bob, monkeypatch, version, older):
    monkeypatch.setattr(Answerer, "answer", lambda self, key, request: bytes([version]) + os.urandom(9))
    (report,) = bob.node.search("tea", peers=True).stores
    assert report.state == "invalid"
    assert f"version {version}" in report.detail
    assert f"{older} must upgrade" in report.detail


def test_a_port_in_use_is_an_error(homes, alice):
    with pytest.raises(ConflictError):
        homes("other").host(listen=tuple(alice.hosting.addresses))


def test_a_relay_serves_its_friends_only_and_one_caller_hanging_up_spares_the_other(homes, alice):
    relay = homes("relay").host(be_relay=True)
    through = {"relays": (relay.node.id().addresses[0],), "announce": ("/ip4/127.0.0.1/tcp/0",)}
    alice.stop()
    alice.host(**through)
    wait_for(lambda: "permission denied" in str(alice.hosting.relays()))
    relay.node.put("/a.md", "x")
    relay.introduce("default", alice)
    wait_for(lambda: list(alice.hosting.relays().values()) == [""])
    first, second = homes("first"), homes("second")
    for home in (first, second):
        alice.introduce("notes", home, mirror=True)
    first.stop()
    alice.node.put("/big.md", "tea " * 400_000, store="notes")
    assert second.node.mirror("alice/notes").added == 3
    assert still_answers(first)
