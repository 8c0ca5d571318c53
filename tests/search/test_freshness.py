"""With no daemon, a search still shows what the files now say; and finds each of them by name."""

import shutil

import pytest

from kith.daemon.keeping_up import keep_up
from kith.home.locks import turn
from tests.homes import paths, wait_for, write_files

FILES = {"a.md": "apples are crisp", "b.md": "apples are sweet", "sub/c.md": "pears"}


def snippets(result):
    return sorted(citation.snippet for citation in result.citations)


@pytest.fixture
def large(monkeypatch):
    """Every store counts as too large to look through."""
    monkeypatch.setattr("kith.api.freshness.MOST_FILES", 0)


def test_a_search_picks_up_edits_deletions_new_files_and_new_rules(node, folder):
    node.add(write_files(folder, FILES))
    write_files(folder, {"a.md": "apples are sour", "sub/new.md": "apples are green", "sub/c.md": "apples and pears"})
    write_files(folder, {".kithignore": "secret.md", "secret.md": "apples", "prod.env": "apples"})
    (folder / "b.md").unlink()
    result = node.search("apples")
    assert snippets(result) == ["apples and pears", "apples are green", "apples are sour"]
    assert result.notices == ()
    assert node.db_check().ok


def test_between_looks_a_new_file_is_still_noticed(node, folder):
    node.add(write_files(folder, {f"sub/{number}.md": "pears" for number in range(150)}))
    node.search("apples")
    write_files(folder, {"sub/new.md": "apples"})
    assert paths(node.search("apples")) == ["/docs/sub/new.md"]


def test_a_large_store_checks_each_hit_and_says_how_old_it_is(node, folder, large):
    node.add(write_files(folder, FILES | {"d.md": "apples, once"}))
    write_files(folder, {"a.md": "apples are sour", "d.md": "plums now", "new.md": "apples"})
    (folder / "b.md").unlink()
    result = node.search("apples")
    assert snippets(result) == ["apples are sour"]
    assert "default was indexed" in result.notices[-1]


def test_a_deleted_copy_or_folder_is_not_shown_either(node, folder, large):
    old = {f"old/{number}.md": f"apples apples {number}" for number in range(60)}
    node.add(write_files(folder, old | {"a.md": "some apples are crisp", "b.md": "some apples are crisp"}))
    assert len(node.search("crisp").citations[0].also_in) == 1
    shutil.rmtree(folder / "old")
    (folder / node.search("crisp").citations[0].also_in[0].path.removeprefix("/docs/")).unlink()
    (hit,) = node.search("apples").citations
    assert hit.also_in == ()


def test_a_search_does_not_sit_down_to_a_long_import(node, folder):
    node.add(write_files(folder, FILES))
    write_files(folder, {f"new/{number}.md": "apples" for number in range(300)} | {"a.md": "plums"})
    result = node.search("apples")
    assert paths(result) == ["/docs/b.md"]
    assert "behind on 301 of its files" in result.notices[-1]


def test_a_stale_hit_is_left_out_when_it_cannot_be_read_again(node, folder, monkeypatch):
    monkeypatch.setattr("kith.api.freshness.PATIENCE_SECONDS", 0)
    node.add(write_files(folder, FILES))
    (folder / "a.md").unlink()
    with turn(node.parts.catalogue.path_of("default"), "reading"):
        result = node.search("apples")
    assert paths(result) == ["/docs/b.md"]
    assert "/docs/a.md has changed and is left out" in result.notices[-1]


def test_hits_on_a_missing_drive_are_still_shown(node, folder, large):
    node.add(write_files(folder, FILES))
    shutil.rmtree(folder)
    assert len(node.search("apples").citations) == 2


def test_get_reads_an_edited_file_again(node, folder):
    node.add(write_files(folder, FILES))
    write_files(folder, {"a.md": "plums"})
    assert node.get("/docs/a.md").text == "plums"


def test_what_is_read_again_is_found_by_meaning(hybrid, folder):
    hybrid.add(write_files(folder, FILES))
    write_files(folder, {"a.md": "The dog barked all night."})
    assert paths(hybrid.search("noisy puppy", mode="semantic"))[0] == "/docs/a.md"


def test_a_search_reads_no_other_store_and_no_source_that_was_never_indexed(node, folder, tmp_path):
    node.add(write_files(folder, FILES), store="other")
    node.add_source(write_files(tmp_path / "later", FILES))
    write_files(folder, {"new.md": "apples"})
    before = node.manifest("other")
    assert paths(node.search("apples", stores=["default"])) == []
    assert node.manifest("other") == before


def test_a_friends_search_reads_no_file(homes, folder):
    alice, bob = homes("alice").host(), homes("bob", settings="peer_timeout_seconds = 20")
    alice.node.add(write_files(folder, FILES))
    alice.introduce("default", bob)
    write_files(folder, {"new.md": "apples", "song.mp3": b"\0", "empty.md": ""})
    assert sorted(paths(bob.node.search("apples", peers=True))) == ["/docs/a.md", "/docs/b.md"]
    alice.node.index()
    for name in ("song.mp3", "empty.md"):
        result = bob.node.search(name, peers=True)
        assert paths(result)[0] == f"/docs/{name}"
        assert bob.node.verify(result).verified


def test_keeping_up_follows_the_files_of_the_named_stores(node, folder, large):
    node.add(write_files(folder, FILES))
    node.add(folder, store="other")
    with keep_up(node, ["default"]):
        write_files(folder, {"deep/er/new.md": "quinces"})
        wait_for(lambda: paths(node.search("quinces")) == ["/docs/deep/er/new.md"])
        assert node.search("quinces", stores=["default"]).notices == ()


UNREAD = {
    "holiday in Lisbon.mp4": b"\0\0\0\x18ftypmp42",
    "tax return.pdf": b"%PDF-1.7 cut off",
    "shopping list.md": b"",
    "blank page.txt": b" \n",
    "firmware dump": bytes(range(256)) * 4,
}


def test_every_admitted_file_is_found_by_name_and_never_embedded(hybrid, folder):
    report = hybrid.add(write_files(folder, UNREAD))
    assert report.embedded == 0
    assert {skip.path for skip in report.skipped} == {
        "/docs/holiday in Lisbon.mp4",
        "/docs/tax return.pdf",
        "/docs/firmware dump",
    }
    for name in UNREAD:
        result = hybrid.search(name.partition(".")[0])
        assert paths(result)[0] == f"/docs/{name}"
        assert result.notices == ()
        assert hybrid.verify(result).citations[0].file == "unchanged"
    assert hybrid.get("/docs/shopping list.md").text == ""
    assert hybrid.get("/docs/tax return.pdf").metadata == {"skipped": "corrupt"}
    assert hybrid.db_check().ok


def test_a_file_that_becomes_readable_keeps_its_id(node, folder):
    node.add(write_files(folder, {"a.txt": bytes(range(256)) * 4}))
    id = node.get("/docs/a.txt").id
    assert node.add(write_files(folder, {"a.txt": "apples"})).skipped == []
    assert (node.get("/docs/a.txt").id, node.get("/docs/a.txt").metadata) == (id, {})
