"""Keepers and mirrors as a backup: a restored origin takes back the notes that its backup lacks."""

import shutil

import msgspec
import pytest

from kith.errors import RefusedError, UnavailableError
from tests.homes import write_files
from tests.peers.keeping import lease, readers, state


def texts(home, store="notes"):
    listed = home.node.list_documents(store=store, recursive=True).entries
    return {each.path: home.node.get(each.id, store=store).text for each in listed if not each.path.startswith("/docs")}


@pytest.fixture
def lose(homes, alice, tmp_path):
    """Called once, it backs alice up. What that returns loses her laptop, and gives the home that she restores."""

    def back_up():
        file = alice.node.db_backup(tmp_path / "backup").file

        def restore():
            alice.stop()
            new = homes("new")
            new.node.db_restore(file, yes=True)
            return new.host()

        return restore

    return back_up


def write_later_notes(alice):
    alice.node.put("/later.md", "# Later\n\nWritten since.", store="notes", tags=["fresh"], meta={"mood": "glad"})
    alice.node.put("/memo.md", "Edited since.", store="notes")
    alice.node.delete("/regret.md", store="notes")
    return texts(alice)


@pytest.mark.parametrize("copy", ["mirror", "keeper"])
def test_notes_edits_and_deletions_come_back_from_a_copy_that_is_ahead(homes, alice, bob, lose, copy):
    if copy == "keeper":
        lease(alice, homes("keeper").host())
    alice.node.put("/regret.md", "Deleted on purpose.", store="notes")
    restore = lose()
    expected = write_later_notes(alice)
    id = alice.node.get("notes:/later.md").id
    bob.node.mirror("alice/notes") if copy == "mirror" else alice.node.sync()
    new = restore()
    new.node.sync()
    bob.node.mirror("alice/notes")
    assert texts(new) == expected
    assert texts(bob, "alice/notes") == expected
    later = new.node.get("notes:/later.md")
    assert (later.id, later.tags, later.metadata) == (id, ("fresh",), {"mood": "glad"})
    assert new.node.get("notes:/memo.md", version=2).text == "Oolong tea is partly oxidised."
    assert new.node.db_check().ok
    assert list(new.path.glob("returned/[!.]*")) == []


def test_what_is_done_after_the_restore_stands_and_a_second_copy_revives_nothing(homes, alice, bob, lose):
    carol = homes("carol")
    alice.introduce("notes", carol, mirror=True)
    alice.node.put("/regret.md", "x", store="notes")
    restore = lose()
    write_later_notes(alice)
    bob.node.mirror("alice/notes")
    alice.node.put("/latest.md", "Only carol has this.", store="notes")
    carol.node.mirror("alice/notes")
    new = restore()
    new.node.put("/memo.md", "Edited after the restore.", store="notes")
    bob.node.sync()
    new.node.delete("/later.md", store="notes")
    carol.node.sync()
    assert texts(new) == {
        "/latest.md": "Only carol has this.",
        "/memo.md": "Edited after the restore.",
        "/memo (recovered 1).md": "Edited since.",
    }


def test_a_restore_over_a_sound_store_undoes_edits_but_takes_new_notes_back(alice, bob, tmp_path):
    alice.node.put("/regret.md", "x", store="notes")
    backup = alice.node.db_backup(tmp_path / "backup").file
    write_later_notes(alice)
    alice.node.put("/junk.md", "Deleted before the mirror heard.", store="notes")
    bob.node.mirror("alice/notes")
    alice.node.delete("/junk.md", store="notes")
    alice.node.db_restore(backup, yes=True)
    bob.node.sync("alice/notes")
    assert texts(bob, "alice/notes") == {
        "/later.md": "# Later\n\nWritten since.",
        "/memo.md": "Oolong tea is partly oxidised.",
        "/regret.md": "x",
    }


def test_a_mirror_that_is_ahead_of_the_keeper_does_not_follow_it_until_the_origin_has_its_notes(
    alice, keeper, bob, lose
):
    restore = lose()
    alice.node.put("/later.md", "Only bob has this.", store="notes")
    bob.node.mirror("alice/notes")
    new = restore()
    new.node.sync()
    new.stop()
    with pytest.raises(UnavailableError, match="restored an older backup"):
        bob.node.sync("alice/notes")
    assert "/later.md" in texts(bob, "alice/notes")
    new.host()
    bob.stop()
    bob.node.sync("alice/notes")
    assert "/later.md" in texts(new)


def test_a_reader_who_joined_after_the_backup_keeps_its_mirror_and_hands_it_back(homes, alice, lose):
    restore, bob = lose(), homes("bob")
    alice.introduce("notes", bob, mirror=True)
    alice.node.put("/later.md", "tea", store="notes")
    bob.node.mirror("alice/notes")
    new = restore()
    assert state(bob) == "refused"
    with pytest.raises(RefusedError, match="restored a backup"):
        bob.node.sync("alice/notes")
    assert "/later.md" in texts(bob, "alice/notes")
    assert "/later.md" in texts(new)
    assert readers(new) == {}


def test_a_damaged_trust_book_revives_no_reader_and_costs_no_mirror_its_notes(alice, bob, tmp_path):
    backup = alice.node.db_backup(tmp_path / "backup").file
    alice.node.put("/later.md", "tea", store="notes")
    bob.node.mirror("alice/notes")
    alice.stop()
    for file in ("node.db", "stores/notes.db"):
        (alice.path / file).write_bytes(b"x" * 5000)
    alice.node.db_restore(backup)
    alice.host()
    assert state(bob) == "refused"
    bob.node.sync()
    assert "/later.md" in texts(alice)
    assert "/later.md" in texts(bob, "alice/notes")


def test_a_keeper_gives_back_the_readers_revocations_and_stores_that_came_after_the_backup(
    homes, alice, keeper, bob, lose
):
    restore = lose()
    alice.introduce("notes", homes("carol"))
    alice.node.revoke("notes", "bob")
    alice.node.put("/idea.md", "A store that the backup lacks.", store="ideas")
    alice.node.keeper_add("keeper", ["ideas"])
    alice.node.sync()
    new = restore()
    assert [(each.store, len(each.recovered)) for each in new.node.sync().pushed] == [("ideas", 1), ("notes", 0)]
    assert readers(new) == {"carol": {}}
    assert texts(new, "ideas") == {"/idea.md": "A store that the backup lacks."}
    assert [each.store for each in new.node.keeper_list().keepers] == ["notes"]


def test_a_store_whose_file_was_put_back_by_hand_takes_its_notes_from_its_keeper(alice, keeper, tmp_path):
    alice.stop()
    shutil.copy(alice.path / "stores/notes.db", tmp_path / "old.db")
    alice.node.put("/later.md", "x", store="notes")
    alice.node.sync()
    alice.stop()
    shutil.copy(tmp_path / "old.db", alice.path / "stores/notes.db")
    assert alice.node.sync().pushed[0].recovered == ["/later.md"]
    assert "/later.md" in texts(alice)


def test_files_are_not_taken_back_as_notes(alice, keeper, lose, tmp_path):
    restore = lose()
    alice.node.add(write_files(tmp_path / "more", {"file.md": "On disk."}), store="notes", yes=True)
    alice.node.sync()
    new = restore()
    new.node.sync()
    assert list(texts(new)) == ["/memo.md"]


@pytest.mark.parametrize("holder", ["bob", "keeper"])
def test_a_mirror_or_a_kept_store_is_dumped_as_notes_that_load_elsewhere(homes, alice, keeper, bob, holder):
    bob.node.mirror("alice/notes")
    dumped = list({"bob": bob, "keeper": keeper}[holder].node.dump(store="alice/notes"))
    assert [(each.path, each.tags) for each in dumped] == [("/memo.md", ("oolong",))]
    other = homes("other")
    other.node.load(map(msgspec.json.encode, dumped))
    assert texts(other, "default") == {"/memo.md": "Oolong tea is partly oxidised."}
