"""`kith new`: what friends have added or changed since the last look."""

import pytest

from kith.peers.calls import Dialler
from kith.peers.server.answering import Answerer
from tests.homes import write_files


def listed(news):
    return [(each.store, each.path, each.change) for each in news.documents]


@pytest.fixture
def caught_up(alice, bob):
    bob.node.mirror("alice/notes")
    assert {each.path for each in bob.node.new().documents} == {"/docs/tea.md", "/memo.md"}
    return bob


def test_it_lists_what_was_added_or_changed_since_the_last_look_and_asks_nobody(alice, caught_up, monkeypatch):
    node = caught_up.node
    alice.node.put("/memo.md", "Oolong is rolled by hand.", store="notes")
    alice.node.put("/mate.md", "# Mate\n\nServed in a gourd.", store="notes")
    assert listed(node.new()) == []
    (report,) = node.sync().stores
    assert sorted((each.path, each.change) for each in report.arrived) == [
        ("/mate.md", "added"),
        ("/memo.md", "changed"),
    ]
    monkeypatch.setattr(Dialler, "call", None)
    expected = [("alice/notes", "/mate.md", "added"), ("alice/notes", "/memo.md", "changed")]
    assert listed(node.new(mark=False)) == expected
    news = node.new()
    assert listed(news) == expected
    assert (news.documents[0].title, news.documents[0].provenance.origin.name) == ("Mate", "alice")
    assert listed(node.new()) == []
    assert len(node.new(since="1d").documents) == 3


def test_a_deletion_a_move_or_a_new_mirror_is_not_news(alice, caught_up):
    alice.node.put("/last.md", "It takes the slot of what is deleted.", store="notes")
    caught_up.node.new(peers=True)
    alice.node.delete("/memo.md", store="notes")
    alice.node.move("/last.md", "/moved.md", store="notes")
    assert listed(caught_up.node.new(peers=True)) == []
    caught_up.node.drop_mirror("alice/notes")
    assert listed(caught_up.node.new(peers=True)) == []
    caught_up.node.mirror("alice/notes")
    assert listed(caught_up.node.new()) == []


def test_a_store_without_a_mirror_is_asked_only_with_peers_and_shows_its_share_path(homes, alice, bob):
    carol = homes("carol")
    bob.introduce("alice/notes", carol)
    assert "--peers" in carol.node.new().notices[0]
    assert len(carol.node.new(peers=True).documents) == 2
    alice.node.put("/mate.md", "Served in a gourd.", store="notes")
    shown = carol.run("new", "--peers").stdout.decode()
    assert "alice/notes:/mate.md" in shown
    assert "added just now, alice → bob → you" in shown
    assert carol.json("new", "--peers")["documents"] == []


def test_the_order_is_by_trust_and_time_and_the_silenced_are_left_out(homes, alice, caught_up):
    node, dave = caught_up.node, homes("dave").host()
    alice.node.put("/older.md", "a", store="notes")
    dave.node.put("/newer.md", "b")
    dave.introduce("default", caught_up)

    def paths():
        return [each.path for each in node.new(peers=True, mark=False).documents]

    assert paths() == ["/newer.md", "/older.md"]
    node.update_peer("alice", trust=2)
    assert paths() == ["/older.md", "/newer.md"]
    node.update_peer("alice", muted=True)
    assert paths() == ["/newer.md"]


@pytest.mark.parametrize("mirrored", [True, False])
@pytest.mark.parametrize("layout", ["import/{n}.md", "{n}/scan.md"], ids=["one folder", "many folders"])
def test_one_import_does_not_bury_the_rest(homes, alice, bob, tmp_path, mirrored, layout):
    dave = homes("dave").host()
    dave.node.put("/from-dave.md", "an old find")
    dave.introduce("default", bob)
    if mirrored:
        bob.node.mirror("alice/notes")
    files = {layout.format(n=n): f"receipt {n}" for n in range(80)}
    alice.node.add(write_files(tmp_path / "bulk", files), store="notes", yes=True)
    news = bob.node.new(peers=True)
    assert {"/from-dave.md", "/memo.md", "/docs/tea.md"} <= {each.path for each in news.documents[:10]}
    assert (len(news.documents), news.more) == (20, {"alice/notes": 63})


@pytest.mark.parametrize("mirrored", [True, False])
def test_a_query_keeps_what_is_relevant_and_never_leaves_the_machine(homes, monkeypatch, mirrored):
    alice, bob = homes("alice", model="default").host(), homes("bob", model="default")
    alice.node.put("/old.md", "Sourdough bread needs a starter.")
    alice.introduce("default", bob, mirror=True)
    if mirrored:
        bob.node.mirror("alice/default")
    bob.node.new(peers=True)
    alice.node.put("/loaf.md", "Knead the dough, let it rise overnight, and bake the loaf in a hot oven.")
    alice.node.put("/bike.md", "Oil the chain and check the brakes.")
    sent, answer = {}, Answerer.answer

    def recorded(self, key, request):
        sent.setdefault(query, []).append(request)
        return answer(self, key, request)

    bob.node.sync()
    monkeypatch.setattr(Answerer, "answer", recorded)
    for query, found in {"how to bake bread": ["/loaf.md"], "brakes": ["/bike.md"], "volcano": []}.items():
        assert [each.path for each in bob.node.new(query, peers=True).documents] == found
    assert sent["how to bake bread"] == sent["brakes"] == sent["volcano"]
    assert len(bob.node.new(peers=True).documents) == 2
