import os
import tarfile
from contextlib import contextmanager
from pathlib import Path

import apsw
import pytest

from kith import Node
from kith.errors import BadInputError, ConflictError, RefusedError
from kith.store import schema
from kith.store.sqlite.migrations import Migration
from tests.homes import paths, states, write_files
from tests.systems import is_private

SECOND = Migration("ALTER TABLE notes ADD COLUMN colour TEXT", "ALTER TABLE notes DROP COLUMN colour")
RELEASED = sorted((Path(__file__).parents[1] / "data").glob("format-*.tar.xz"))


@contextmanager
def newer_kith(*steps):
    schema.MIGRATIONS.extend(steps)
    try:
        yield
    finally:
        del schema.MIGRATIONS[-len(steps) :]


def formats(node):
    return {each.name: each.format for each in node.db_status().databases}


@pytest.mark.parametrize("archive", RELEASED, ids=lambda path: path.name)
def test_a_home_of_each_released_format_opens_whole(archive, tmp_path):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    with Node(tmp_path / "home") as node:
        assert node.db_check().ok
        assert node.id().name == "ada"
        assert [node.get("/plan.md", version=number).text for number in (1, 2)] == [
            "First draft.\n",
            "Plant the beans in May.\n",
        ]
        assert node.get("/plan.md").tags == ("garden",)
        assert "Steep" in node.get("/plan.md").cites[0].snippet
        assert node.restore_note("/gone.md").version == 2
        assert paths(node.search("growing vegetables", mode="semantic"))[0] == "/plan.md"
        assert node.search("steep").citations[0].provenance.served == "mirror"
        own = node.grants().stores[0].readers
        assert [(each.name, [below.name for below in each.readers]) for each in own] == [("bob", ["carol"])]
        assert {peer.name: (peer.trust, peer.reads) for peer in node.list_peers().peers} == {
            "bob": (0.5, ["default"]),
            "carol": (1, ["default"]),
            "eve": (1, []),
        }
        assert node.verify((tmp_path / "citation.json").read_bytes()).verified


def test_an_upgrade_keeps_a_copy_and_an_older_kith_only_steps_it_down(home):
    home.node.put("/a.md", "kept")
    current = len(schema.MIGRATIONS)
    with newer_kith(SECOND), Node(home.path) as node:
        assert formats(node)["default"] == current
        assert node.db_migrate().ok
        assert formats(node)["default"] == current + 1
    with pytest.raises(ConflictError, match="newer kith"):
        home.node.put("/a.md", "through a connection that was already open")
    home.stop()
    before = (home.path / "stores/default.db").read_bytes()
    assert "kith db downgrade" in home.json("put", "/a.md", "x", code=4)["error"]["message"]
    assert (home.path / "stores/default.db").read_bytes() == before
    assert apsw.Connection(str(home.path / f"backups/default.db.v{current}")).pragma("user_version") == current
    home.run("db", "downgrade")
    assert home.node.get("/a.md").text == "kept"
    assert home.node.db_check().ok


def test_an_upgrade_that_fails_changes_nothing(home):
    home.node.put("/a.md", "kept")
    home.stop()
    with newer_kith(SECOND, Migration("DELETE FROM versions; SELECT nonsense")), pytest.raises(apsw.SQLError):
        home.node.db_migrate()
    assert formats(home.node)["default"] == len(schema.MIGRATIONS)
    assert home.node.db_check().ok


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM keywords",
        "DELETE FROM unembedded",
        "INSERT INTO vectors VALUES (99, x'00')",
        "UPDATE tree SET hash = zeroblob(32)",
        "UPDATE chunks SET start = 1",
        "UPDATE state SET seq = 1",
        "UPDATE blocks SET data = x''",
        "UPDATE texts SET data = x'00'",
        "DELETE FROM versions",
    ],
)
def test_the_check_notices_each_kind_of_damage(node, harm):
    node.put("/a.md", "some words")
    assert node.db_check().ok
    apsw.Connection(str(node.home / "stores/default.db")).execute(harm)
    assert not node.db_check().ok


def test_vacuum_returns_the_space_and_deleted_text_is_gone(home):
    home.serve().node.put("/keep.md", "ordinary")
    for number in range(12):
        home.node.put(
            f"/zanzibar{number}.md", "# zanzibar\n\n" + f"zanzibar {os.urandom(20).hex()}\n\n" * 2000, tags=["zanzibar"]
        )

    def stored():
        return b"".join(file.read_bytes() for file in (home.path / "stores").iterdir())

    home.node.db_vacuum()
    home.node.delete("/", recursive=True)
    home.node.put("/keep.md", "ordinary")
    before = stored()
    assert b"zanzibar" in before
    assert home.json("db", "vacuum")["ok"]
    assert b"zanzibar" not in stored()
    assert len(stored()) < len(before) / 2
    assert paths(home.node.search("ordinary")) == ["/keep.md"]
    assert home.node.db_check().ok


def test_a_restore_beside_the_daemon_revives_no_grant_and_friends_converge(homes, tmp_path):
    origin, kept, revoked, late = homes("origin").serve(), homes("kept"), homes("revoked"), homes("late")
    origin.node.put("/a.md", "before the backup")
    for friend in (kept, revoked):
        origin.introduce("default", friend, mirror=True)
    ticket = origin.node.share(["default"], "late").ticket
    origin.run("db", "backup", tmp_path / "backup")
    origin.node.put("/a.md", "after the backup")
    origin.node.revoke("default", "revoked")
    late.node.join(ticket)
    kept.node.mirror("origin/default")

    origin.run("db", "restore", tmp_path / "backup", code=6)
    aside = origin.json("db", "restore", tmp_path / "backup", "--yes")["kept_in"]
    assert [states(each.node.search("backup", peers=True))["origin/default"] for each in (kept, revoked, late)] == [
        "ok",
        "refused",
        "ok",
    ]
    with pytest.raises(RefusedError):
        homes("thief").node.join(ticket)
    kept.node.sync("origin/default")
    assert (
        kept.node.get("/a.md").text == origin.http("GET", "/v1/document?path=/a.md")[1]["text"] == "before the backup"
    )
    with Node(aside) as old:
        assert old.get("/a.md").text == "after the backup"


def test_a_backup_brings_a_lost_node_back_on_a_new_home(homes, folder, tmp_path):
    origin, friend, new = homes("origin").host(), homes("friend"), homes("new")
    origin.node.add(write_files(folder, {"a.md": "tea"}))
    origin.introduce("default", friend)
    backup = Path(origin.node.db_backup(tmp_path / "backup").file)
    assert is_private(backup)
    origin.node.put("/lost.md", "tea")
    friend.node.search("tea", peers=True)
    origin.stop()
    new.node.put("/own.md", "x", store="other")
    (tmp_path / "cut").write_bytes(backup.read_bytes()[:-50])
    with pytest.raises(BadInputError):
        new.node.db_restore(tmp_path / "cut")
    assert new.node.db_restore(backup, yes=True).replaces == ["this node's key"]
    new.host()
    assert paths(friend.node.search("tea", peers=True)) == ["/docs/a.md"]
    assert new.node.db_check().ok


def test_when_revocations_cannot_be_read_a_restore_revives_nothing(homes, tmp_path):
    origin, friend = homes("origin").host(), homes("friend")
    origin.node.put("/a.md", "x")
    origin.introduce("default", friend)
    origin.node.db_backup(tmp_path / "backup")
    origin.stop()
    (origin.path / "node.db").write_bytes(b"x" * 5000)
    assert "Share your stores again" in origin.node.db_restore(tmp_path / "backup").notices[0]
    assert origin.node.grants().stores == []
