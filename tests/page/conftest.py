"""One browser and one daemon serve most of these tests. A test runs at a desk and on a phone, unless it says not."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.homes import Home, write_files
from tests.page import library
from tests.page.person import CHROMIUM, Person, launch

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium is installed")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def circle(browser, tmp_path_factory):
    """Alice shares with Bob, who introduces Carol. The page is Carol's."""
    root = tmp_path_factory.mktemp("page")
    alice, bob = (Home(root / name, name).host() for name in ("alice", "bob"))
    carol = Home(root / "carol", "carol")
    recipes = {"sourdough.md": library.BREAD, "breads/rye.md": "# Rye\n\nIt needs no kneading.\n"}
    alice.node.add(write_files(root / "recipes", recipes), store="kitchen")
    alice.introduce("kitchen", bob, depth=1)
    bob.introduce("alice/kitchen", carol)
    pizza = "# Pizza night\n\nGive the dough two hours to rise somewhere warm, then stretch it by hand."
    bob.node.put("/pizza.md", pizza, store="notes")
    bob.introduce("notes", carol, mirror=True)
    carol.node.mirror("bob/notes")
    carol.node.add(write_files(root / "journal", library.journal()))
    carol.node.put(
        "/baking.md", "# Baking plan\n\nMix the dough on Friday, and let it rise until Saturday.\n", tags=["plans"]
    )
    carol.stop()
    yield SimpleNamespace(alice=alice, bob=bob, carol=carol.serve(), journal=root / "journal")
    for home in (alice, bob, carol):
        home.close()


@pytest.fixture(params=["desk", "phone"])
def device(request):
    return request.param


@pytest.fixture
def arrive(browser, device):
    """Opens a home's page. Nothing may fail in it, and it may load nothing from elsewhere."""
    people = []

    def at(home):
        people.append(Person(browser, home, device))
        return people[-1]

    yield at
    for person in people:
        person.context.close()
    assert [fault for person in people for fault in person.faults] == []


@pytest.fixture
def carol(arrive, circle):
    return arrive(circle.carol)


@pytest.fixture
def dora(homes, circle):
    """A new friend of Carol's, who is forgotten afterwards."""
    home = homes("dora")
    home.node.put("/hives.md", "# Hives\n\nThe bees swarmed in June.", store="bees")
    yield home.host()
    node = circle.carol.node
    for peer in node.list_peers().peers:
        if peer.id == home.node.id().id:
            node.remove_peer(peer.name)
