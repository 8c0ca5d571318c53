"""A machine that is short of disk space, or of file descriptors."""

import logging
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.homes import Home, listing, wait_for, write_files
from tests.systems import ON_WINDOWS, not_on_windows

STORES = 60
FEW_DESCRIPTORS = [] if ON_WINDOWS else ["sh", "-c", 'ulimit -n 128 && exec "$@"', "sh"]


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    home = Home(disk / "home")
    yield home
    home.close()
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(home):
    with suppress(OSError), open(home.path.parent / "filler", "ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def hits(home, query):
    return [hit["path"] for hit in home.json("search", query)["citations"]]


@pytest.mark.parametrize("ended", ["cleanly", "by a kill", "not at all"])
def test_a_full_disk_can_be_read_backed_up_and_cleared(small_disk, folder, tmp_path, ended):
    home = small_disk
    home.run("add", write_files(folder, {"a.md": "green tea"}), "-s", "big")
    home.run("put", "/note.md", "black coffee")
    if ended != "cleanly":  # the latest write is then in the WAL alone
        home.serve().node.put("/note.md", "white coffee")
        home.node.close()
    if ended == "by a kill":
        home.stop(kill=True)
        for index in home.path.rglob("*-shm"):
            index.unlink()
    fill(home)
    assert hits(home, "tea") == ["/docs/a.md"]
    assert home.json("get", "/note.md")["text"] == ("black coffee" if ended == "cleanly" else "white coffee")
    assert "full" in home.json("put", "/new.md", os.urandom(50_000).hex(), code=5)["error"]["message"]
    assert home.json("db", "backup", tmp_path / "backup.zip")["stores"] == ["big", "default"]
    fill(home)
    home.run("store", "remove", "big", "--yes")
    assert not (home.path / "stores/big.db").exists()
    wait_for(lambda: shutil.disk_usage(home.path).free > 100_000)
    restored = Home(tmp_path / "restored")
    restored.run("db", "restore", tmp_path / "backup.zip", "--yes")
    assert restored.json("get", "/note.md")["text"] == home.json("get", "/note.md")["text"]
    restored.close()


def test_removing_a_shared_store_from_a_full_disk_still_ends_its_tickets(small_disk, folder):
    home = small_disk
    home.node.add(write_files(folder, {"a.md": os.urandom(200_000).hex()}), store="big")
    home.serve().json("share", "big", "--to", "bob")
    home.stop()
    fill(home)
    home.run("store", "remove", "big", "--yes")
    assert "bob" not in home.run("grants").stdout.decode()


def test_a_folder_that_was_searched_before_is_searched_on_a_full_disk(small_disk, folder):
    home = small_disk
    home.run("search", "--in", write_files(folder, {"a.md": "green tea"}), "tea")
    write_files(folder, {"b.md": "more tea"})
    fill(home)
    done = home.run("search", "--in", folder, "tea")
    assert "a.md" in done.stdout.decode()
    assert "full" in done.stderr.decode()


@not_on_windows("nothing there limits the size of a process's files")
def test_a_home_is_read_by_a_process_that_may_write_nothing(home):
    """Much as on a full disk, and it needs no right to mount one."""
    import resource

    home.run("put", "/note.md", "black coffee")
    home.stop()
    home.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    found = home.json("search", "coffee", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert [hit["path"] for hit in found["citations"]] == ["/note.md"]


def test_commits_reach_the_drive_itself_on_macos(node):
    node.add_store("default")
    with node.parts.catalogue.require("default").database.connection() as db:
        assert db.pragma("fullfsync") == 1


def test_a_home_with_more_stores_than_descriptors_gives_the_same_hits_and_keeps_indexing(homes, folder):
    home = homes("a", model="default")
    for number in range(STORES - 1):
        home.node.put("/a.md", f"Shelf {number} holds tea and {'books ' * (number % 7)}", store=f"s{number:03}")
    home.node.add(write_files(folder, {"best.md": "Green tea"}), store="zz")
    expected = [(hit.store, hit.score.fused) for hit in home.node.search("green tea").citations]
    home.stop()
    home.prefix = FEW_DESCRIPTORS
    result = home.json("search", "green tea")
    assert result["notices"] == []
    assert [(hit["store"], hit["score"]["fused"]) for hit in result["citations"]] == expected
    assert home.json("db", "check")["ok"]

    home.serve()
    write_files(folder, {"new.md": "oolong"})
    wait_for(lambda: "/docs/new.md" in listing(home.node, "zz"))
    with ThreadPoolExecutor(6) as clients:
        replies = list(clients.map(lambda _: home.http("POST", "/v1/search", {"query": "green tea"}), range(6)))
    for status, result in replies:
        assert status == 200
        assert [store for store in result["stores"] if store["state"] != "ok"] == []
        assert result["citations"][0]["store"] == "zz"
    assert "cannot" not in (home.path / "test.log").read_text()


def test_a_store_made_in_the_place_of_a_closed_one_is_not_searched_with_its_arrays(home, folder):
    home.node.put("/a.md", "tea")
    assert home.node.search("tea").citations
    home.node.parts.catalogue.require("default").database.close()  # as the pool does, to make room
    path = home.path / "stores/default.db"
    home.run("put", "/b.md", "coffee " * 900, "-s", "other")
    path.write_bytes((home.path / "stores/other.db").read_bytes())  # the same inode, as when one is used again
    assert len(home.node.search("coffee", stores=["default"]).citations) == len(
        home.node.search("coffee", stores=["other"]).citations
    )


def test_a_lasting_fault_is_logged_once_in_a_while():
    from kith.support.repeats import RepeatFilter

    def logged(text, at):
        record = logging.makeLogRecord({"msg": text, "levelno": logging.WARNING, "created": at})
        return [record.getMessage()] if limit.filter(record) else []

    limit = RepeatFilter()
    assert [line for second in range(500) for line in logged("disk full", 1e9 + second)] == ["disk full"]
    assert len([line for number in range(500) for line in logged(f"store {number}", 1e9 + 500)]) == 99
    assert logged("disk full", 1e9 + 700) == ["disk full (900 earlier lines were left out)"]


def test_unused_folder_stores_expire_unless_they_hold_something_of_their_own(homes, tmp_path):
    home, names = homes("a").host(), {}
    home.node.add(write_files(tmp_path / "unused", {"a.md": "unused"}), store="mine-0123abcd")
    for word in ("unused", "found", "noted", "shared", "extended"):
        names[word], _ = home.node.index_folder(write_files(tmp_path / word, {"a.md": word}))
    home.node.put("/note.md", "kept", store=names["noted"])
    home.node.share([names["shared"]], "bob")
    home.node.add(write_files(tmp_path / "more", {"b.md": "more"}), store=names["extended"])
    assert home.node.index().notices == []
    for file in (home.path / "stores").glob(".*"):
        os.utime(file, (1e9, 1e9))
    assert home.node.search("found").citations[0].store == names["found"]

    other, report = home.node.index_folder(tmp_path / "more")
    gone = names.pop("unused")
    assert {store.name for store in home.node.list_stores().stores} == {*names.values(), other, "mine-0123abcd"}
    assert gone in report.notices[0]
    assert list((home.path / "stores").glob(f"*{gone}*")) == []
    assert (tmp_path / "unused/a.md").exists()


def test_a_database_that_is_busy_as_it_is_opened_is_waited_for_though_sqlite_does_not_wait(tmp_path, monkeypatch):
    import apsw

    from kith.store.sqlite.database import connect

    (holder := apsw.Connection(str(tmp_path / "notes.db"))).execute("CREATE TABLE notes (text); BEGIN EXCLUSIVE")

    def give_up(tries):
        holder.close()
        return False

    class Impatient(apsw.Connection):
        def set_busy_handler(self, handler):
            super().set_busy_handler(give_up)

    monkeypatch.setattr(apsw, "Connection", Impatient)
    assert connect(tmp_path / "notes.db", None).pragma("journal_mode") == "wal"


def test_a_database_left_unused_is_closed_where_open_files_cannot_be_deleted(tmp_path):
    import apsw

    from kith.store.sqlite.pool import Pool

    pool = Pool(most_idle_seconds=0.1)
    assert pool.borrow("notes") is None
    db = apsw.Connection(str(tmp_path / "notes.db"))
    db.execute("PRAGMA journal_mode = wal; CREATE TABLE notes (text)").fetchall()
    wal = tmp_path / "notes.db-wal"  # SQLite deletes it as the last connection closes
    assert wal.exists()
    pool.give_back("notes", db)
    wait_for(lambda: not wal.exists())
    assert pool.borrow("notes") is None
