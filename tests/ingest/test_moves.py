"""A source that is deleted, replaced, unplugged or moved."""

import shutil

import pytest

from kith.errors import BadInputError, ConflictError
from tests.homes import listing, paths, write_files
from tests.systems import delete_folder, needs_links

NOTES = {"a.md": "apples", "sub/b.md": "pears", "private/c.md": "salary"}


@needs_links
@pytest.mark.parametrize("replaced", ["top/docs", "top"])
def test_a_link_in_the_place_of_a_source_is_not_followed(node, tmp_path, replaced):
    node.add(write_files(tmp_path / "top/docs", {"a.md": "apples"}))
    write_files(tmp_path / "other/top/docs", {"tax.md": "salary"})
    shutil.rmtree(tmp_path / replaced)
    (tmp_path / replaced).symlink_to(tmp_path / "other" / replaced)
    assert "symbolic link" in node.index().notices[0]
    assert listing(node) == ["/docs/a.md"]


@needs_links
def test_a_link_in_the_place_of_a_file_is_not_followed(node, folder):
    node.add(write_files(folder, {"a.md": "apples", "tax.md": "salary"}) / "a.md")
    (folder / "a.md").unlink()
    (folder / "a.md").symlink_to("tax.md")
    node.index()
    assert paths(node.search("salary")) == []


@pytest.mark.parametrize("target", ["", "a.md"])
def test_deleting_the_only_file_is_a_deletion(node, folder, target):
    node.add(write_files(folder, {"a.md": "apples", ".DS_Store": "x"}) / target)
    (folder / "a.md").unlink()
    report = node.index()
    assert (report.removed, report.skipped, listing(node)) == (1, [], [])
    write_files(folder, {"a.md": "back again"})
    assert node.index().added == 1


@pytest.mark.parametrize("target", ["", "a.md"])
@pytest.mark.parametrize("bare_mount_point", [False, True])
def test_documents_are_kept_when_their_folder_is_another_or_none(node, folder, target, bare_mount_point):
    node.add(write_files(folder, {"a.md": "apples"}) / target)
    delete_folder(folder)
    if bare_mount_point:
        folder.mkdir()
    for _ in range(2):
        assert "documents are kept" in node.index().notices[0]
    assert len(node.search("apples").citations) == 1


def copy_and_delete(old, new):
    shutil.copytree(old, new, copy_function=shutil.copy)
    shutil.rmtree(old)


@pytest.mark.parametrize("move", [shutil.move, copy_and_delete])
@pytest.mark.parametrize(("to", "added"), [("archive/papers", "archive/papers"), ("archive/docs", "archive")])
def test_a_moved_folder_is_recognised_when_it_is_added_again(node, folder, tmp_path, move, to, added):
    node.add(write_files(folder, NOTES), exclude=["private/"])
    id = node.get("/docs/a.md").id
    (tmp_path / "archive").mkdir()
    move(folder, tmp_path / to)
    report = node.add(tmp_path / added)
    assert listing(node) == ["/docs/a.md", "/docs/sub/b.md"]
    assert "has moved" in report.notices[0]
    assert node.get("/docs/a.md").id == id
    assert node.get("/docs/a.md").uri == (tmp_path / to / "a.md").as_uri()


@pytest.mark.parametrize("missed", [False, True])
def test_a_moved_file_keeps_its_path_in_the_store(node, folder, tmp_path, missed):
    node.add(write_files(folder, NOTES) / "a.md")
    (folder / "a.md").rename(tmp_path / "a.md")
    if missed:
        node.index()
    node.add(tmp_path / "a.md")
    assert listing(node) == ["/a.md"]


def test_a_source_that_is_renamed_inside_another_takes_its_rules_along(node, folder):
    write_files(folder, {"top.md": "plums"} | {f"work/{name}": text for name, text in NOTES.items()})
    node.add(folder / "work", exclude=["private/"])
    node.add(folder)
    (folder / "work").rename(folder / "job")
    assert paths(node.search("salary")) == []
    assert node.index().notices == []
    assert listing(node) == ["/docs/top.md", "/work/a.md", "/work/sub/b.md"]


def test_another_folder_is_not_taken_for_one_that_is_unplugged(node, folder, tmp_path):
    node.add(write_files(folder, NOTES))
    delete_folder(folder)
    node.add(write_files(tmp_path / "other/docs", {"a.md": "quinces", "d.md": "plums"}))
    assert [source.name for source in node.list_sources().sources] == ["docs", "docs-2"]
    assert paths(node.search("apples")) == ["/docs/a.md"]


def test_source_move_takes_inner_sources_along(home, folder, tmp_path):
    home.node.add(write_files(folder, NOTES), exclude=["private/"])
    home.node.add(folder / "sub", include=["*.md"])
    folder.rename(tmp_path / "papers")
    report = home.json("source", "move", "docs", tmp_path / "papers")
    assert (report["added"], report["removed"], report["unchanged"], report["notices"]) == (0, 0, 2, [])
    assert [each.location for each in home.node.list_sources().sources] == [
        str(tmp_path / "papers"),
        str(tmp_path / "papers/sub"),
    ]


def test_a_source_cannot_move_onto_another_or_onto_a_file(node, folder, tmp_path):
    other = write_files(tmp_path / "other", {"d.md": "plums"})
    node.add([write_files(folder, NOTES), other])
    with pytest.raises(ConflictError):
        node.move_source("docs", other)
    with pytest.raises(BadInputError):
        node.move_source("docs", other / "d.md")
    assert node.list_sources().sources[0].location == str(folder)
