"""The web page in headless Chromium, against three real nodes."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.homes import Home, states, write_files

MARKUP = "<img src=x onerror=alert(1)>"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]
BREAD = """---
author: Alice
tags: [baking]
---
# Sourdough notes

## Starter

Feed the starter twice a day with equal weights of flour and water.

## Proving

Let the dough rise overnight in the fridge. A slow, cold prove gives a better flavour and a crisper crust.
"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("no Chromium is installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def nodes(browser, tmp_path_factory):
    """Alice shares with Bob, who introduces Carol. The page is Carol's."""
    root = tmp_path_factory.mktemp("page")
    alice, bob, carol = homes = [Home(root / name, name, model="default").serve() for name in ("alice", "bob", "carol")]
    alice.node.add(write_files(root / "recipes", {"sourdough.md": BREAD}), store="kitchen")
    alice.node.put(
        "/markup.md", f"# {MARKUP}\n\nzebra <script>alert(2)</script>", store="kitchen", meta={MARKUP: MARKUP}
    )
    alice.introduce("kitchen", bob, depth=1)
    bob.introduce("alice/kitchen", carol)
    bob.node.put(
        "/pizza.md",
        "# Pizza night\n\nGive the dough two hours to rise somewhere warm, then stretch it by hand.",
        store="notes",
    )
    bob.introduce("notes", carol, mirror=True)
    carol.node.mirror("bob/notes")
    long = (
        "# Log é😀\n\n"
        + "".join(f"## Day {day}\n\nNothing much happened.\n\n" for day in range(80))
        + "## Late\n\nA kingfisher came by.\n"
    )
    carol.node.add(write_files(root / "journal", {"log.md": long, "scan.pdf": "not a PDF"}))
    carol.node.put("/baking.md", "# Baking plan\n\nMix the dough on Friday.\n", tags=["plans"])
    carol.node.put(
        "/baking.md",
        "# Baking plan\n\nMix the dough on Friday, and let it rise until Saturday morning.\n\nSee [[log]].\n",
    )
    yield homes
    for home in homes:
        home.close()


def opened(browser, home, **options):
    context = browser.new_context(
        **{"viewport": {"width": 1100, "height": 760}, "permissions": ["clipboard-read", "clipboard-write"], **options}
    )
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text) if "Content Security" in message.text else None)
    page.on("request", lambda request: None if request.url.startswith(home.url) else faults.append(request.url))
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog.message))
    page.goto(home.json("ui")["url"])
    page.faults = faults
    return page


@pytest.fixture
def page(browser, nodes):
    page = opened(browser, nodes[2])
    yield page
    page.context.close()
    assert page.faults == []


def photograph(page, name):
    """With KITH_SCREENSHOTS set to a folder, each view is saved there to be looked at."""
    if folder := os.environ.get("KITH_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def ask_friends(page, query):
    page.get_by_role("searchbox").fill(query)
    page.get_by_role("button", name="Ask friends").click()
    expect(page.locator(".states")).to_contain_text("alice/kitchen answered")


def test_typing_searches_here_and_sends_nothing_to_a_peer(page, nodes):
    before = nodes[2].node.query_log()
    page.get_by_text("Filters").click()
    page.get_by_role("searchbox").press_sequentially("dough rise", delay=30)
    page.keyboard.press("Enter")
    expect(page.locator(".hit", has_text="Pizza night")).to_contain_text("mirror, synced")
    expect(page.locator(".states")).to_contain_text("alice/kitchen not asked")
    page.get_by_label("Tags").fill("plans")
    expect(page.locator(".hit")).to_have_count(1)
    photograph(page, "filters")
    page.get_by_label("Store", exact=False).first.select_option("alice/kitchen")
    expect(page.locator(".notice")).to_contain_text("No hits")
    assert nodes[2].node.query_log() == before


def test_a_friends_hit_opens_is_copied_with_its_proof_and_its_path_is_followed(page, nodes):
    ask_friends(page, "how long should dough rise")
    hit = page.locator(".hit", has_text="overnight")
    expect(hit.locator(".provenance")).to_contain_text("alice→bob→you✓ verified")
    photograph(page, "search")
    hit.get_by_role("link", name="Sourdough notes").click()
    expect(page.locator(".passage")).to_contain_text("overnight")
    photograph(page, "read")
    page.get_by_role("button", name="Copy citation with proof").click()
    assert nodes[1].node.verify(json.loads(page.evaluate("navigator.clipboard.readText()"))).verified
    page.locator("aside").get_by_role("link", name="bob").click()
    expect(page.locator(".chosen")).to_contain_text("bob")
    expect(page.locator(".edge.lit")).to_have_count(2)


def test_the_keyboard_reaches_a_hit_which_is_scrolled_to_and_a_notes_changes_show(page):
    page.get_by_role("searchbox").fill('"kingfisher"')
    expect(page.locator(".hit")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".passage")).to_have_text("## Late\n\nA kingfisher came by.")
    expect(page.locator(".passage")).to_be_in_viewport()
    page.get_by_role("link", name="Baking plan").click()
    page.get_by_role("button", name="Changes in version 2").click()
    expect(page.locator("ins").first).to_contain_text("Saturday")
    photograph(page, "versions")


def test_markup_in_a_title_a_snippet_and_a_peers_name_is_only_text(page, nodes):
    def rename(old, new):  # no command would accept this name
        with nodes[2].node.parts.book.database.transaction(write=True) as db:
            db.execute("UPDATE peers SET name = ? WHERE name = ?", (new, old))

    rename("bob", MARKUP)
    try:
        ask_friends(page, '"zebra"')
        expect(page.locator(".hit h2")).to_have_text(MARKUP)
        expect(page.locator(".excerpt")).to_contain_text("<script>alert(2)</script>")
        expect(page.locator(".provenance")).to_contain_text(MARKUP)
        for step, place in ((".hit h2 a", "dd"), ("nav a:nth-child(2)", ".peers")):
            assert page.locator("main img, main script").count() == 0
            page.locator(step).click()
            expect(page.locator(place).last).to_contain_text(MARKUP)
        assert page.locator("main img, main script").count() == 0
    finally:
        rename(MARKUP, "bob")


def test_sharing_joining_trusting_and_revoking(page, browser, nodes):
    _, bob, carol = nodes
    page.get_by_role("link", name="Network").click()
    page.get_by_label("With", exact=True).fill("bob")
    page.get_by_role("button", name="Review").click()
    expect(page.locator(".review")).to_contain_text("2 documents")
    assert not carol.node.list_stores().stores[0].shared
    photograph(page, "review")
    page.get_by_role("button", name="Create ticket").click()
    theirs = opened(browser, bob)
    theirs.get_by_role("link", name="Network").click()
    theirs.get_by_label("A friend's ticket").fill(page.get_by_label("The new ticket").input_value())
    theirs.get_by_role("button", name="Join").click()
    expect(theirs.get_by_role("status")).to_contain_text("carol/default: joined")
    theirs.get_by_label("Trust in carol").fill("0.5")
    theirs.keyboard.press("Tab")
    expect(theirs.get_by_role("status")).to_have_text("Saved.")
    assert {peer.name: peer.trust for peer in bob.node.list_peers().peers}["carol"] == 0.5
    page.reload()
    expect(page.locator(".edge")).to_have_count(3)
    photograph(page, "network")
    page.get_by_role("button", name="Revoke bob from default").click()
    expect(page.get_by_role("status")).to_contain_text("Cut off: bob")
    assert states(bob.node.search("x", stores=["carol/default"])) == {"carol/default": "refused"}
    theirs.keyboard.press("Tab")
    theirs.get_by_role("link", name="Search").click()
    nodes[0].daemon.send_signal(signal.SIGSTOP)
    try:
        theirs.get_by_role("searchbox").fill("dough")
        theirs.get_by_role("button", name="Ask friends").click()
        expect(theirs.locator(".states")).to_have_text("alice/kitchen timed outcarol/default refused")
    finally:
        nodes[0].daemon.send_signal(signal.SIGCONT)


def test_every_view_fits_a_phone_in_the_dark(browser, nodes):
    page = opened(browser, nodes[2], viewport={"width": 375, "height": 720}, color_scheme="dark")
    ask_friends(page, "dough")
    for name, step, sign in (
        ("search", None, ".hit"),
        ("read", ".hit h2 a", ".text"),
        ("network", "nav a:nth-child(2)", "figure"),
        ("stores", "nav a:nth-child(3)", "[data-store]"),
    ):
        if step:
            page.locator(step).first.click()
        expect(page.locator(sign).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        photograph(page, f"phone-{name}")


def test_ui_starts_a_daemon_whose_empty_page_says_what_to_do_and_whose_link_works_once(browser, homes, folder):
    home = homes("new")
    started = home.json("ui")
    try:
        home.url = started["url"].partition("/#")[0]
        page = opened(browser, home)
        expect(page.locator("main")).to_contain_text("kith add")
        photograph(page, "empty")
        page.get_by_role("link", name="add one here").click()
        page.get_by_label("Folder, file").fill(str(write_files(folder, {"a.md": "x", "scan.pdf": "no"})))
        page.get_by_role("button", name="Add").click()
        page.get_by_text("1 file skipped").click()
        expect(page.locator(".skipped")).to_contain_text("corrupt")
        photograph(page, "stores")
        for expected in ("Filters", "Sign in"):
            stranger = browser.new_context().new_page()
            stranger.goto(started["url"])
            expect(stranger.locator("main")).to_contain_text(expected)
    finally:
        os.kill(started["started"], signal.SIGTERM)
