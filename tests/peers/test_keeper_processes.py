"""Keepers between real processes."""

from tests.homes import wait_for
from tests.peers.keeping import lease, readers, served, state
from tests.peers.test_namespaces import net  # noqa: F401
from tests.soak import pushes
from tests.systems import freeze, thaw


def test_an_origin_behind_a_nat_shares_through_its_keeper_and_is_never_dialled(net, homes, tmp_path):  # noqa: F811
    for name, number in (("keeper", 1), ("bob", 3), ("carol", 4)):
        net.plug(name, "eth", f"198.51.100.{number}", "internet")
    net.behind_nat("alice", "198.51.100.2")
    keeper, alice, bob, carol = (homes(name, prefix=net.inside(name)) for name in ("keeper", "alice", "bob", "carol"))
    keeper.serve("--listen", "/ip4/198.51.100.1/tcp/7701")
    alice.node.put("/tea.md", "Steep green tea for three minutes.", store="notes")
    # The address on her tickets is her router's, which drops whoever calls.
    alice.serve("--listen", "/ip4/192.168.1.2/tcp/7701", "--announce", "/ip4/198.51.100.2/tcp/7701")
    alice.run("keeper", "add", keeper.json("keeper", "invite", "--for", "alice")["ticket"], "notes")
    ticket = alice.node.share(["notes"], "bob", depth=1).ticket
    alice.stop()

    bob.run("join", ticket)
    carol.run("join", bob.node.share(["alice/notes"], "carol").ticket)
    for home, via in ((bob, []), (carol, ["bob"])):
        saved = home.run("search", "--peers", "--json", "tea").stdout
        assert b'"served": "keeper"' in saved
        (checked,) = homes(f"offline{len(via)}").node.verify(saved).citations
        assert len(checked.citation.provenance.via) == len(via)

    alice.serve("--listen", "/ip4/192.168.1.2/tcp/7701", "--announce", "/ip4/198.51.100.2/tcp/7701")
    wait_for(lambda: readers(alice) == {"bob": {"carol": {}}})
    revoked = alice.json("revoke", "notes", "--from", "bob")
    assert (revoked["cut_off"], revoked["pending"]) == (["bob", "carol"], False)
    for home in (bob, carol):
        assert home.json("search", "--peers", "tea", code=None)["stores"][0]["state"] == "refused"


def test_the_daemon_pushes_each_change_and_goes_on_trying_a_keeper_that_is_down(homes):
    alice, keeper, bob = homes("alice").serve(), homes("keeper").host(), homes("bob")
    alice.node.put("/tea.md", "tea", store="notes")
    lease(alice, keeper)
    alice.introduce("notes", bob)
    alice.node.put("/more.md", "more tea", store="notes")
    wait_for(lambda: [(each.documents, each.readers) for each in keeper.node.keeper_list().kept] == [(2, 1)])
    assert alice.http("GET", "/v1/keepers")[1]["keepers"][0]["keeper"]["name"] == "keeper"

    freeze(alice.daemon)
    assert served(bob) == "keeper"
    thaw(alice.daemon)

    keeper.stop()
    assert alice.http("POST", "/v1/revoke", {"store": "notes", "peer": "bob"})[1]["pending"]
    keeper.host()
    wait_for(lambda: alice.node.status().waiting == 0)
    alice.stop()
    assert state(bob) == "refused"


def test_a_kill_of_either_side_in_mid_push_loses_nothing(tmp_path):
    assert pushes.soak(tmp_path, kills=2, seed=1, notes=60).total() == 2
