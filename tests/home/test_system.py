"""What differs between systems. Where this one lacks a thing, the test stands in for the system's answer."""

import os
import platform
import stat
import sys
import threading
from types import SimpleNamespace

import psutil
import pytest
import watchfiles
from hypothesis import given
from hypothesis import strategies as st

from kith.api.indexing import read_places
from kith.daemon.folder_events import FolderEvents
from kith.errors import BadInputError
from kith.home.system import disk
from kith.home.system.names import safe_file_name
from kith.ingest.pipeline import reader
from kith.ingest.sources import folder as scanning
from kith.ingest.sources import originals
from kith.ingest.sources.layout import Place
from tests.homes import paths, write_files
from tests.systems import ON_WINDOWS, not_on_windows, only_on_windows

NAMES = st.lists(st.text("aé 日#%&+;=", min_size=1, max_size=6), min_size=1, max_size=4)


@given(NAMES)
def test_a_place_survives_being_a_uri_and_being_a_name_in_a_source(names):
    root, relative = os.fsencode(os.path.abspath(os.sep + "root")), os.fsencode("/".join(names))
    location = disk.joined(root, relative)
    assert disk.location_in(disk.file_uri(location)) == location
    assert disk.relative_to(root, location) == relative
    assert disk.relative_to(root[:-1], location) is None


def test_a_file_that_is_evicted_to_the_cloud_keeps_its_text_and_is_not_opened(node, folder, monkeypatch):
    node.add(write_files(folder, {"a.md": "walnut"}))
    write_files(folder, {"a.md": "what opening would download", "b.md": "the same"})
    monkeypatch.setattr(reader, "is_only_in_the_cloud", lambda location: True)
    assert ["in the cloud" in skip.detail for skip in node.index().skipped] == [True, True]
    assert paths(node.search("walnut")) == ["/docs/a.md"]
    assert node.search("download").citations == []
    monkeypatch.undo()
    assert node.index().skipped == []
    assert paths(node.search("download")) == ["/docs/a.md"]


def test_sharing_originals_downloads_no_file_that_was_evicted(homes, folder, monkeypatch):
    node, opened, open_regular = homes("ada").host().node, [], originals.open_regular
    node.add(write_files(folder, {"evicted.md": "walnut", "here.md": "hazel"}))
    monkeypatch.setattr(originals, "is_only_in_the_cloud", lambda location: location.endswith(b"evicted.md"))
    monkeypatch.setattr(originals, "open_regular", lambda location: opened.append(location) or open_regular(location))
    node.share(["default"], "bob", originals=True)
    assert opened == [os.fsencode(folder / "here.md")]


def test_where_case_is_ignored_a_file_that_is_renamed_in_case_alone_is_not_kept_twice(node, folder, monkeypatch):
    node.add(write_files(folder, {"plan.md": "walnut"}))
    (folder / "plan.md").rename(folder / "other").rename(folder / "Plan.md")  # Wine cannot do it in one step
    if not disk.IGNORES_CASE:  # answer as a Mac does
        monkeypatch.setattr(scanning, "IGNORES_CASE", True)
        monkeypatch.setattr(scanning, "openable", lambda path: os.fsdecode(path).replace("plan.md", "Plan.md"))
    heard = [Place("docs", "plan.md"), Place("docs", "Plan.md")]
    read_places(node.parts, node.parts.catalogue.require("default"), heard)
    assert [each.path for each in node.list_documents(recursive=True).entries] == ["/docs/Plan.md"]


@pytest.mark.parametrize(
    ("system", "name", "status", "hidden", "evicted"),
    [
        ("darwin", "Library", {"st_flags": stat.UF_HIDDEN}, True, False),
        ("darwin", "Photos Library.photoslibrary", {}, True, False),
        ("darwin", "Notes.app", {}, True, False),
        ("darwin", "My library", {}, False, False),
        ("darwin", "a.pdf", {"st_flags": 0x40000000}, False, True),
        ("win32", "AppData", {"st_file_attributes": stat.FILE_ATTRIBUTE_HIDDEN}, True, False),
        ("win32", "My Music", {"st_reparse_tag": 0xA0000003}, True, False),
        ("win32", "a.pdf", {"st_file_attributes": 0x400420, "st_reparse_tag": 0x9000601A}, False, True),
    ],
)
def test_each_systems_marks_are_understood(monkeypatch, system, name, status, hidden, evicted):
    answer = SimpleNamespace(st_mode=stat.S_IFDIR, **status)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(os, "stat", lambda path: answer)
        patch.setattr(os, "lstat", lambda path: answer)
        found = disk.is_kept_from_view(name), disk.is_only_in_the_cloud(name.encode())
    assert found == (hidden, evicted)


@not_on_windows("WSL is Linux")
def test_under_wsl_only_a_windows_drive_is_polled_and_that_seldom(tmp_path, monkeypatch):
    write_files(tmp_path, {"mnt/c/docs/a.md": "x", "mnt/code/a.md": "x"})
    drive, asked = SimpleNamespace(mountpoint=str(tmp_path / "mnt/c"), fstype="9p"), []
    monkeypatch.setattr(platform, "release", lambda: "6.6.87.2-microsoft-standard-WSL2")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [drive])
    monkeypatch.setattr(watchfiles, "watch", lambda *paths, **options: asked.append(options))
    for folder in ("mnt/code", "mnt/c/docs"):
        FolderEvents(threading.Event()).watch([os.fsencode(tmp_path / folder)])
    assert [options["force_polling"] for options in asked] == [False, True]
    assert asked[1]["poll_delay_ms"] >= 5000


def test_stores_cannot_differ_only_in_case_so_a_backup_restores_anywhere(node):
    node.put("/a.md", "text", store="notes")
    with pytest.raises(BadInputError, match="named notes"):
        node.put("/b.md", "text", store="Notes")
    assert [each.path for each in node.list_documents(store="notes").entries] == ["/a.md"]


def test_a_friends_file_with_a_long_name_is_put_where_any_windows_program_can_open_it():
    folder = "C:\\Users\\augusta.ada.king-noel.OFFICE\\AppData\\Local\\kith\\originals\\" + "0" * 32
    name = safe_file_name("minutes of the meeting " * 11 + "of May.pdf")
    assert name.endswith("of May.pdf")
    assert len(f"{folder}\\{name}") < 260


def test_a_place_of_another_system_is_told_from_one_of_this():
    assert disk.is_of_another_system(b"/home/ada/docs" if ON_WINDOWS else b"C:\\Users\\ada\\docs")
    assert not disk.is_of_another_system(os.fsencode(os.getcwd()))


@only_on_windows
def test_long_paths_are_read_and_hidden_folders_are_not(node, folder):
    import win32api

    deep = "/".join(["a folder with quite a long name, as they often have"] * 6) + "/a.md"
    write_files(f"\\\\?\\{folder}", {deep: "walnut", "AppData/b.md": "walnut, hidden"})
    win32api.SetFileAttributes(str(folder / "AppData"), stat.FILE_ATTRIBUTE_HIDDEN)
    node.add(folder)
    node.index(folder / "AppData" / "b.md")
    assert paths(node.search("walnut")) == [f"/docs/{deep}"]


@only_on_windows
def test_a_file_with_a_long_path_or_a_devices_name_is_read_verified_and_given_whole(node, folder):
    names = ["aux.md", "con/a.md", "/".join(["a folder with quite a long name, as they often have"] * 6) + "/a.md"]
    write_files(f"\\\\?\\{folder}", dict.fromkeys(names, "walnut"))
    assert node.add(folder).added == len(names)
    for name in names:
        result = node.search("walnut", path=f"/docs/{name}")
        assert [each.file for each in node.verify(result).citations] == ["unchanged"]
        assert node.original(f"/docs/{name}").size == len("walnut")


@only_on_windows
def test_no_name_of_a_store_or_a_note_reaches_a_device_or_leaves_its_folder(node, tmp_path):
    with pytest.raises(BadInputError, match="device"):
        node.add_store("aux")
    ids = {node.put(path, "text").id for path in ("/nul.md", "/..\\out.md", "/a/C:x.md")}
    node.dump_files(tmp_path / "dump")
    assert {each.stem for each in (tmp_path / "dump").iterdir()} == {*ids, "notes"}
    assert not (tmp_path / "out.md").exists()
