"""The transport alone, between hosts that answer as each test says."""

import logging
import random
import socket
import threading

import pytest

from kith.errors import UnavailableError
from kith.peers.addresses import Address, require_address
from kith.peers.server.ports import open_port, reserve
from kith.peers.transport import relay
from kith.peers.transport.bridge import Transport
from kith_protocol import messages
from kith_protocol.keys import Identity, node_id
from tests.homes import wait_for

LONG_REPLY = random.Random(0).randbytes(700_000)


class End:
    """Echoes, but for `long`, `fail`, and requests that begin with `wait`, which are held until `go` is set."""

    def __init__(self, seed):
        self.key, self.transport = Identity(seed).key, Transport(seed)
        self.heard, self.go = [], threading.Event()

    def listen(self, host="127.0.0.1", relays=(), be_relay=False):
        listener = open_port(reserve(Address(host, 0)))
        self.address = str(Address(*listener.getsockname()[:2]))
        self.transport.serve(self, [listener], relays, be_relay)
        return self

    def standing(self, key):
        return "friend"

    def answer(self, key, request):
        self.heard.append(request)
        if request.startswith(b"wait"):
            self.go.wait(60)
        if request == b"fail":
            raise TypeError("a fault in the host")
        return LONG_REPLY if request == b"long" else request

    def ask(self, other, request, seconds=30, **more):
        return self.transport.request(other.key, [other.address], request, seconds, **more)


@pytest.fixture
def ends():
    made = []

    def make():
        made.append(End(bytes([len(made) + 1]) * 32))
        return made[-1]

    yield make
    for end in made:
        end.go.set()
        end.transport.close()


def test_one_requests_timeout_spares_the_others_to_that_peer(ends):
    caller, peer = ends(), ends().listen()
    patient = caller.ask(peer, b"wait for a sync")
    wait_for(lambda: peer.heard)
    with pytest.raises(TimeoutError):
        caller.ask(peer, b"wait for a search", seconds=0.2).result()
    assert caller.ask(peer, b"next").result() == b"next"
    peer.go.set()
    assert patient.result() == b"wait for a sync"
    assert peer.heard.count(b"wait for a sync") == 1


def test_a_late_reply_is_never_taken_for_that_of_the_next_request(ends):
    caller, peer = ends(), ends().listen()
    caller.ask(peer, b"first").result()
    with pytest.raises(TimeoutError):
        caller.ask(peer, b"wait", seconds=0.2).result()
    peer.go.set()
    assert [caller.ask(peer, b"%d" % number).result() for number in range(3)] == [b"0", b"1", b"2"]


def test_patience_ends_for_a_silent_peer_and_not_for_a_slow_one(ends):
    caller, peer, asleep = ends(), ends().listen(), ends()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        asleep.address = str(Address(*silent.getsockname()))
        with pytest.raises(TimeoutError):
            caller.ask(asleep, b"x", seconds=3600, patience=0.31).result()
    assert caller.transport.sightings()[asleep.key].asleep
    caller.ask(peer, b"first").result()
    slow = caller.ask(peer, b"wait", patience=1)
    threading.Timer(1.3, peer.go.set).start()
    assert slow.result() == b"wait"
    assert caller.transport.sightings()[peer.key].reachable


def test_a_fault_in_kith_is_logged_as_such_and_is_not_called_a_hang_up(ends, caplog):
    caller, peer = ends(), ends().listen()
    reply = caller.ask(peer, b"fail").result()
    assert messages.read_reply(reply, messages.Done) == messages.Failure("unavailable")
    assert "through a fault in kith" in caplog.text


def test_a_failed_dial_says_why(ends, caplog):
    caplog.set_level(logging.DEBUG, "kith")
    caller, peer, other = ends(), ends(), ends().listen()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        peer.address = str(Address(*closed.getsockname()))
        with pytest.raises(ConnectionError, match="connection refused"):
            caller.ask(peer, b"x").result()
    assert f"{peer.address} failed: nothing answers at its address (connection refused)" in caplog.text
    peer.address = other.address
    with pytest.raises(ConnectionError, match="another node answers"):
        caller.ask(peer, b"x").result()


def test_peers_talk_over_ipv6(ends):
    try:
        peer = ends().listen("::1")
    except UnavailableError:
        pytest.skip("this machine has no IPv6 loopback")
    assert peer.address.startswith("/ip6/::1/")
    assert ends().ask(peer, b"x").result() == b"x"


@pytest.fixture
def behind_small_relay(ends, monkeypatch):
    """The relay cuts each circuit at 128 KiB, as a public one does, and says so. No hole can be punched."""
    monkeypatch.setattr(relay, "MOST_CIRCUIT_BYTES", 128 << 10)
    monkeypatch.setattr(relay, "tell_address", lambda connection, stream: stream.close())
    middle = ends().listen(be_relay=True)
    through = f"{middle.address}/p2p/{node_id(middle.key)}"
    peer = ends().listen(relays=[require_address(through)])
    wait_for(lambda: list(peer.transport.relays().values()) == [""])
    peer.address = f"{through}/p2p-circuit"
    return peer


def test_replies_larger_than_a_relay_allows_arrive_whole(ends, behind_small_relay):
    caller, peer = ends(), behind_small_relay
    calls = [caller.ask(peer, request) for request in (b"long", b"short", b"long", bytes(100_000))]
    assert [call.result() for call in calls] == [LONG_REPLY, b"short", LONG_REPLY, bytes(100_000)]
    assert peer.heard.count(b"long") == 2
    assert caller.transport.sightings()[peer.key].route == "relayed"


def test_a_request_that_cannot_fit_a_relay_names_its_limit(ends, behind_small_relay):
    with pytest.raises(ConnectionError, match="relay allows each circuit only 128 KiB"):
        ends().ask(behind_small_relay, bytes(200_000)).result()
