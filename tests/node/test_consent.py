"""Nothing lets friends read more unless the owner was told who they are, and agreed."""

import os
import shutil
import tarfile
from pathlib import Path

import msgspec
import pytest
from msgspec import structs

from kith.errors import ConsentError
from kith.store.content import sources
from tests.homes import Home, listing, paths, wait_for, write_files

FILES = {"a.md": "apples", "b.txt": "pears", "private/c.md": "salary", ".plan": "plums"}


def share(home, store="default"):
    home.host().node.share([store], "bob")


WIDENING = {
    "add": lambda node, folder, **yes: node.add(folder.parent / "other", **yes),
    "source add": lambda node, folder, **yes: node.add_source(folder.parent / "other", **yes),
    "an excluded subfolder": lambda node, folder, **yes: node.add(folder / "private", **yes),
    "a further include": lambda node, folder, **yes: node.add(folder, include=["*.txt"], **yes),
    "a negated exclude": lambda node, folder, **yes: node.add(folder, exclude=["!private/"], **yes),
    "OCR turned on": lambda node, folder, **yes: node.add(folder, ocr=True, **yes),
    "an exclude dropped": lambda node, folder, **yes: node.drop_rules("docs", ["private/"], **yes),
    "the last include dropped": lambda node, folder, **yes: node.drop_rules("docs", ["*.md"], **yes),
    "source move": lambda node, folder, **yes: node.move_source("docs", folder.parent / "other", **yes),
    "load": lambda node, folder, **yes: node.load(map(msgspec.json.encode, node.dump(store="diary")), **yes),
}


@pytest.fixture
def shared(home, folder):
    write_files(folder.parent / "other", {"d.md": "quinces"})
    home.node.put("/diary.md", "gossip", store="diary")
    home.node.add(write_files(folder, FILES), include=["*.md"], exclude=["private/"], ocr=False)
    share(home)
    return home


def test_adding_to_a_shared_store_is_refused_without_consent(home, folder):
    home.node.put("/a.md", "apples")
    share(home)
    refusal = home.run("add", write_files(folder, FILES), code=6).stderr.decode()
    assert "bob" in refusal
    assert listing(home.node) == ["/a.md"]
    assert home.json("add", folder, "--yes")["added"] == 3


@pytest.mark.parametrize("widen", WIDENING.values(), ids=WIDENING)
def test_every_way_of_widening_names_the_readers_and_changes_nothing_until_agreed(shared, folder, widen):
    node = shared.node
    before = node.list_sources(), node.manifest("default")
    with pytest.raises(ConsentError, match="bob"):
        widen(node, folder)
    assert (node.list_sources(), node.manifest("default")) == before
    widen(node, folder, yes=True)
    assert (node.list_sources(), node.manifest("default")) != before


def test_what_widens_nothing_is_not_asked_about(shared, folder):
    shared.node.add(folder)
    shared.node.add(folder / "a.md")
    shared.node.add(folder, include=["*.md"], exclude=["private/", "*.log"])
    shared.node.add(folder.parent / "other", store="diary")
    assert listing(shared.node) == ["/docs/a.md"]


def test_a_first_include_is_asked_about_only_if_it_spells_out_a_name(home, folder):
    home.node.add(write_files(folder, FILES))
    share(home)
    with pytest.raises(ConsentError):
        home.node.add(folder, include=[".plan"])
    assert home.node.add(folder, include=["*.md"]).removed == 1


def test_search_in_asks_before_it_refills_a_store_that_is_shared(home, folder):
    store, _ = home.node.index_folder(write_files(folder, FILES))
    share(home, store)
    home.node.index_folder(folder)
    home.node.remove_source("docs", store=store)
    assert b"bob" in home.run("search", "apples", "--in", folder, code=6).stderr


def test_a_put_says_who_can_read_it(shared):
    assert b"It can be read by bob." in shared.run("put", "/n.md", "hello").stdout
    assert shared.node.put("/n.md", "hello", store="diary").readers == ()


@pytest.fixture
def upgraded(tmp_path):
    """A home and its folder as kith 0.1 left them. `payslip.pdf` is locked, and `lease` is a PDF."""
    with tarfile.open(Path(__file__).parents[1] / "data/folder-format-1.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    home = Home(tmp_path / "home")
    with home.node.parts.catalogue.require("default").write() as snapshot:
        source = sources.require(snapshot.db, "docs")
        sources.save(snapshot.db, structs.replace(source, location=os.fsencode(tmp_path / "docs")))
    yield home
    home.close()


BEFORE = ["/docs/empty list.txt", "/docs/plan.md"]
NEW = ["/docs/backup.zip/letter.txt", "/docs/holiday.mp4", "/docs/lease", "/docs/payslip.pdf"]


def test_an_upgrade_reads_what_was_skipped_and_embeds_nothing_again(upgraded):
    node = upgraded.node
    before = node.chunks("/docs/plan.md", limit=100).chunks
    report = node.index(embed=False)
    assert listing(node) == sorted(BEFORE + NEW)
    assert (report.removed, report.waiting) == (1, 0)
    assert node.chunks("/docs/plan.md", limit=100).chunks == before
    assert paths(node.search("empty list", mode="keyword")) == ["/docs/empty list.txt"]
    assert node.index().embedded == 2  # the letter and the lease
    assert node.db_check().ok


def test_in_a_shared_store_what_was_skipped_waits_for_the_owner(upgraded, tmp_path):
    node, folder = upgraded.node, tmp_path / "docs"
    share(upgraded)
    report = node.index(embed=False)
    assert listing(node) == BEFORE
    assert [skip.path for skip in report.skipped if skip.reason == "waiting"] == NEW
    assert "kith approve default" in report.notices[0]
    assert "kith approve default" in upgraded.run("status").stdout.decode()

    # No detour lets them in.
    shutil.copy(folder / "backup.zip", folder / "copy.zip")
    (folder / "lease").touch()
    write_files(folder, {"new.md": "A new note is shared as before."})
    node.search("passport", mode="keyword")
    node.index(rebuild=True, embed=False)
    node.add([folder, write_files(tmp_path / "more", {"b.md": "x"})], embed=False, yes=True)
    assert listing(node) == sorted([*BEFORE, "/docs/new.md", "/more/b.md"])
    with pytest.raises(ConsentError, match=r"bob .* /docs/backup.zip/letter.txt"):
        node.approve("default")

    assert node.approve("default", embed=False, yes=True).added == 5
    assert node.list_stores().stores[0].waiting == 0
    write_files(folder, {"later.mp4": b"\0"})
    assert node.index(embed=False).added == 1


def test_a_waiting_file_that_is_renamed_still_waits(upgraded, tmp_path):
    share(upgraded)
    upgraded.node.index(embed=False)
    (tmp_path / "docs/lease").rename(tmp_path / "docs/tenancy")
    upgraded.node.index(embed=False)
    assert listing(upgraded.node) == BEFORE


@pytest.mark.parametrize("front", ["index", "http", "unshare"])
def test_each_front_can_answer(upgraded, front):
    upgraded.node.configure_store("default", model="none")
    share(upgraded)
    assert upgraded.node.index().waiting == len(NEW)
    if front == "index":
        upgraded.run("index", "--yes")
    elif front == "http":
        upgraded.stop()
        status, reply = upgraded.serve().http("POST", "/v1/stores/default/approve", {})
        assert (status, reply["error"]["consent"]) == (403, True)
        assert listing(upgraded.node) == BEFORE
        upgraded.http("POST", "/v1/stores/default/approve", {"yes": True})
    else:
        upgraded.node.unshare("default")
        upgraded.node.index()
    wait_for(lambda: listing(upgraded.node) == sorted(BEFORE + NEW))


def test_a_later_improvement_reads_again_and_waits_in_the_same_way(home, folder, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("kith.ingest.sources.files.version_of", lambda name: 1)
        older.setattr("kith.ingest.extract.table.read", lambda *_: 1 / 0)
        older.setattr("kith.ingest.extract.markdown.read", lambda file, _: read_as_text(file))
        home.node.add(write_files(folder, {"a.md": "# Apples\n\nCrisp.", "pay.csv": "name,salary\nada,1"}))
    share(home)
    report = home.node.index()
    assert (report.updated, report.waiting) == (1, 1)
    assert home.node.get("/docs/a.md").title == "Apples"
    assert paths(home.node.search("salary")) == []
    home.node.index(yes=True)
    assert paths(home.node.search("salary")) == ["/docs/pay.csv"]


def read_as_text(file):
    from kith.ingest.extract.result import Extracted

    return Extracted(file.read(), "txt")


def test_what_the_first_release_left_out_still_waits_once_its_password_is_gone(upgraded, tmp_path):
    share(upgraded)
    for text in ("The password is Tr0ub4dor.", "My salary is low."):
        write_files(tmp_path / "docs", {"lease": text})
        upgraded.node.index(embed=False)
        assert "/docs/lease" not in listing(upgraded.node)


def test_new_mail_in_a_maildirs_hidden_folder_waits_where_the_first_release_shared_the_source(upgraded, tmp_path):
    share(upgraded)
    upgraded.node.index(embed=False)
    for box in ("mail", "mail/.Sent"):
        write_files(tmp_path / "docs" / box, {"cur/1772529300.M41P7.host": f"Subject: Hi\nTo: a@example.org\n\n{box}"})
        (tmp_path / "docs" / box / "new").mkdir()
    upgraded.node.index(embed=False)
    assert [path.partition("/cur/")[0] for path in listing(upgraded.node) if "/cur/" in path] == ["/docs/mail"]
