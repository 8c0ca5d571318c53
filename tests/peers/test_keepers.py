"""Keepers, as origins and readers use them."""

import pytest

from kith.errors import BadInputError, NotFoundError, RefusedError, UnavailableError
from tests.homes import paths, states, write_files
from tests.peers.keeping import lease, readers, search, served, state


def test_a_reader_joins_searches_reads_lists_and_mirrors_while_the_origin_sleeps(homes, alice, keeper):
    ticket, bob = alice.node.share(["notes"], "bob", mirror=True).ticket, homes("bob")
    alice.stop()
    joined = bob.node.join(ticket)
    assert joined.stores[0].state == "joined"
    assert "keeper, who will see what you ask" in joined.notices[0]
    result = bob.node.search("steep", peers=True)
    provenance = result.citations[0].provenance
    assert (provenance.served, provenance.keeper.name, provenance.origin.name) == ("keeper", "keeper", "alice")
    assert provenance.keeper.id == keeper.node.id().id
    assert provenance.synced_at
    assert homes("outsider").node.verify(result).verified
    assert bob.node.query_log().queries[0].stores == ["alice/notes@keeper"]
    document = bob.node.get("alice/notes:/memo.md")
    assert (document.text, document.provenance.served) == ("Oolong tea is partly oxidised.", "keeper")
    assert [each.path for each in bob.node.list_documents(store="alice/notes").entries] == ["/docs", "/memo.md"]
    assert bob.node.mirror("alice/notes").keeper == "keeper"
    assert bob.node.manifest("alice/notes").root == alice.node.manifest("notes").root


def test_the_origin_is_preferred_and_the_query_goes_to_it_alone(alice, keeper, bob, queries_at):
    heard = queries_at(keeper)
    assert served(bob) == "live"
    assert heard == []


def test_a_reader_from_before_the_lease_learns_of_the_keeper_at_its_next_search_and_is_told(homes, alice, bob):
    lease(alice, homes("keeper").host())
    assert "kith keeper refuse keeper" in bob.node.search("tea", peers=True).stores[0].detail
    alice.stop()
    assert served(bob) == "keeper"


def test_a_reader_with_a_daemon_is_told_of_a_new_keeper_at_once(homes, alice):
    bob = homes("bob").host()
    alice.introduce("notes", bob)
    lease(alice, homes("keeper").host())
    alice.stop()
    assert "kith keeper refuse keeper" in search(bob).stores[0].detail
    assert search(bob).stores[0].detail == ""
    assert served(bob) == "keeper"


def test_a_reader_also_learns_of_a_keeper_by_reading_a_document(homes, alice, bob):
    lease(alice, homes("keeper").host())
    bob.node.get("alice/notes:/memo.md")
    alice.stop()
    assert served(bob) == "keeper"


def test_a_reader_whom_the_origin_admitted_just_before_it_slept_is_served(alice, keeper, bob):
    alice.stop()
    assert served(bob) == "keeper"


def test_the_origin_hears_of_readers_and_one_revocation_cuts_off_both_at_the_keeper(homes, alice, keeper):
    alice.stop()
    bob, carol = homes("bob"), homes("carol")
    alice.introduce("notes", bob, depth=1, mirror=True)
    bob.introduce("alice/notes", carol)
    bob.node.mirror("alice/notes")
    assert [each.name for each in carol.node.search("tea", peers=True).citations[0].provenance.via] == ["bob"]
    revoked = alice.node.revoke("notes", "bob")
    assert (revoked.cut_off, revoked.tickets, revoked.pending) == (["bob", "carol"], 0, False)
    assert [state(bob), state(carol)] == ["refused", "refused"]
    assert list(bob.path.glob("mirrors/[!.]*")) == []


def test_someone_whom_only_the_keeper_knows_of_can_be_revoked_by_name(homes, alice, keeper, bob):
    alice.node.sync()
    alice.stop()
    carol = homes("carol")
    bob.introduce("alice/notes", carol)
    assert alice.node.revoke("notes", "carol").cut_off == ["carol"]
    assert [state(bob), state(carol)] == ["ok", "refused"]


def test_a_revocation_that_a_keeper_has_not_heard_is_pending_until_it_has(alice, keeper, bob):
    keeper.stop()
    assert alice.node.revoke("notes", "bob").pending
    status = alice.node.status()
    assert (status.waiting, status.keepers[0].pending) == (1, True)
    assert b"has yet to hear of a revocation" in alice.run("status").stdout
    keeper.host()
    alice.node.sync()
    assert alice.node.status().waiting == 0
    alice.stop()
    assert state(bob) == "refused"


def test_a_reader_whom_the_keeper_admitted_is_served_by_the_origin_though_the_keeper_is_gone(homes, alice, keeper):
    alice.stop()
    bob, carol = homes("bob"), homes("carol")
    alice.introduce("notes", bob, depth=1)
    bob.introduce("alice/notes", carol)
    keeper.stop()
    alice.host()
    assert served(carol) == "live"
    assert readers(alice) == {"bob": {"carol": {}}}


def test_an_introducer_withdraws_at_the_keeper_which_tells_an_origin_that_is_never_dialled(homes, alice, keeper, bob):
    alice.node.sync()
    alice.stop()
    carol = homes("carol")
    bob.introduce("alice/notes", carol)
    assert bob.node.revoke("alice/notes", "carol").pending
    assert paths(carol.node.search("tea", peers=True)) == []
    alice.node.sync()
    assert readers(alice) == {"bob": {}}
    bob.node.sync()
    assert bob.node.status().waiting == 0


def test_edits_and_deletions_reach_the_keeper_and_only_they_are_sent(alice, keeper, bob):
    alice.stop()
    alice.node.put("/new.md", "Matcha is whisked.", store="notes")
    alice.node.delete("/memo.md", store="notes")
    assert alice.node.keeper_list().keepers[0].behind
    assert alice.node.sync().pushed[0].sent == len("Matcha is whisked.")
    assert paths(bob.node.search("matcha oolong", peers=True)) == ["/new.md"]
    assert not alice.node.keeper_list().keepers[0].behind
    assert keeper.node.db_check().ok


def test_a_keeper_with_no_model_matches_meaning_by_vectors_that_were_made_after_the_push(homes):
    alice, bob, keeper = homes("alice", model="default"), homes("bob", model="default"), homes("keeper").host()
    alice.node.put("/sauce.md", "Crush tomatoes.", store="notes")
    lease(alice, keeper)
    alice.node.put("/pasta.md", "Boil the spaghetti.", store="notes", embed=False)
    alice.node.sync()
    alice.node.index()
    alice.node.sync()
    alice.introduce("notes", bob)
    result = bob.node.search("italian noodles", peers=True)
    assert result.citations[0].path == "/pasta.md"
    assert result.stores[0].embedded == 1


def test_a_shared_part_is_kept_with_its_parent(homes, alice, keeper):
    alice.stop()
    bob = homes("bob")
    alice.introduce("notes:/docs", bob)
    assert paths(bob.node.search("tea", peers=True)) == ["/tea.md"]
    assert sorted(alice.node.keeper_remove("keeper", "notes").stores) == ["docs", "notes"]
    assert keeper.node.keeper_list().kept == []


def test_an_origin_is_held_to_its_space_over_all_of_its_stores(homes, alice):
    keeper = homes("keeper").host()
    lease(alice, keeper, limit="600kB")
    alice.node.put("/big.md", " ".join(f"w{number}" for number in range(70_000)), store="diary")
    with pytest.raises(UnavailableError, match="no room"):
        alice.node.keeper_add("keeper", ["diary"])
    assert [each.store for each in keeper.node.keeper_list().kept] == ["alice/notes"]
    assert len(list(keeper.path.glob("kept/[!.]*.db"))) == 1
    assert list(keeper.path.glob("kept/*.part")) == []
    lease(alice, keeper, "diary", limit="5MB")
    assert [each.limit for each in alice.node.keeper_list().keepers] == [5_000_000] * 2


def test_a_keepers_ticket_works_once_and_is_not_taken_for_a_readers(homes, alice):
    keeper, other = homes("keeper").host(), homes("other")
    other.node.put("/a.md", "x")
    ticket = keeper.node.keeper_invite("alice").ticket
    assert alice.node.keeper_add(ticket, ["notes"], dry_run=True).exposes[0].documents == 2
    assert alice.node.list_peers().peers == []
    alice.node.keeper_add(ticket, ["notes"])
    alice.node.keeper_add(ticket, ["diary"])
    with pytest.raises(RefusedError):
        other.node.keeper_add(ticket, ["default"])
    with pytest.raises(BadInputError, match="keeper add"):
        other.node.join(ticket)
    with pytest.raises(BadInputError, match="keeper invite"):
        other.node.keeper_add(alice.node.share(["notes"], "other").ticket, ["default"])


@pytest.mark.parametrize("limit", ["", "0", "-1GB", "lots", "9999999TB"])
def test_a_limit_that_is_not_a_size_is_refused(node, limit):
    with pytest.raises(BadInputError):
        node.keeper_invite("alice", limit=limit)


ENDINGS = {
    "the origin removes it": lambda alice, keeper: alice.node.keeper_remove("keeper"),
    "the origin blocks it": lambda alice, keeper: alice.node.update_peer("keeper", blocked=True),
    "the origin forgets it": lambda alice, keeper: alice.node.remove_peer("keeper"),
    "the store is removed": lambda alice, keeper: alice.node.remove_store("notes"),
    "it removes the origin": lambda alice, keeper: keeper.node.keeper_remove("alice"),
    "it removes the store": lambda alice, keeper: keeper.node.keeper_remove("alice", "notes"),
    "it blocks the origin": lambda alice, keeper: keeper.node.update_peer("alice", blocked=True),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_after_removal_from_either_side_the_copy_is_gone_and_nobody_is_served(alice, keeper, bob, ending):
    alice.stop()
    ENDINGS[ending](alice, keeper)
    alice.node.sync()
    assert list(keeper.path.glob("kept/[!.]*")) == []
    assert states(bob.node.search("tea", peers=True)) == {"alice/notes": "unreachable"}


def test_a_removal_that_the_keeper_has_not_heard_keeps_a_revocation_pending(alice, keeper, bob):
    keeper.stop()
    assert alice.node.keeper_remove("keeper").pending
    assert alice.node.revoke("notes", "bob").pending
    keeper.host()
    alice.node.sync()
    assert keeper.node.keeper_list().kept == []
    with pytest.raises(NotFoundError):
        alice.node.keeper_remove("keeper")


def test_a_blocked_key_cannot_redeem_at_the_keeper(homes, alice, keeper, bob):
    carol = homes("carol")
    assert not alice.node.update_peer(carol.node.id().id, blocked=True).pending
    alice.stop()
    with pytest.raises(RefusedError):
        bob.introduce("alice/notes", carol)


def test_a_keeper_that_also_reads_the_store_answers_itself(alice, keeper):
    alice.stop()
    alice.introduce("notes", keeper)
    assert served(keeper) == "keeper"


def test_a_long_list_of_readers_goes_in_parts_and_comes_back_in_batches(homes, alice, keeper, monkeypatch):
    monkeypatch.setattr("kith.peers.keepers.pushing.PAGE_BYTES", 300)
    monkeypatch.setattr("kith.peers.keepers.landlord.MOST_OFFERS", 2)
    alice.stop()
    for name in ("ann", "ben", "cat", "dan", "eve"):
        alice.introduce("notes", homes(name))
    alice.node.sync()
    assert list(readers(alice)) == ["ann", "ben", "cat", "dan", "eve"]


def test_a_home_with_keepers_steps_down_to_format_1_and_up_again(homes, alice, keeper, bob):
    alice.node.sync()
    alice.stop()
    bob.introduce("alice/notes", homes("carol"))
    alice.node.sync()
    keeper.stop()
    alice.node.keeper_remove("keeper")
    assert alice.node.db_downgrade(1).ok
    alice.stop()
    assert readers(alice) == {"bob": {}}
    assert alice.node.status().waiting == 0


def test_removing_a_store_says_that_a_keeper_which_is_down_still_answers_for_it(alice, keeper):
    keeper.stop()
    assert b"A keeper could not be told" in alice.run("store", "remove", "notes", "--yes").stdout


def test_a_copy_made_before_a_change_of_format_goes_with_its_kept_store(homes, folder):
    origin, keeper = homes("origin"), homes("keeper").host()
    origin.node.add(write_files(folder, {"tea.html": "<p>Oolong</p>"}), store="notes")
    lease(origin, keeper)
    keeper.stop()
    (kept,) = keeper.path.glob("kept/*.db")
    assert keeper.node.db_downgrade(1).ok
    keeper.stop()
    keeper.node.keeper_list()  # raises the trust book's format again
    keeper.node.parts.network.kept.delete_unkept()
    assert list(keeper.path.rglob(f"{kept.name}*")) == []
