"""A friend who sleeps is waited for only briefly, and is found again on waking."""

import pytest

from kith import Node
from kith.access.book.sightings import Sighting
from kith.peers.transport.bridge import Transport
from kith.support.times import now_ms
from tests.homes import states, wait_for
from tests.systems import freeze, thaw


@pytest.fixture
def waits(monkeypatch):
    """The patience given to each request."""
    given, request = [], Transport.request

    def recorded(self, key, addresses, payload, seconds, patience=None):
        given.append(patience)
        return request(self, key, addresses, payload, seconds, patience)

    monkeypatch.setattr(Transport, "request", recorded)
    return given


def search_anew(home, **options):
    """As a separate command does: with nothing remembered but the trust book."""
    with Node(home.path) as node:
        return node.search("tea", peers=True, **options)


def test_a_frozen_friend_is_remembered_from_one_command_to_the_next(homes, waits):
    friend, reader = homes("friend").serve(), homes("reader")
    friend.node.put("/a.md", "tea")
    friend.introduce("default", reader)
    (awake,) = reader.node.list_peers(check=True).peers
    assert (awake.reachable, awake.route) == (True, "direct")
    assert "search" in awake.capabilities
    reader.stop()
    last_seen = reader.node.list_peers().peers[0].last_seen
    assert last_seen

    freeze(friend.daemon)
    waits.clear()
    first, second = search_anew(reader), search_anew(reader)
    assert states(first) == states(second) == {"friend/default": "timeout"}
    assert "--timeout" in first.stores[0].detail
    assert waits[1] < waits[0] < reader.node.config.peer_timeout_seconds / 2
    (asleep,) = reader.node.list_peers().peers
    assert (asleep.reachable, asleep.route) == (False, None)
    assert asleep.last_seen == last_seen

    thaw(friend.daemon)
    waits.clear()
    assert states(search_anew(reader, timeout=30)) == {"friend/default": "ok"}
    assert set(waits) == {None}
    assert reader.node.list_peers().peers[0].reachable


def test_a_friend_whose_daemon_was_stopped_is_not_hurried_when_it_is_back(alice, bob):
    alice.stop()
    assert states(bob.node.search("tea", peers=True)) == {"alice/notes": "unreachable"}
    assert [each["reachable"] for each in bob.json("peer", "list")["peers"]] == [False]
    alice.host()
    assert not bob.node.parts.dialler.presence.of(alice.node.parts.identity.key).asleep
    assert states(bob.node.search("tea", peers=True)) == {"alice/notes": "ok"}


def test_an_origin_sees_when_a_reader_with_no_daemon_last_called(alice, bob):
    (reader,) = wait_for(lambda: [each for each in alice.node.list_peers(check=True).peers if each.last_seen])
    assert (reader.name, reader.reachable) == ("bob", None)


def test_a_sleeper_is_given_longer_once_an_hour_and_a_distant_friend_always(alice, bob):
    bob.stop()
    key, book, presence = alice.node.parts.identity.key, bob.node.parts.book, bob.node.parts.dialler.presence
    book.sightings.add({key: Sighting(seen_at=now_ms(), reached_at=now_ms(), delay_ms=1)})
    assert presence.patience(key, 5) < 0.4
    book.sightings.add({key: Sighting(seen_at=now_ms(), reached_at=now_ms(), delay_ms=600)})
    assert presence.patience(key, 5) > 1.2
    book.sightings.add({key: Sighting(reached_at=now_ms(), delay_ms=1, missed_at=now_ms() + 1, silent=True)})
    assert presence.patience(key, 5) == 1.5
    assert presence.patience(key, 5) < 0.01
