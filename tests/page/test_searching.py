"""Searching in the page."""

from playwright.sync_api import expect

from tests.homes import write_files
from tests.page.person import at_a_desk


def titles(person):
    return person.hits.locator("h2 a")


def test_typing_searches_here_and_sends_nothing_to_a_peer(carol, circle):
    before = circle.carol.node.query_log()
    carol.inspect("home")
    carol.page.keyboard.type("dough rise")
    carol.page.keyboard.press("Enter")
    expect(carol.page).to_have_title("dough rise – kith")
    expect(carol.page.locator(".hit", has_text="Pizza night")).to_contain_text("your copy")
    expect(carol.page.locator(".states")).to_contain_text("alice/kitchen not asked yet")
    carol.choose("Store", "alice/kitchen")
    expect(carol.main).to_contain_text("alice/kitchen has not been asked")
    assert circle.carol.node.query_log() == before
    carol.press("Ask now")
    expect(titles(carol).first).to_have_text("Sourdough notes")


@at_a_desk
def test_down_straight_after_typing_lands_on_the_first_hit_and_stays_there(carol):
    carol.page.keyboard.type("pumpkin")
    carol.page.keyboard.press("ArrowDown")
    expect(carol.page.get_by_role("link", name="Harvest supper")).to_be_focused()
    expect(carol.page.locator(".results")).to_have_attribute("data-query", "pumpkin")
    carol.page.keyboard.press("Enter")
    expect(carol.page).to_have_title("Harvest supper – kith")
    carol.page.keyboard.press("/")
    expect(carol.page.get_by_role("searchbox", name="Search")).to_be_focused()


def test_filters_offer_what_exists_list_without_a_query_and_clear_in_one_step(carol):
    page = carol.page
    carol.choose("Tag", "#plans (2)")
    expect(titles(carol)).to_have_count(2)
    carol.choose("Folder", "/journal")
    expect(titles(carol)).to_have_text(["The garden year"])
    expect(page.locator(".pills .on")).to_have_count(2)
    carol.inspect("filters")
    carol.choose("Kind", "PDF (1)")
    expect(carol.main).to_contain_text("Filters are on")
    carol.inspect("no-hits")
    carol.press("Clear filters")
    expect(page.locator(".pills .on")).to_have_count(0)
    expect(carol.main).to_contain_text("Newest")
    carol.visit("search?q=dough&store=nowhere")
    expect(carol.main).to_contain_text("There is no store named nowhere")
    expect(carol.hits).to_have_count(0)
    carol.press("Search without filters")
    expect(titles(carol).first).to_be_visible()


def test_a_slip_is_corrected_and_similar_documents_are_found(carol):
    carol.search("pumpkn ")
    expect(carol.main).to_contain_text("Showing hits for pumpkin")
    carol.inspect("corrected")
    carol.press("Search for “pumpkn” instead")
    expect(carol.main).to_contain_text("does not have those words")
    carol.search("saturday")
    carol.use(carol.page.get_by_label("More for Baking plan"))
    carol.follow("Find similar documents")
    expect(titles(carol).first).to_have_text("Pizza night")


def test_more_hits_are_offered_and_back_returns_to_the_same_place_with_current_results(carol, circle, folder, device):
    node, store, page = circle.carol.node, f"many-{device}", carol.page
    node.add(write_files(folder, {f"{at}.md": f"# Quince {at}\n\nquince number {at}" for at in range(30)}), store=store)
    try:
        carol.search("quince")
        expect(carol.hits).to_have_count(10)
        carol.press("Show more")
        expect(carol.hits).to_have_count(30)
        chosen, gone = (titles(carol).nth(at).inner_text() for at in (22, 29))
        link = page.get_by_role("link", name=chosen, exact=True)
        carol.use(link)
        expect(page).to_have_title(f"{chosen} – kith")
        (folder / f"{gone.split()[1]}.md").unlink()
        page.go_back()
        expect(carol.hits).to_have_count(29)
        expect(link).to_be_in_viewport()
        if device == "desk":
            expect(link).to_be_focused()
    finally:
        node.remove_store(store)


@at_a_desk
def test_back_does_not_show_a_muted_friends_hits_and_says_why(carol, circle):
    carol.search("overnight")
    carol.press("Ask friends")
    carol.follow("Sourdough notes")
    expect(carol.page.locator(".reading")).to_be_visible()
    circle.carol.node.update_peer("alice", muted=True)
    try:
        carol.page.go_back()
        expect(carol.main).to_contain_text("You have muted alice")
        expect(carol.hits).to_have_count(0)
        carol.press("Unmute alice")
        expect(titles(carol)).to_have_text(["Sourdough notes"])
    finally:
        circle.carol.node.update_peer("alice", muted=False)


@at_a_desk
def test_work_is_shown_while_friends_are_asked_and_an_offline_friend_is_named(carol, circle, dora):
    dora.introduce("bees", circle.carol)
    dora.stop()
    carol.search("swarmed")
    held = []
    carol.page.route("**/v1/search", lambda route: held.append(route), times=1)
    carol.press("Ask friends")
    expect(carol.page.get_by_text("Asking friends…")).to_be_in_viewport()
    held[0].continue_()
    expect(carol.page.locator(".none")).to_contain_text("dora/bees is offline")
    expect(carol.main).not_to_contain_text("Try other words")
    carol.inspect("offline-friend")
