"""Sharing between real processes, through the command line."""

import json
import subprocess

from tests.homes import wait_for, write_files
from tests.systems import NO_GRAPHICS, TERMINATED, freeze


def searched(home, *more):
    result = home.json("search", "steeping tea", "--peers", *more)
    return result, {each["store"]: each["state"] for each in result["stores"]}


def test_a_friend_of_a_friend_searches_verifies_and_is_cut_off(homes, folder):
    a, b, c = (homes(name, model="default") for name in "abc")
    a.run("add", write_files(folder, {"tea.md": "# Tea\r\n\r\nSteep it for three minutes.\r\n"}), "-s", "notes")
    a.serve()
    shared = a.run("share", "notes", "--to", "b", "--depth", "1")
    assert shared.stdout.count(b"\n") == 1
    assert b"1 document" in shared.stderr
    b.run("join", shared.stdout.decode())
    c.run("join", b.json("share", "a/notes", "--to", "c")["ticket"])
    result, states = searched(c)
    (hit,) = result["citations"]
    assert states == {"a/notes": "ok"}
    assert hit["score"]["semantic"]
    assert hit["untrusted"]
    assert [hit["provenance"][name] for name in ("served", "verified")] == ["live", True]
    assert "a → b → you" in c.run("search", "tea", "-s", "a/notes").stdout.decode()
    assert c.run("get", hit["uri"]).stdout == (folder / "tea.md").read_bytes()
    assert a.run("grants").stdout.decode() == "notes\n└── b (depth 1)\n    └── c\n"

    assert a.json("revoke", "notes", "--from", "b")["cut_off"] == ["b", "c"]
    assert searched(c)[1] == searched(b)[1] == {"a/notes": "refused"}
    c.run("get", hit["uri"], code=6)
    assert a.stop() == TERMINATED
    assert (a.path / "test.log").read_text().replace(NO_GRAPHICS, "") == ""
    assert b"verified" in homes("stranger").run("verify", "-", input=json.dumps(result).encode()).stdout


def test_two_keys_racing_for_one_ticket_yield_one_grant(homes):
    origin = homes("a").serve()
    origin.node.put("/a.md", "x")
    ticket = origin.node.share(["default"], "friend").ticket
    racers = [homes(name).start("join", ticket, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for name in "bc"]
    assert sorted(racer.wait() for racer in racers) == [0, 6]
    assert len(origin.node.grants().stores[0].readers) == 1


def test_a_frozen_peer_times_out_and_the_others_still_answer(homes, alice, bob):
    frozen = homes("frozen").serve()
    frozen.node.put("/a.md", "tea")
    frozen.introduce("default", bob)
    assert len(bob.node.search("tea", peers=True).citations) == 3
    freeze(frozen.daemon)
    for _ in ("on a kept connection", "on a new one"):
        result = bob.node.search("tea", peers=True, timeout=3)
        assert [each.state for each in result.stores] == ["ok", "timeout"]
        assert len(result.citations) == 2


def test_the_daemon_finishes_a_join_and_syncs_on_its_own(homes, alice):
    ticket, friend = alice.node.share(["notes"], "bob", mirror=True).ticket, homes("bob")
    alice.stop()
    assert friend.json("join", ticket)["stores"][0]["state"] == "pending"
    with (friend.path / "config.toml").open("a") as config:
        config.write("sync_seconds = 1\n")
    friend.serve()
    alice.host()
    wait_for(lambda: friend.node.list_stores().stores)
    friend.node.mirror("alice/notes")
    alice.node.put("/new.md", "rooibos", store="notes")
    wait_for(lambda: friend.node.search("rooibos").citations)
