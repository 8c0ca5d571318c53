"""What the command line says about sharing is true, and names the next step."""

import pytest

from kith.errors import RefusedError
from kith.fronts.cli.layout import size
from tests.homes import write_files
from tests.peers.keeping import state


def said(home, *words):
    return home.run(*words).stdout.decode()


def test_a_keeper_that_has_not_heard_of_a_revocation_is_named_until_it_has(alice, keeper, bob):
    keeper.stop()
    revoked, granted = said(alice, "revoke", "notes", "--from", "bob"), said(alice, "grants", "--offline")
    warning = "The keeper keeper has not heard: those whose access you ended can still read notes through it"
    assert "Cut off" not in revoked
    assert warning in revoked
    assert warning in granted
    assert "Nothing is shared" not in granted
    keeper.host()
    alice.node.sync()
    assert alice.node.grants().unheard == []


def test_a_keeper_says_what_it_keeps(keeper):
    assert said(keeper, "grants") == "This node keeps alice/notes for others to read. See `kith keeper list`.\n"
    assert "It keeps alice/notes for others" in said(keeper, "status")


def test_a_reader_whom_a_keeper_admitted_was_last_seen_when_it_joined(homes, alice, keeper):
    ticket = alice.node.share(["notes"], "carol").ticket
    alice.stop()
    homes("carol").node.join(ticket)
    (carol,) = (peer for peer in alice.node.list_peers(check=True).peers if peer.name == "carol")
    assert carol.last_seen


def test_the_owner_is_told_that_a_moved_folder_left_its_part_empty(homes, tmp_path):
    owner = homes("owner")
    papers = write_files(tmp_path / "papers", {"garden/roses.md": "Prune the roses."})
    owner.node.add(papers, store="home")
    owner.node.share(["home:/papers/garden"], "bob")
    assert owner.node.status().empty_parts == []
    (papers / "garden").rename(write_files(papers / "old", {"a.md": "Done."}) / "garden")
    owner.node.index()
    for command in "grants", "status":
        assert "(from home:/papers/garden) is now empty. If its folder was renamed or moved" in said(owner, command)


def test_a_revoked_reader_of_originals_is_told_that_access_has_ended(homes, alice):
    bob = homes("bob")
    alice.introduce("notes", bob, originals=True)
    alice.node.revoke("notes", "bob")
    assert state(bob) == "refused"
    with pytest.raises(RefusedError, match="access to alice/notes has ended"):
        bob.node.original("alice/notes:/memo.md")


def test_links_in_a_friends_store_ask_for_a_mirror(bob):
    with pytest.raises(RefusedError, match="need a mirror"):
        bob.node.links("/memo.md", store="alice/notes")


def test_large_sizes_take_a_larger_unit():
    sizes = [200_000, 999_999_999, 4 * 10**9, 45 * 10**8, 2 * 10**12]
    assert list(map(size, sizes)) == ["0.2 MB", "1 GB", "4 GB", "4.5 GB", "2 TB"]


def test_an_excerpt_of_code_keeps_its_indentation(homes, folder):
    home = homes("coder")
    home.node.add(write_files(folder, {"a.py": "def double(x):\n    return x * 2\n"}))
    assert "2 │     return x * 2" in said(home, "search", "double")


def test_after_a_restore_sync_names_the_notes_that_came_back_and_friends_see_no_change(homes, alice, keeper, tmp_path):
    bob = homes("bob")
    alice.introduce("notes", bob, mirror=True)
    alice.node.db_backup(tmp_path / "backup.zip")
    alice.node.put("/later.md", "Written since.", store="notes")
    alice.node.sync()
    bob.node.mirror("alice/notes")
    alice.stop()
    alice.node.db_restore(tmp_path / "backup.zip", yes=True)
    assert "took 1 note back from keeper.\n  /later.md\n" in said(alice, "sync")
    (report,) = bob.node.sync().stores
    assert (report.error, report.added, report.updated, report.removed) == ("", 0, 0, 0)
