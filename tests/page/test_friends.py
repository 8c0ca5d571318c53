"""Sharing, joining and friends, in the page."""

from playwright.sync_api import expect

from tests.homes import states, write_files
from tests.page import library
from tests.page.person import at_a_desk


def card(person, store):
    return person.page.get_by_role("region", name=store, exact=True)


def ask_for_ticket(person, store, name):
    person.press("Share a store")
    person.choose("Store", store)
    person.write("With", name)
    person.answer("Review")
    person.answer("Create ticket")


def make_ticket(person, store, name):
    ask_for_ticket(person, store, name)
    return person.page.get_by_role("textbox", name=f"Ticket for {name}").input_value()


def join(person, ticket):
    person.press("Join")
    person.write("Their ticket", ticket)
    person.answer("Join")


def test_sharing_is_reviewed_the_screen_follows_the_join_and_access_can_be_ended(carol, circle, dora):
    node = circle.carol.node
    carol.go("Friends")
    carol.press("Share a store")
    carol.choose("Store", "default")
    carol.write("With", "dora")
    carol.inspect("share")
    carol.answer("Review")
    expect(carol.dialog).to_contain_text("dora will be able to search and read everything in default")
    assert "default" not in [each.store for each in node.grants().stores]
    carol.inspect("review")
    carol.answer("Create ticket")
    box = carol.page.get_by_role("textbox", name="Ticket for dora")
    ticket = box.input_value()
    carol.page.keyboard.type("xy")
    expect(box).to_have_value(ticket)
    carol.inspect("ticket")
    carol.answer("Done")
    expect(card(carol, "default")).to_contain_text("Ticket not used yet")
    dora.node.join(ticket)
    expect(card(carol, "default")).not_to_contain_text("Ticket not used yet")
    expect(carol.page.locator(".peers")).to_contain_text("reads default")
    carol.inspect("friends")
    carol.press("End access of dora to default")
    carol.answer("End access")
    expect(carol.notices).to_contain_text("dora can no longer read default")
    assert states(dora.node.search("x", stores=["carol/default"])) == {"carol/default": "refused"}


@at_a_desk
def test_the_form_offers_only_the_rights_that_the_user_has(carol, circle, dora):
    dora.introduce("bees", circle.carol, depth=1, expires="10d")
    carol.go("Friends")
    carol.press("Share a store")
    carol.choose("Store", "dora/bees")
    offered = carol.dialog.get_by_role("option").all_text_contents()
    assert "alice/kitchen" not in offered
    assert "A week" in offered
    assert "A month" not in offered
    expect(carol.dialog).not_to_contain_text("pass it on")
    expect(carol.dialog).not_to_contain_text("keep a copy")


def test_a_store_is_joined_copied_and_left_and_a_friend_renamed_ranked_and_removed(carol, circle, dora):
    node = circle.carol.node
    carol.go("Friends")
    join(carol, "kith:nonsense")
    expect(carol.dialog.get_by_role("alert")).to_contain_text("ticket")
    carol.inspect("join")
    carol.write("Their ticket", dora.node.share(["bees"], "carol", mirror=True).ticket)
    carol.answer("Join")
    expect(carol.dialog).to_contain_text("You can now search dora/bees")
    carol.answer("Done")

    def trust():
        return {peer.name: peer.trust for peer in node.list_peers().peers}

    carol.pick("More for dora", "Rename, rank or mute…")
    carol.choose("Rank their hits", "Much lower")
    carol.write("Your name for them", "bob")
    carol.answer("Save")
    expect(carol.dialog.get_by_role("alert")).to_contain_text("bob")
    carol.inspect("peer")
    carol.answer("Cancel")
    assert trust()["dora"] == 1
    expect(carol.page.locator(".peers")).not_to_contain_text("Ranked lower")
    carol.pick("More for dora", "Rename, rank or mute…")
    carol.write("Your name for them", "dot")
    carol.choose("Rank their hits", "Lower")
    carol.answer("Save")
    expect(carol.page.locator(".peers")).to_contain_text("dotRanked lower")
    assert trust()["dot"] == 0.5

    carol.go("Stores")
    carol.pick("More for dot/bees", "Keep a copy here")
    expect(card(carol, "dot/bees")).to_contain_text("Copied here")
    expect(carol.notices).to_contain_text("up to date")
    carol.dismiss()
    carol.pick("More for dot/bees", "Delete the copy…")
    carol.answer("Delete the copy")
    expect(card(carol, "dot/bees")).to_contain_text("Searched live")
    carol.dismiss()
    carol.pick("More for dot/bees", "Leave…")
    carol.answer("Leave")
    expect(card(carol, "dot/bees")).to_have_count(0)
    carol.dismiss()
    carol.go("Friends")
    carol.pick("More for dot", "Remove…")
    carol.answer("Remove")
    expect(carol.page.locator(".peers")).not_to_contain_text("dot")


def test_a_join_that_waits_for_its_origin_is_shown_and_can_be_given_up(carol, circle, dora):
    ticket = dora.node.share(["bees"], "carol").ticket
    dora.stop()
    carol.go("Friends")
    join(carol, ticket)
    expect(carol.dialog).to_contain_text("dora is offline")
    carol.page.reload()
    expect(card(carol, "dora/bees")).to_contain_text("Waiting to join")
    carol.inspect("waiting")
    carol.press("Stop waiting…")
    carol.answer("Stop waiting")
    expect(card(carol, "dora/bees")).to_have_count(0)
    assert circle.carol.node.grants().joining == []


def test_ones_own_name_is_set_in_the_page(carol, circle):
    carol.go("Settings")
    carol.inspect("settings")
    carol.write("Your name", "caroline")
    carol.press("Save")
    try:
        expect(carol.notices).to_contain_text("Saved")
        assert circle.carol.node.id().name == "caroline"
    finally:
        circle.carol.node.init("carol")


def test_a_spare_ticket_is_shown_again_and_taken_back_without_cutting_off_its_reader(carol, circle, dora):
    node = circle.carol.node
    circle.carol.introduce("default", dora)
    carol.go("Friends")
    spare = make_ticket(carol, "default", "dora")
    carol.answer("Done")
    carol.press("Show the ticket of dora for default")
    expect(carol.page.get_by_role("textbox", name="Ticket for dora")).to_have_value(spare)
    carol.answer("Show as a QR code")
    expect(carol.page.get_by_role("img", name="QR code")).to_be_visible()
    carol.inspect("qr")
    carol.answer("Done")
    carol.press("Take back the ticket of dora for default")
    carol.answer("Take it back")
    expect(carol.notices).to_contain_text("no longer works")
    assert node.list_tickets().tickets == []
    assert states(dora.node.search("x", stores=["carol/default"])) == {"carol/default": "ok"}


def test_a_keeper_is_set_up_and_stopped_and_a_friends_store_is_kept(carol, circle, dora):
    keepers = card(carol, "Keepers")
    carol.go("Friends")
    carol.press("Set up a keeper…")
    carol.write("The keeper’s ticket", dora.node.keeper_invite("carol").ticket)
    carol.tick("default")
    carol.inspect("keeper")
    carol.answer("Review")
    expect(carol.dialog).to_contain_text("dora can read all that is or will be in default")
    assert dora.node.keeper_list().kept == []
    carol.answer("Send to the keeper")
    expect(carol.notices).to_contain_text("dora now keeps default")
    assert [each.store for each in dora.node.keeper_list().kept] == ["carol/default"]
    carol.dismiss()

    carol.press("Keep a friend’s stores…")
    carol.write("Whose", "dora")
    carol.answer("Create ticket")
    ticket = carol.page.get_by_label("Keeper’s ticket for dora").input_value()
    carol.answer("Done")
    dora.node.keeper_add(ticket, ["bees"])
    expect(keepers).to_contain_text("You keep dora/bees")
    keepers.scroll_into_view_if_needed()
    carol.inspect("keepers")
    for stop in ("Stop keeping dora/bees", "Stop dora keeping default"):
        carol.press(stop)
        carol.answer("Stop")
        carol.dismiss()
    assert dora.node.keeper_list().kept == []
    assert circle.carol.node.keeper_list().kept == []


@at_a_desk
def test_a_friends_pdf_shows_its_real_pages_and_is_saved_only_if_they_share_originals(carol, circle, dora, folder):
    page, report = carol.page, library.report()
    dora.node.add(write_files(folder, {"survey.pdf": report}), store="papers")
    dora.introduce("papers", circle.carol)
    carol.visit("read?store=dora/papers&path=/docs/survey.pdf")
    expect(page.locator(".document")).to_contain_text("Earthworms")
    expect(page.get_by_role("button", name="Fetch its pages")).to_have_count(0)
    dora.introduce("papers", circle.carol, originals=True)
    carol.visit("search?store=dora/papers")
    carol.search("earthworms")
    carol.press("Ask friends")
    carol.follow("Soil survey")
    carol.press("Fetch its pages")
    expect(page.locator(".sheet .match")).to_be_in_viewport()
    with page.expect_download() as saved:
        carol.pick("More for this document", "Save the original")
    assert saved.value.path().read_bytes() == report


def test_one_folder_is_shared_with_two_friends_from_where_it_is_browsed(carol, circle, dora):
    carol.visit("browse?store=default&path=/journal/tools")
    carol.press("Share…")
    carol.write("With", "dora, emil")
    carol.inspect("share-folder")
    carol.answer("Review")
    expect(carol.dialog).to_contain_text(
        "dora and emil will be able to search and read everything in default:/journal/tools"
    )
    carol.answer("Create tickets")
    expect(carol.page.get_by_role("textbox", name="Ticket for emil")).to_be_visible()
    dora.node.join(carol.page.get_by_role("textbox", name="Ticket for dora").input_value())
    assert [each.title for each in dora.node.list_documents(store="carol/tools", recursive=True).entries] == [
        "watering"
    ]
    circle.carol.node.unshare("tools")


def test_what_friends_have_added_is_listed_until_it_is_marked_as_seen(carol, circle, dora):
    dora.introduce("bees", circle.carol)
    carol.go("What’s new")
    expect(carol.main).to_contain_text("not been asked")
    carol.press("Ask friends")
    expect(carol.hits.filter(has_text="Hives")).to_contain_text("added just now")
    carol.inspect("new")
    carol.follow("Hives")
    expect(carol.main).to_contain_text("The bees swarmed")
    carol.page.go_back()
    carol.press("Mark all as seen")
    expect(carol.main).to_contain_text("Nothing new")


@at_a_desk
def test_a_ticket_for_a_password_is_made_only_after_a_further_question(carol, circle):
    node = circle.carol.node
    node.put("/wifi.md", "The wifi password is Tr0ub4dor.", store="house")
    carol.go("Friends")
    ask_for_ticket(carol, "house", "erin")
    question = carol.page.get_by_role("dialog", name="Friends will be able to read this")
    expect(question).to_contain_text("password or key in /wifi.md")
    assert "house" not in [each.store for each in node.grants().stores]
    question.get_by_role("button", name="Go ahead").click()
    expect(carol.page.get_by_role("textbox", name="Ticket for erin")).to_be_visible()
    node.unshare("house")
    node.remove_store("house")
