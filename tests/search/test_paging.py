"""Offsets, one hit for each document, order by date, and documents like another: here, in mirrors and at peers."""

import random

import pytest
from msgspec import structs

from kith.errors import BadInputError, ConsentError, NotFoundError
from kith.search.paging import later_page
from kith.search.query import Question
from tests.homes import paths, states, write_files

TEA = "# Green tea\n\nSteep green tea leaves in water at eighty degrees. Sencha and matcha are teas from Japan."
OOLONG = "# Oolong\n\nOolong leaves steep in hotter water than sencha. This tea is from Taiwan."
BICYCLE = "# Bicycle\n\nOil the chain and pump the tyres before a ride."


def test_pages_follow_each_other_and_say_when_they_end(node, folder):
    node.add(write_files(folder, {f"{at}.md": f"otter {'swims ' * at} {at}" for at in range(25)}))
    pages = [node.search("otter", limit=10, offset=offset) for offset in (0, 10, 20, 30)]
    assert [path for page in pages for path in paths(page)] == paths(node.search("otter", limit=25))
    assert [page.more for page in pages] == [True, True, False, False]
    assert not node.search("otter", limit=25).more
    with pytest.raises(BadInputError):
        node.search("otter", offset=-1)


def test_no_hit_is_on_two_pages_though_deeper_searches_order_them_differently(node, folder):
    node.add(write_files(folder, {f"{at}.md": f"otter {at}" for at in range(60)}))
    every = node.search("otter", limit=60)

    def unsteady(question, options):
        """Each depth moves every hit by a few places."""
        chance = random.Random(question.limit)
        moved = sorted(enumerate(every.citations), key=lambda each: each[0] + chance.uniform(-4, 4))
        return structs.replace(every, citations=[hit for _, hit in moved[: question.limit]], more=question.limit < 60)

    shown = unsteady(Question(None, limit=7), None).citations
    for offset in range(7, 63, 7):
        shown += later_page(Question(None, limit=offset + 7), None, offset, unsteady).citations
    assert sorted(hit.path for hit in shown) == sorted(paths(every))


def test_documents_gives_one_hit_for_each_and_still_fills_the_page(node, folder):
    long = "".join(f"## Otters {at}\n\nOtters swim {at}. Otters dive.\n\n" for at in range(300))
    node.add(write_files(folder, {"long.md": long} | {f"{at}.md": f"{at} {'far ' * 99} otters" for at in range(6)}))
    result = node.search("otters swim dive", limit=5, documents=True)
    assert len(set(paths(result))) == 5
    assert result.more


def test_newest_finds_the_latest_matches_though_hundreds_match_better(node, folder):
    old = {f"{2000 + at // 12}-{at % 12 + 1:02}-01.md": f"invoice invoice {at}" for at in range(240)}
    recent = {f"2026-01-0{day}.md": f"An invoice, among {'many ' * 60} words {day}" for day in (1, 2, 3)}
    node.add(write_files(folder, old | recent | {"2026-02-01.md": "Nothing of the kind."}))
    result = node.search("invoice", sort="newest", limit=4)
    assert [hit.date for hit in result.citations] == ["2026-01-03", "2026-01-02", "2026-01-01", "2019-12-01"]
    assert result.more
    assert paths(node.search("invoice", sort="newest", limit=1, offset=2)) == ["/docs/2026-01-01.md"]


@pytest.mark.parametrize("model", ["none", "default"])
def test_like_finds_its_kin_and_never_itself(homes, folder, model):
    node = homes("ada", model=model).node
    node.add(write_files(folder, {"tea.md": TEA, "oolong.md": OOLONG, "bicycle.md": BICYCLE}))
    for address in ("tea.md", "default:/docs/tea.md", str(folder / "tea.md")):
        found = paths(node.search(like=address))
        assert found[0] == "/docs/oolong.md"
        assert "/docs/tea.md" not in found


def test_the_example_may_lie_outside_the_stores_searched_only_if_that_is_allowed(home):
    home.node.put("/tea.md", TEA)
    home.node.put("/oolong.md", OOLONG, store="other")
    assert home.json("search", "--like", "/tea.md", "-s", "other")["citations"][0]["path"] == "/oolong.md"
    for address in ("/tea.md", "default:/tea.md"):
        with pytest.raises(NotFoundError):
            home.node.search(like=address, stores=["other"])


@pytest.fixture
def friends(homes):
    alice, bob = homes("alice").host(), homes("bob")
    alice.node.put("/drinks/2025-01-01 tea.md", TEA, store="notes", tags=["Drink/green"])
    alice.node.put("/drinks/2026-01-01 oolong.md", OOLONG, store="notes", tags=["drink/dark"])
    alice.node.put("/2024-01-01 bicycle.txt", BICYCLE, store="notes")
    alice.introduce("notes", bob, mirror=True)
    return alice, bob


@pytest.mark.parametrize("served", ["live", "mirror"])
def test_a_friends_store_is_asked_in_the_same_ways(friends, served):
    node = friends[1].node
    if served == "mirror":
        node.mirror("alice/notes")
    tea, oolong = "/drinks/2025-01-01 tea.md", "/drinks/2026-01-01 oolong.md"

    def search(query=None, **options):
        return node.search(query, stores=["alice/notes"], **options)

    listed = search("tag:drink")
    assert paths(listed) == [oolong, tea]
    assert listed.citations[0].provenance.served == served
    assert node.verify(listed).verified
    assert search(limit=2).more
    assert paths(search(offset=2)) == ["/2024-01-01 bicycle.txt"]
    assert paths(search("tea", sort="newest")) == [oolong, tea]
    assert paths(search("tea", path="*oolong*")) == [oolong]
    assert paths(search("tea before:2026 type:markdown from:alice")) == [tea]
    assert paths(search(like=tea))[0] == oolong
    assert "Did you mean" in search("tea tag:drnik").notices[0]
    assert [each.name for each in node.facets(stores="alice/notes").tags] == ["Drink/green", "drink/dark"]
    assert node.get("2025-01-01 tea.md", store="alice/notes").text == TEA


def test_a_mirror_stands_in_for_a_listing(friends):
    alice, bob = friends
    bob.node.mirror("alice/notes")
    alice.stop()
    assert [hit.provenance.served for hit in bob.node.search("tag:drink", peers=True).citations] == ["mirror"] * 2


def test_a_place_on_disk_is_never_sent_to_a_peer(friends, folder):
    node = friends[1].node
    node.add(write_files(folder, {"mine.md": "my tea"}))
    for place in (str(folder), "~/private", "../private", folder.as_uri(), f"{folder}/*.md"):
        assert states(node.search("tea", path=place, peers=True))["alice/notes"] == "not-asked"
        assert states(node.search(f"-path:{place}", peers=True))["alice/notes"] == "not-asked"
        for reading in (node.get, node.list_documents, node.tree):
            with pytest.raises(BadInputError, match="not sent to a peer"):
                reading(place, store="alice/notes")
    assert node.query_log().queries == []


def test_like_tells_a_friend_of_a_private_document_only_by_consent(friends):
    node = friends[1].node
    node.put("/diary.md", "I steep sencha in secret.")
    with pytest.raises(ConsentError, match=r"alice.*sencha"):
        node.search(like="/diary.md", peers=True)
    assert node.query_log().queries == []
    assert node.search(like="/diary.md", peers=True, yes=True).citations[0].store == "alice/notes"
