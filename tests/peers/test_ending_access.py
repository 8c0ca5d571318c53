"""Access that was reported as ended has ended, or is reported as pending until it has."""

import socket
import threading

import pytest

from kith.errors import KithError
from tests.homes import states


def reads(home):
    return states(home.node.search("tea", peers=True, timeout=30)) == {"alice/notes": "ok"}


@pytest.fixture
def carol(homes, bob):
    home = homes("carol")
    bob.introduce("alice/notes", home)
    return home


ENDINGS = {
    "revoke": lambda node: node.revoke("alice/notes", "carol"),
    "unshare": lambda node: node.unshare("alice/notes"),
    "leave": lambda node: node.leave("alice/notes"),
    "remove the origin": lambda node: node.remove_peer("alice"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_introduction_ends_though_its_introducer_has_blocked_the_origin(bob, carol, ending):
    bob.node.update_peer("alice", blocked=True)
    ENDINGS[ending](bob.node)
    assert not reads(carol)


def test_removing_an_origin_that_is_away_still_withdraws_from_it_when_it_returns(alice, bob, carol):
    alice.stop()
    removed = bob.node.remove_peer("alice")
    assert bob.node.status().waiting == 1
    assert removed.pending
    alice.host()
    bob.node.sync()
    assert not reads(carol)
    assert alice.node.grants().stores == []
    assert bob.node.list_peers().peers == []


def test_blocking_someone_whom_one_introduced_says_if_the_origin_has_not_heard(alice, bob, carol):
    ticket = bob.node.share(["alice/notes"], "nickname", key=carol.node.id().id).ticket
    bob.node.revoke("alice/notes", "carol")
    carol.node.join(ticket)
    alice.stop()
    assert bob.node.update_peer(carol.node.id().id, blocked=True).pending
    alice.host()
    bob.node.sync()
    assert not reads(carol)


def test_a_join_that_waits_is_listed_and_can_be_given_up(homes, alice):
    ticket, bob = alice.node.share(["notes"], "bob").ticket, homes("bob")
    alice.stop()
    bob.node.join(ticket)
    assert [each.store for each in bob.node.grants().joining] == ["alice/notes"]
    bob.node.leave("alice/notes")
    alice.host()
    bob.node.sync()
    assert bob.node.list_stores().stores == []
    assert bob.node.status().waiting == 0


GIVING_UP = {
    "leave": lambda node: node.leave("alice/notes"),
    "remove the origin": lambda node: node.remove_peer("alice"),
    "remove the mirror": lambda node: node.drop_mirror("alice/notes"),
}


@pytest.mark.parametrize("how", GIVING_UP)
@pytest.mark.parametrize("pages", [1, 3])
def test_giving_a_store_up_during_its_first_copy_leaves_nothing_on_disk(alice, bob, how, pages):
    alice.node.put("/long.md", "word " * 30_000 * pages, store="notes")
    actions = [GIVING_UP[how]]

    def give_up_once(stage, done, total):
        if actions:
            actions.pop()(bob.node)

    with pytest.raises(KithError):
        bob.node.mirror("alice/notes", progress=give_up_once)
    assert [file.name for file in (bob.path / "mirrors").iterdir() if file.stat().st_size] == []


def test_a_sync_dials_every_sleeping_friend_before_it_waits_for_any(homes):
    """Each friend's port accepts and says nothing, until all have been called; then they hang up together."""
    reader, ports = homes("reader", settings="peer_timeout_seconds = 5"), []
    for name in ("ann", "ben", "cat"):
        friend = homes(name).host()
        friend.node.put("/a.md", "x")
        friend.introduce("default", reader, mirror=True)
        reader.node.mirror(f"{name}/default")
        ports.append(int(friend.hosting.addresses[0].rpartition("/")[2]))
        friend.stop()
    reader.stop()
    all_called = threading.Barrier(len(ports))

    def sleep(listener):
        with listener, listener.accept()[0]:
            all_called.wait(8)

    listeners = [socket.create_server(("127.0.0.1", port)) for port in ports]
    threads = [threading.Thread(target=sleep, args=(each,), daemon=True) for each in listeners]
    for thread in threads:
        thread.start()
    assert all(report.error for report in reader.node.sync().stores)
    assert not all_called.broken
