"""What kith 0.2 stored, in the homes of an origin, its keeper and two readers. `tests.data.make_home` made them."""

import tarfile
from pathlib import Path

import pytest

from tests.homes import listing, paths
from tests.peers.keeping import tell_where

ARCHIVE = Path(__file__).parents[1] / "data" / "format-2.tar.xz"
DOCUMENTS = ["/docs/garden/roses.md", "/docs/receipt.png", "/docs/tax.html", "/memo.md"]


@pytest.fixture
def saved(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path / "homes", filter="data")
    return tmp_path / "homes"


def live(home, query, store="alice/notes"):
    return home.node.search(query, stores=[store], mode="keyword", peers=True, timeout=30)


def assert_holds_all_of_notes(node):
    assert node.db_check().ok
    assert listing(node, "notes") == DOCUMENTS
    assert node.get("/memo.md", version=1).text == "First draft.\n"
    assert paths(node.search("caring for flowers", mode="semantic"))[0] == "/docs/garden/roses.md"
    assert node.search("wheelbarrow", mode="keyword").citations[0].recognised
    assert node.list_sources("notes").sources[0].exclude == ("private",)
    readers = {store.store: [each.name for each in store.readers] for store in node.grants().stores}
    assert readers == {"notes": ["reader", "late", "newcomer"], "garden": ["reader"]}
    assert {(each.store, each.keeper.name) for each in node.keeper_list().keepers} == {
        ("notes", "keeper"),
        ("garden", "keeper"),
    }


def test_the_origin_opens_whole_and_its_folder_is_neither_embedded_nor_recognised_again(homes, saved):
    node = homes("alice").node
    assert_holds_all_of_notes(node)
    report = node.move_source("docs", saved / "docs", store="notes", yes=True)
    assert (report.added, report.removed, report.embedded, report.recognised) == (0, 0, 0, 0)


def test_its_backup_restores_whole(homes, saved):
    node = homes("new").node
    node.db_restore(saved / "backup.zip", yes=True)
    assert_holds_all_of_notes(node)


def test_its_dump_loads_and_a_citation_through_its_keeper_verifies(homes, saved):
    node = homes("stranger").node
    node.load((saved / "dump.jsonl").read_bytes().splitlines())
    assert [node.get("/memo.md", version=number).text for number in (1, 2)] == [
        "First draft.\n",
        "Oolong is partly oxidised.\n",
    ]
    assert node.verify((saved / "kept-citation.json").read_bytes()).verified


def test_a_mirror_is_searched_and_synced_and_its_grants_read_a_part_and_an_original(homes, saved):
    reader = homes("reader")
    assert reader.node.db_check().ok
    assert listing(reader.node, "alice/notes") == DOCUMENTS
    alice = homes("alice").host()
    alice.node.move_source("docs", saved / "docs", store="notes", yes=True)
    alice.node.put("/new.md", "Jasmine", store="notes")
    tell_where(reader, alice)
    assert reader.node.sync("alice/notes").stores[0].added == 1
    assert len(live(reader, "prune OR january OR oolong", "alice/garden").citations) == 1
    fetched = Path(reader.node.original("alice/notes:/docs/tax.html").file)
    assert fetched.read_bytes() == (saved / "docs/tax.html").read_bytes()


def test_the_keeper_holds_its_copies_and_renews_its_lease_with_the_reader_that_it_admitted(homes, saved):
    keeper, alice, late = homes("keeper").host(), homes("alice"), homes("late")
    assert keeper.node.db_check().ok
    kept = {each.store: each.documents for each in keeper.node.keeper_list().kept}
    assert kept == {"alice/notes": 4, "alice/garden": 1}
    tell_where(alice, keeper).node.sync()  # by now the saved lease may have ended
    assert {peer.name for peer in alice.node.list_peers().peers if "notes" in peer.reads} == {"reader", "late"}
    assert live(tell_where(late, keeper), "oolong").citations[0].provenance.served == "keeper"


def test_unused_tickets_are_shown_again_and_redeemed(homes, saved):
    alice, keeper, newcomer = homes("alice").host(), homes("keeper").host(), homes("newcomer")
    newcomer.node.join((saved / "ticket.txt").read_text())
    assert alice.node.show_ticket("newcomer").ticket.startswith("kith:")
    assert paths(live(tell_where(newcomer, alice), "oolong")) == ["/memo.md"]

    reader = tell_where(homes("reader"), keeper)
    reader.node.put("/own.md", "Rooibos")
    reader.node.keeper_add((saved / "keeper-ticket.txt").read_text(), ["default"])
    assert "reader/default" in [each.store for each in keeper.node.keeper_list().kept]
