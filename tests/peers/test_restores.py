"""What friends can read after a restore."""

import time

import pytest

from kith.errors import RefusedError
from tests.homes import paths, states, write_files

YEAR_NS = 365 * 86_400 * 10**9


def test_a_restore_that_would_serve_a_deleted_note_again_names_its_readers_and_waits(alice, bob, tmp_path):
    backup = alice.node.db_backup(tmp_path / "backup").file
    alice.node.delete("/memo.md", store="notes")
    with pytest.raises(RefusedError, match=r"bob .* 1 of the documents in notes"):
        alice.node.db_restore(backup)
    assert paths(bob.node.search("oolong", peers=True)) == []
    alice.node.db_restore(backup, yes=True)
    assert paths(bob.node.search("oolong", peers=True)) == ["/memo.md"]


def test_a_restore_that_would_serve_text_that_was_edited_out_asks_too(alice, bob, tmp_path):
    backup = alice.node.db_backup(tmp_path / "backup").file
    alice.node.put("/memo.md", "Nothing to see.", store="notes")
    with pytest.raises(RefusedError, match="bob"):
        alice.node.db_restore(backup)


def test_a_restore_that_exposes_nothing_does_not_ask(alice, bob, tmp_path):
    backup = alice.node.db_backup(tmp_path / "backup").file
    alice.node.delete("/diary.md", store="diary")
    alice.node.put("/new.md", "written since", store="notes")
    assert alice.node.db_restore(backup).exposes == []


def test_a_restore_onto_a_new_home_lists_the_readers_and_tickets_that_it_revives(homes, alice, bob, tmp_path):
    alice.node.share(["notes"], "carol")
    backup = alice.node.db_backup(tmp_path / "backup").file
    alice.node.revoke("notes", "bob")
    new = homes("new")
    own = new.node.id().id
    with pytest.raises(RefusedError, match="bob, carol could read notes"):
        new.node.db_restore(backup)
    refusal = new.json("db", "restore", backup, code=6)["error"]
    assert "bob, carol" in refusal["message"]
    assert refusal["consent"]
    assert new.node.id().id == own
    assert new.node.list_stores().stores == []


@pytest.mark.parametrize("onto", ["the same home", "a new home"])
def test_a_write_under_a_wrong_clock_does_not_lock_friends_out_after_a_restore(
    homes, alice, bob, tmp_path, monkeypatch, onto
):
    backup = alice.node.db_backup(tmp_path / "backup").file
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda real=time.time_ns: real() + YEAR_NS)
        alice.node.put("/future.md", "tea from next year", store="notes")
    bob.node.mirror("alice/notes")
    alice.stop()
    restored = alice if onto == "the same home" else homes("new")
    restored.run("db", "restore", backup, "--yes")
    restored.stop()
    restored.host()
    assert states(bob.node.search("tea", peers=True)) == {"alice/notes": "ok"}
    bob.node.sync("alice/notes")
    assert bob.node.manifest("alice/notes").root == restored.node.manifest("notes").root


@pytest.mark.parametrize(("place", "rule"), [("", "work/private/"), ("work", "private/")])
def test_a_restore_keeps_the_rules_that_were_added_since_the_backup(alice, bob, folder, tmp_path, place, rule):
    backup = alice.node.db_backup(tmp_path / "backup").file
    alice.node.add(write_files(folder, {"work/a.md": "open"}) / place, store="notes", exclude=[rule], yes=True)
    write_files(folder, {"work/private/diary.md": "confession"})
    alice.node.db_restore(backup, yes=True)
    alice.node.index()
    assert paths(bob.node.search("confession", peers=True)) == []
    assert len(bob.node.search('"open"', peers=True).citations) == 1


def test_a_restore_asks_before_it_brings_back_a_removed_source_and_names_later_notes(alice, bob, folder, tmp_path):
    (empty := tmp_path / "inbox").mkdir()
    alice.node.add(empty, store="notes", yes=True)
    backup = alice.node.db_backup(tmp_path / "backup").file
    alice.node.remove_source("inbox", store="notes")
    alice.node.put("/later.md", "only here", store="notes")
    with pytest.raises(RefusedError, match=r"bob .* /inbox"):
        alice.node.db_restore(backup)
    assert "/later.md" in alice.node.db_restore(backup, dry_run=True).notices[0]
