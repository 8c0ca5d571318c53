"""Something else takes the place of what was meant: another folder, a link, or a dependency among the targets."""

import os
import shutil

import pytest
from msgspec import structs

from kith.errors import ConsentError
from kith.ingest.sources import files
from kith.store.content import sources
from tests.homes import listing, paths, write_files
from tests.systems import delete_folder, needs_links

OURS = {"a.md": "apples", "b.md": "pears", "sub/c.md": "plums"}
THEIRS = {"a.md": "my salary", "tax.md": "more salary"}
LISTED = ["/docs/a.md", "/docs/b.md", "/docs/sub/c.md"]


def replace(folder, contents):
    folder.rename(folder.with_name("unplugged"))
    return write_files(folder, contents)


@pytest.fixture
def shared(home, folder):
    home.node.add(write_files(folder, OURS))
    home.node.share(["default"], "bob")
    return home.node


def test_another_folder_in_a_shared_sources_place_waits_for_consent(shared, folder):
    replace(folder, THEIRS)
    assert paths(shared.search("salary")) == []
    shared.get("/docs/a.md")
    shared.index(folder / "tax.md")
    assert "kith approve default" in shared.index().notices[0]
    assert listing(shared) == LISTED
    assert shared.get("/docs/a.md").text == "apples"
    assert shared.list_stores().stores[0].waiting == 1
    with pytest.raises(ConsentError, match="bob"):
        shared.approve("default")
    shared.approve("default", yes=True)
    write_files(folder, {"new.md": "quinces"})
    assert shared.index().waiting == 0
    assert listing(shared) == ["/docs/a.md", "/docs/new.md", "/docs/tax.md"]


def test_the_first_folder_is_followed_again_when_it_is_back(shared, folder):
    replace(folder, THEIRS)
    shared.index()
    shutil.rmtree(folder)
    write_files(folder.with_name("unplugged").rename(folder), {"new.md": "quinces"})
    report = shared.index()
    assert (report.added, report.removed, report.waiting) == (1, 0, 0)


def test_a_restored_copy_is_the_same_folder_but_a_disk_that_holds_much_more_is_not(shared, folder):
    replace(folder, OURS | {"new.md": "quinces"})
    assert shared.index().added == 1
    delete_folder(folder)
    write_files(folder, OURS | {f"tax/{year}.md": "salary" for year in range(5)})
    assert shared.index().added == 0


def test_two_drives_whose_tops_look_alike_are_told_apart_by_their_files(shared, folder, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda place: os.fsdecode(place) == str(folder))
    write_files(folder, {"new.md": "quinces"})
    assert shared.index().added == 1
    for file in folder.rglob("*.md"):
        file.unlink()
    write_files(folder, {"tax.md": "salary"})
    assert (shared.index().added, len(listing(shared))) == (0, 4)


def test_a_move_that_was_agreed_to_does_not_wait_again(shared, tmp_path):
    assert shared.move_source("docs", write_files(tmp_path / "other", THEIRS), yes=True).waiting == 0
    assert listing(shared) == ["/docs/a.md", "/docs/tax.md"]


def test_a_store_that_nobody_reads_follows_whatever_is_at_the_path(node, folder):
    node.add(write_files(folder, OURS))
    replace(folder, THEIRS)
    assert sorted(paths(node.search("salary"))) == ["/docs/a.md", "/docs/tax.md"]


@needs_links
@pytest.mark.parametrize("ending", ["txt", "html"])
@pytest.mark.parametrize("swapped", ["sub", "sub/c"])
def test_a_link_that_comes_between_the_scan_and_the_read_is_not_followed(node, folder, monkeypatch, swapped, ending):
    outside = write_files(folder.with_name("outside"), {f"sub/c.{ending}": "salary"})
    swapped = swapped.replace("/c", f"/c.{ending}")

    def swap(_):
        (folder / swapped).rename(outside / "aside")
        (folder / swapped).symlink_to(outside / swapped)

    with monkeypatch.context() as patched:
        patched.setattr(files, "let_clock_tick", swap)
        report = node.add(write_files(folder, {f"sub/c.{ending}": "plums"}))
    assert [skip.reason for skip in report.skipped] == ["unreadable"]


def test_a_maildirs_folders_are_read_but_not_its_trash_or_other_hidden_ones(node, folder):
    for box in ("mail", "mail/.Sent", "mail/.Lists.Bees", "mail/.Trash", "mail/.INBOX.Junk", ".maildir"):
        write_files(folder / box, {"cur/1772529300.M41P7.host": "Subject: Hello\nTo: a@example.org\n\nHi"})
        (folder / box / "new").mkdir()
    node.add(write_files(folder, {"mail/.notmuch/a.md": "index"}))
    boxes = [path.partition("/cur/")[0] for path in listing(node)]
    assert boxes == ["/docs/mail/.Lists.Bees", "/docs/mail/.Sent", "/docs/mail"]


@pytest.mark.parametrize("beside", [["src"], []])
def test_a_dependency_that_the_first_release_took_among_others_is_dropped(node, folder, beside):
    write_files(folder, {"node_modules/a.md": "apples", "src/b.md": "pears"})
    for name in ["node_modules", *beside]:
        node.add(folder / name)
    with node.parts.catalogue.require("default").write() as snapshot:
        for source in sources.all_sources(snapshot.db):
            sources.save(snapshot.db, structs.replace(source, agreed=False, read_at=0, identities={}))
    node.index()
    assert listing(node) == (["/src/b.md"] if beside else ["/node_modules/a.md"])
    node.add(folder / "node_modules")
    node.index()
    assert "/node_modules/a.md" in listing(node)
