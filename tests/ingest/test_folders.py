import os

import psutil
import pytest
from msgspec import structs

from kith.errors import NotFoundError
from kith.home.system.child import Child
from kith.ingest.pipeline import reader
from kith.store.content import sources
from tests.homes import listing, paths, write_files
from tests.ingest import samples
from tests.systems import CAN_LINK, ON_WINDOWS, delete_folder

LONG = "".join(f"## Part {number}\n\nParagraph number {number} about gardens.\n\n" for number in range(6))


def counts(report):
    return report.added, report.updated, report.removed, report.unchanged


def test_unchanged_files_are_not_read_and_leave_the_manifest_alone(node, folder, monkeypatch):
    assert counts(node.add(write_files(folder, {"a.md": "one", "b/c.txt": "two", "empty.md": ""}))) == (3, 0, 0, 0)
    before = node.manifest("default")
    monkeypatch.setattr(reader.Reader, "read", None)
    assert counts(node.index()) == (0, 0, 0, 3)
    assert node.manifest("default") == before


def test_edits_deletions_and_frontmatter_changes_are_noticed(node, folder):
    node.add(write_files(folder, {"a.md": "---\ntags: [old]\n---\nsame", "b.md": "alpha", "c.md": "gone"}))
    status = (folder / "b.md").stat()
    write_files(folder, {"a.md": "---\ntags: [new]\n---\nsame", "b.md": "gamma"})
    os.utime(folder / "b.md", ns=(status.st_atime_ns, status.st_mtime_ns))
    (folder / "c.md").unlink()
    assert counts(node.index()) == (0, 2, 1, 0)
    assert [paths(node.search(word)) for word in ("alpha", "gone", "gamma")] == [[], [], ["/docs/b.md"]]
    assert paths(node.search("same", tags=["new"])) == ["/docs/a.md"]
    assert node.db_check().ok


def test_a_rename_or_an_edit_elsewhere_embeds_nothing_again(hybrid, folder):
    assert hybrid.add(write_files(folder, {"a.md": LONG})).embedded == 6
    id = hybrid.get("/docs/a.md").id
    (folder / "a.md").rename(folder / "b.md")
    report = hybrid.index()
    assert (counts(report), report.embedded, hybrid.get("/docs/b.md").id) == ((0, 1, 0, 0), 0, id)
    assert hybrid.add(write_files(folder, {"b.md": LONG.replace("number 3", "three, made longer")})).embedded == 1
    assert hybrid.index(rebuild=True).embedded == 6
    assert hybrid.db_check().ok


def test_embedding_resumes_and_search_says_how_far_it_is(hybrid, folder):
    def interrupt(stage, done, total):
        if stage == "embedding" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hybrid.add(write_files(folder, {f"{number}.md": f"item {number}" for number in range(160)}), progress=interrupt)
    result = hybrid.search("item 7")
    assert result.stores[0].embedded == 0.8
    assert "80% is embedded" in result.notices[0]
    assert paths(result)[0] == "/docs/7.md"
    assert hybrid.index().embedded == 32


def test_hidden_ignored_dependency_and_credential_files_are_left_out(node, folder, tmp_path):
    unwanted = [".env", ".git/x.md", "node_modules/a.md", "env/pyvenv.cfg", "env/lib.py", "~$a.docx", "id_rsa", "k.pem"]
    unwanted += ["credentials.json", "a.log", "build/a.md", "sub/private.md", "drafts/a.md"]
    rules = {".gitignore": "\ufeff*.log\r\n!keep.log\r\n/build\r\n", "sub/.kithignore": "private.md"}
    write_files(
        folder, dict.fromkeys([*unwanted, "a.md", "keep.log", "sub/build/a.md", "secrets of bread.md"], "x") | rules
    )
    if CAN_LINK:
        (folder / "out.md").symlink_to(write_files(tmp_path / "outside", {"s.md": "x"}) / "s.md")
        (folder / "outdir").symlink_to(tmp_path / "outside")
    if not ON_WINDOWS:
        os.mkfifo(folder / "pipe.md")
    skipped = node.add(folder, exclude=["drafts"]).skipped
    assert [skip.path for skip in skipped] == ["/docs/credentials.json", "/docs/id_rsa", "/docs/k.pem"]
    assert listing(node) == ["/docs/a.md", "/docs/keep.log", "/docs/secrets of bread.md", "/docs/sub/build/a.md"]
    node.add(folder, include=["*.log"])
    assert listing(node) == ["/docs/keep.log"]


def test_a_source_inside_a_repository_follows_its_ignore_file_unless_that_ignores_it_all(node, folder):
    files = {
        ".git/HEAD": "",
        ".gitignore": "*.local.md\n/sub/out.md\nbuild/",
        "sub/a.local.md": "x",
        "sub/out.md": "x",
        "sub/a.md": "x",
        "build/b.md": "x",
    }
    node.add(write_files(folder, files) / "sub")
    node.add(folder / "build")
    assert listing(node) == ["/build/b.md", "/sub/a.md"]


def test_the_home_is_never_indexed(home):
    home.node.token()
    home.node.add(write_files(home.path.parent, {"a.md": "x"}))
    assert listing(home.node) == ["/homes/a.md"]


def test_odd_names_neither_collide_nor_crash(node, folder):
    names = [
        "A.md",
        "a.md",
        "é.md",
        "e\u0301.md",
        "a b#?%20.md",
        "new\nline.md",
        "\udce9.md",
        "\udce8.md",
        "\ufffdE9.md",
    ]
    if ON_WINDOWS:  # which allows no such names, nor two that differ only in case
        names = [name.replace("?", "") for name in names if name.isprintable() and name != "A.md"]
    node.add(write_files(folder, {name: f"word{number}" for number, name in enumerate(names)}))
    assert len(set(listing(node))) == len(names)
    for number in range(len(names)):
        result = node.search(f"word{number}")
        assert node.get(result.citations[0].path).text == f"word{number}"
        assert node.verify(result).citations[0].file == "unchanged"


@pytest.mark.parametrize("bare_mount_point", [False, True])
def test_a_source_that_vanishes_keeps_its_documents(node, folder, bare_mount_point):
    node.add(write_files(folder, {"a.md": "kept"}))
    delete_folder(folder)
    if bare_mount_point:
        folder.mkdir()
    node.index(rebuild=True)
    report = node.index()
    assert counts(report) == (0, 0, 0, 1)
    assert "documents are kept" in report.notices[0]
    assert node.get("/docs/a.md").text == "kept"
    assert node.status().skipped[0].skipped[0].path == "/docs"


def test_an_unreadable_subfolder_or_an_unplugged_drive_keeps_its_documents(node, folder, monkeypatch):
    node.add(write_files(folder, {"a.md": "x", "shut/b.md": "y", "usb/c.md": "z", "emptied/d.md": "w"}))
    with node.parts.catalogue.require("default").write() as snapshot:
        sources.save(snapshot.db, structs.replace(sources.require(snapshot.db, "docs"), mounts=("usb",)))
    (folder / "usb/c.md").unlink()
    (folder / "emptied/d.md").unlink()

    def scandir(path, real=os.scandir):
        if path.endswith("shut"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert sorted(skip.path for skip in node.index().skipped) == ["/docs/shut", "/docs/usb"]
    assert listing(node) == ["/docs/a.md", "/docs/shut/b.md", "/docs/usb/c.md"]


@pytest.mark.parametrize(("mishap", "reason"), [("kill", "crashed"), ("suspend", "timeout")])
def test_a_parser_that_crashes_or_hangs_costs_only_its_file(node, folder, monkeypatch, mishap, reason):
    def receive_first(child, seconds):
        monkeypatch.setattr(Child, "receive", receive)
        getattr(psutil.Process(child.process.pid), mishap)()
        return receive(child, 0.3 if reason == "timeout" else seconds)

    receive = Child.receive
    monkeypatch.setattr(Child, "receive", receive_first)
    report = node.add(write_files(folder, {"a.docx": samples.word(), "b.docx": samples.word()}))
    assert [(skip.path, skip.reason) for skip in report.skipped] == [("/docs/a.docx", reason)]
    assert node.get("/docs/a.docx").metadata == {"skipped": reason}
    assert "skipped" not in node.get("/docs/b.docx").metadata


def test_sources_of_one_name_or_inside_each_other_neither_clash_nor_double(node, tmp_path):
    outer = write_files(tmp_path / "one" / "notes", {"a.md": "x", "in/b.md": "y"})
    node.add([outer / "in", outer, write_files(tmp_path / "two" / "notes", {"a.md": "z"}), outer / "a.md"])
    assert listing(node) == ["/in/b.md", "/notes-2/a.md", "/notes/a.md"]
    node.remove_source(str(outer))
    assert listing(node) == ["/in/b.md", "/notes-2/a.md"]
    assert (outer / "a.md").exists()
    assert node.db_check().ok
    with pytest.raises(NotFoundError):
        node.index(outer / "a.md")
