import random
import shutil

import pytest
from msgspec import structs

from kith.errors import RefusedError, UnavailableError
from kith.peers.server import replies
from kith_protocol import messages
from tests.homes import paths, states
from tests.peers.test_asking import tamper


def converged(origin, friend):
    return friend.node.manifest("alice/notes").root == origin.node.manifest("notes").root and friend.node.db_check().ok


def test_a_mirror_is_searched_offline_with_the_origins_vectors_and_shows_its_age(homes):
    alice, bob = homes("alice", model="default").host(), homes("bob", model="default")
    alice.node.put("/pasta.md", "Boil the spaghetti. See [[sauce]].", store="notes")
    alice.node.put("/sauce.md", "Crush tomatoes.", store="notes")
    alice.introduce("notes", bob, mirror=True)
    assert bob.node.mirror("alice/notes").embedded == 0
    alice.stop()
    for peers in (False, True):
        result = bob.node.search("italian noodles", peers=peers)
        hit = result.citations[0]
        assert (hit.path, hit.provenance.served, hit.untrusted) == ("/pasta.md", "mirror", True)
        assert hit.provenance.synced_at
        assert hit.score.semantic
        assert bob.node.verify(result).verified
    assert bob.node.links("/sauce.md").backlinks[0].path == "/pasta.md"
    with pytest.raises(RefusedError):
        bob.node.put("/x.md", "x", store="alice/notes")


def test_a_mirror_follows_random_edits_moves_and_deletions(alice, bob):
    draw, held = random.Random(3), set()
    for round in range(8):
        for step in range(draw.randrange(1, 12)):
            path, other = (f"/n{number}.md" for number in draw.sample(range(10), 2))
            if path not in held or draw.random() < 0.3:
                alice.node.put(
                    path,
                    f"# h\n\nr{round} s{step} é\n" * draw.choice([0, 1, 90]) + " " * draw.choice([0, 120_000]),
                    store="notes",
                )
                held.add(path)
            elif other in held:
                alice.node.delete(path, store="notes")
                held.remove(path)
            else:
                alice.node.move(path, other, store="notes")
                held ^= {path, other}
        bob.node.mirror("alice/notes")
        assert converged(alice, bob)


def test_a_sync_fetches_only_what_changed(alice, bob):
    alice.node.load(
        (b'{"path": "/%d.md", "body": "note %d"}' % (at, at) for at in range(2000)), store="notes", yes=True
    )
    assert bob.node.mirror("alice/notes").added == 2002
    alice.node.put("/7.md", "edited", store="notes")
    (report,) = bob.node.sync().stores
    assert (report.added, report.updated) == (0, 1)
    assert report.received < 1000
    assert converged(alice, bob)


def test_a_sync_resumes_and_is_never_half_applied_though_the_origin_changes(alice, bob, monkeypatch):
    monkeypatch.setattr(replies, "PAGE_BYTES", replies.PIECE_BYTES + 1)
    bob.node.mirror("alice/notes")
    for number in range(20):
        alice.node.put(f"/{number}.md", "fresh " * 400, store="notes")

    def interrupt(stage, done, total):
        if done > 17:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bob.node.sync(progress=interrupt)
    assert bob.node.search("fresh").citations == []
    assert bob.node.db_check().ok
    alice.node.delete("/3.md", store="notes")
    (report,) = bob.node.sync().stores
    assert report.added == 19
    assert report.received < 10 * 2400 + 4000
    assert converged(alice, bob)


def test_a_rollback_is_refused_and_a_later_head_is_followed(alice, bob, tmp_path):
    alice.stop()
    shutil.copy(alice.path / "stores/notes.db", tmp_path / "old.db")
    alice.host().node.put("/memo.md", "later words", store="notes")
    bob.node.mirror("alice/notes")
    alice.stop()
    shutil.copy(tmp_path / "old.db", alice.path / "stores/notes.db")
    alice.host()
    with pytest.raises(RefusedError, match="rollback"):
        bob.node.sync("alice/notes")
    assert states(bob.node.search("tea", peers=True)) == {"alice/notes": "invalid"}
    assert paths(bob.node.search("later")) == ["/memo.md"]
    alice.node.put("/other.md", "moving on", store="notes")
    bob.node.sync("alice/notes")
    assert converged(alice, bob)


@pytest.mark.parametrize("fault", ["text", "missing"])
def test_a_copy_that_is_not_what_was_signed_leaves_no_mirror(alice, bob, monkeypatch, fault):
    def change(reply):
        first = structs.replace(reply.pieces[0], text=reply.pieces[0].text.upper())
        return structs.replace(reply, pieces=(first,) * (fault == "text") + reply.pieces[1:])

    tamper(monkeypatch, alice, messages.Synced, change)
    with pytest.raises(RefusedError, match="does not verify"):
        bob.node.mirror("alice/notes")
    assert bob.node.list_stores().stores[0].kind == "remote"


@pytest.mark.parametrize("learns", ["sync", "search"])
def test_a_node_that_learns_of_its_revocation_deletes_its_mirror(alice, bob, learns):
    bob.node.mirror("alice/notes")
    alice.node.revoke("notes", "bob")
    bob.node.sync() if learns == "sync" else bob.node.search("tea", peers=True)
    assert bob.node.search("tea").citations == []
    assert list(bob.path.glob("mirrors/[!.]*")) == []


def test_a_mirror_needs_the_right_has_a_size_limit_and_is_never_served(homes, alice, bob):
    small, plain = homes("small", settings="mirror_limit_mb = 1"), homes("plain")
    alice.introduce("notes", small, mirror=True)
    bob.host().introduce("alice/notes", plain)
    bob.node.mirror("alice/notes")
    bob.node.put("/a.md", "x")
    bob.introduce("default", plain)
    store, transport = bytes.fromhex(alice.node.manifest("notes").id), plain.node.parts.dialler.transport()
    for home, request in (
        (alice, messages.Sync(store, 0, messages.Cursor(), "")),
        (bob, messages.Read(store, "/memo.md", 0)),
    ):
        reply = transport.request(
            home.node.parts.identity.key, home.hosting.addresses, messages.write_message(request), 20
        )
        assert messages.read_reply(reply.result(), messages.Part) == messages.Failure("refused")
    alice.node.put("/big.md", "word " * 300_000, store="notes")
    with pytest.raises(UnavailableError, match="too large"):
        small.node.mirror("alice/notes")
