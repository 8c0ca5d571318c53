"""After a join, a revocation or a new route, every node's `grants` and `peer list` tell the same story."""

import pytest

from kith.errors import RefusedError


def tree(home, check=True):
    """Each path down the tree of alice's notes, with the state at its end."""
    me = home.node.id().name

    def walk(readers, above):
        for reader in readers:
            path = f"{above}/{me if reader.name == 'you' else reader.name}"
            yield path, reader.state
            yield from walk(reader.readers, path)

    (store,) = home.node.grants(check=check).stores
    return dict(walk(store.readers, ""))


def reads(home):
    return {peer.name: peer.reads for peer in home.node.list_peers(check=True).peers if peer.reads}


@pytest.fixture
def carol(homes, bob):
    home = homes("carol")
    ticket = bob.node.share(["alice/notes"], "carol", depth=1).ticket
    assert tree(bob) == {"/bob": "granted", "/bob/carol": "invited"}
    home.node.join(ticket)
    return home


def test_an_introducer_sees_who_has_joined_and_who_has_left(homes, alice, bob, carol):
    assert tree(alice) == tree(bob) == tree(carol) == {"/bob": "granted", "/bob/carol": "granted"}
    assert reads(alice) == {"bob": ["notes"], "carol": ["notes"]}
    assert reads(bob) == {"carol": ["alice/notes"]}
    assert bob.node.list_tickets().tickets == []
    assert bob.run("grants").stdout.decode().endswith("└── carol (depth 1)\n")
    carol.introduce("alice/notes", homes("dave"))
    assert [path.partition("-")[0] for path in tree(bob)] == ["/bob", "/bob/carol", "/bob/carol/dave"]
    carol.node.leave("alice/notes")
    assert tree(alice) == tree(bob) == {"/bob": "granted"}
    assert reads(bob) == {}


def test_a_sync_brings_an_introducer_up_to_date(bob, carol):
    bob.node.sync()
    assert tree(bob, check=False)["/bob/carol"] == "granted"


@pytest.mark.parametrize("learnt_by", ["asking", "a refused search"])
def test_a_revoked_reader_is_not_told_that_her_introducers_access_has_ended(alice, bob, carol, learnt_by):
    alice.node.revoke("notes", "carol")
    if learnt_by == "a refused search":
        carol.node.search("tea", peers=True, timeout=30)
    assert tree(carol, check=learnt_by == "asking") == {"/bob": "granted", "/bob/carol": "ended"}
    assert tree(alice) == tree(bob) == {"/bob": "granted"}
    assert [peer.shares for peer in carol.node.list_peers().peers] == [[], []]


@pytest.mark.parametrize("learnt_by", ["asking", "a refused search"])
def test_she_is_told_so_when_it_has(alice, bob, carol, learnt_by):
    alice.node.revoke("notes", "bob")
    if learnt_by == "a refused search":
        carol.node.search("tea", peers=True, timeout=30)
    assert tree(carol, check=learnt_by == "asking") == {"/bob": "ended", "/bob/carol": "ended"}
    assert tree(bob) == {"/bob": "ended"}


def test_a_second_route_shows_on_both_nodes_and_outlives_the_first(alice, bob, carol):
    alice.introduce("notes", carol)
    assert tree(alice) == tree(carol) == {"/bob": "granted", "/bob/carol": "granted", "/carol": "granted"}
    bob.node.revoke("alice/notes", "carol")
    assert tree(carol) == {"/carol": "granted"}
    assert tree(alice) == {"/bob": "granted", "/carol": "granted"}


def test_an_introducer_learns_of_nobody_outside_its_own_branch(homes, alice, bob, carol):
    alice.introduce("notes", homes("eve"))
    assert set(tree(bob)) == {"/bob", "/bob/carol"}


def test_blocking_a_peer_hides_its_mirror_and_the_search_says_why(bob):
    bob.node.mirror("alice/notes")
    bob.node.update_peer("alice", blocked=True)
    result = bob.node.search("tea")
    assert result.citations == []
    assert "you have blocked alice" in result.notices[0]
    assert bob.node.new().documents == []
    with pytest.raises(RefusedError, match="blocked"):
        bob.node.get("alice/notes:/memo.md")
    bob.node.update_peer("alice", blocked=False)
    assert bob.node.search("tea").citations
