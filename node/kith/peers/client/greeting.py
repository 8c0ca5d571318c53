"""Swaps contacts and capabilities with friends, which also shows who can be reached."""

import contextlib
from collections.abc import Iterable

from kith.access import admission
from kith.access.book.people import Peer
from kith.access.book.sightings import Sighting
from kith.peers.calls import Call, PeerError
from kith.peers.network import Network
from kith.support.times import now_ms
from kith_protocol.errors import InvalidError
from kith_protocol.messages import Hello


def friends_with_addresses(network: Network) -> list[Peer]:
    known = [peer for peer in network.book.people.everyone().values() if peer.addresses]
    return [peer for peer in known if admission.standing(network.book, network.identity, peer.key) == "friend"]


def greet(network: Network, friends: Iterable[Peer], seconds: float) -> set[bytes]:
    """All at once, so that a changed address needs no new ticket. Returns the keys of those who answered."""
    calls = [(peer, start_greeting(network, peer, seconds)) for peer in friends]
    return {peer.key for peer, call in calls if finish_greeting(network, peer, call)}


def start_greeting(network: Network, peer: Peer, seconds: float) -> Call[Hello]:
    return network.dialler.call(peer, Hello(network.contact()), Hello, seconds)


def finish_greeting(network: Network, peer: Peer, call: Call[Hello]) -> bool:
    """Says whether the peer answered."""
    try:
        hello = call.reply()
    except PeerError:
        network.dialler.presence.note(peer.key, Sighting(waited_at=now_ms()))
        return False
    with contextlib.suppress(InvalidError):
        take_greeting(network, peer.key, hello)
    return True


def take_greeting(network: Network, key: bytes, hello: Hello) -> None:
    network.book.people.learn_contact(hello.contact)
    capabilities = " ".join(name for name in hello.capabilities if name.isascii() and name.isidentifier())
    if capabilities != network.book.sightings.of(key).capabilities:
        network.dialler.presence.note(key, Sighting(capabilities=capabilities))
