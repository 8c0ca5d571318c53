"""The watcher reads what has changed, and nothing else."""

import itertools
import shutil
import threading
import time

import pytest

from kith.api.indexing import read_places
from kith.daemon.folder_events import FolderEvents
from kith.daemon.watching import Watcher
from tests.homes import listing, wait_for, write_files
from tests.systems import not_on_windows, not_under_wine


class Watch:
    def __init__(self, node):
        self.node, self.parts, self._stop = node, [], threading.Event()
        watcher = Watcher(lambda: [node.parts.catalogue.require("default")], self._read, self._stop)
        self._thread = threading.Thread(target=watcher.run)

    def __enter__(self):
        self._thread.start()
        wait_for(lambda: self.parts)
        self.parts.clear()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    def _read(self, store, places):
        read_places(self.node.parts, store, places)
        self.parts += [place.part for place in places]

    def until(self, *names):
        wait_for(lambda: listing(self.node) == sorted(names))


def test_changes_that_the_rules_leave_out_cause_no_reading(node, folder):
    ignored = ["a.log", "sub/b.log", "node_modules/x/a.md", "private/a.md", "env/a.py", ".git/index", "a.md.part"]
    write_files(folder, dict.fromkeys([*ignored, "env/pyvenv.cfg", "sub/a.md"], "x") | {".gitignore": "*.log"})
    node.add(folder, exclude=["private/"])
    with Watch(node) as watch:
        write_files(folder, dict.fromkeys([*ignored, "sub/last.md"], "y"))
        watch.until("/docs/sub/a.md", "/docs/sub/last.md")
        assert set(wait_for(lambda: watch.parts)) == {"sub/last.md"}


def test_an_ignore_file_above_the_source_is_followed(node, folder):
    node.add(write_files(folder, {".git/HEAD": "", "sub/a.md": "x", "sub/b.md": "y"}) / "sub")
    with Watch(node) as watch:
        write_files(folder, {".gitignore": "b.md"})
        watch.until("/sub/a.md")


@not_under_wine("Wine gives no notice of changes in the subfolders of a watched folder")
def test_folders_that_are_made_moved_or_made_anew_are_watched(node, folder):
    node.add(write_files(folder, {"a.md": "x", "old/b.md": "y"}))
    id = node.get("/docs/old/b.md").id
    with Watch(node) as watch:
        (folder / "old").rename(folder / "new")
        watch.until("/docs/a.md", "/docs/new/b.md")
        assert node.get("/docs/new/b.md").id == id
        shutil.rmtree(folder / "new")
        write_files(folder, {"new/deep/c.md": "z"})
        watch.until("/docs/a.md", "/docs/new/deep/c.md")
        write_files(folder, {"new/deep/d.md": "w", "new/e.md": "v"})
        watch.until("/docs/a.md", "/docs/new/deep/c.md", "/docs/new/deep/d.md", "/docs/new/e.md")


def test_a_file_that_is_moved_just_after_a_costly_read_keeps_its_id(node, folder, monkeypatch):
    node.add(write_files(folder, {"a.md": "first"}))
    id = node.get("/docs/a.md").id
    with Watch(node) as watch:
        monkeypatch.setattr(time, "thread_time", itertools.count().__next__)  # each read seems to take a second
        write_files(folder, {"a.md": "second"})
        wait_for(lambda: watch.parts)
        (folder / "a.md").rename(folder / "b.md")
        wait_for(lambda: "b.md" in watch.parts)
        assert listing(node) == ["/docs/b.md"]
        assert node.get("/docs/b.md").id == id


def test_a_file_that_is_moved_into_a_folder_before_that_is_watched_keeps_its_id(node, folder, monkeypatch):
    def move_first(events, folders, watch=FolderEvents.watch):
        if (folder / "new").exists() and (folder / "a.md").exists():
            (folder / "a.md").rename(folder / "new/a.md")
        watch(events, folders)

    node.add(write_files(folder, {"a.md": "first"}))
    id = node.get("/docs/a.md").id
    monkeypatch.setattr(FolderEvents, "watch", move_first)
    with Watch(node) as watch:
        (folder / "new").mkdir()
        watch.until("/docs/new/a.md")
        assert node.get("/docs/new/a.md").id == id


@pytest.mark.parametrize("name", ["b.md", pytest.param("\udce9.md", marks=not_on_windows("its names are not bytes"))])
def test_a_single_file_and_an_odd_name_are_followed(node, folder, tmp_path, name):
    node.add([write_files(folder, {"a.md": "x"}), write_files(tmp_path, {"single.md": "y"}) / "single.md"])
    with Watch(node) as watch:
        write_files(folder, {name: "z"})
        (tmp_path / "single.md").unlink()
        watch.until("/docs/a.md", "/docs/" + name.replace("\udce9", "\ufffdE9"))
