"""Reading documents in the page."""

import http.server
import json
import threading

import pytest
from msgspec import structs
from playwright.sync_api import expect

from tests.page import library
from tests.page.library import MARKUP
from tests.page.person import at_a_desk


def test_markdown_is_formatted_and_its_links_lead_to_documents_and_headings(carol):
    page = carol.page
    carol.open_hit("tender frost", "The garden year")
    expect(page).to_have_title("The garden year – kith")
    expect(page.locator(".document strong").first).to_have_text("when")
    expect(page.get_by_role("row").nth(1)).to_have_text("Broad beansFebruary4")
    expect(page.locator(".code .keyword").first).to_have_text("def")
    expect(page.get_by_role("img", name="The plot")).to_be_attached()
    carol.inspect("markdown")
    carol.follow("the bed plan")
    expect(page.get_by_role("heading", name="North bed")).to_be_in_viewport()
    page.go_back()
    carol.follow("Compost")
    expect(carol.main).to_contain_text("Nothing in default is called “Compost”")
    carol.inspect("dead-link")
    page.go_back()
    carol.follow("the log")
    expect(page).to_have_title("Log é😀 – kith")


def test_tables_are_tables_mail_has_its_headers_and_code_is_highlighted(carol):
    page = carol.page
    carol.open_hit("netting", "costs")
    expect(page.get_by_role("row").nth(2).get_by_role("cell")).to_have_text(["Twine, jute", "", "3.00"])
    carol.inspect("table")
    page.go_back()
    carol.open_hit("marguerite", "rota")
    expect(page.get_by_role("row").nth(1).get_by_role("cell")).to_have_text(["One", "", "Marguerite"])
    page.go_back()
    carol.open_hit("pumpkin", "Harvest supper")
    expect(page.locator(".headers dd").first).to_have_text("Dora <dora@example.org>")
    carol.inspect("mail")
    page.go_back()
    carol.open_hit("hosepipe", "watering")
    expect(page.locator(".source .comment mark")).to_have_text("hosepipe")
    carol.inspect("code")


def test_a_pdf_shows_its_real_page_with_the_passage_marked_and_its_original_can_be_saved(carol, circle):
    page = carol.page
    carol.open_hit("earthworms", "Soil survey")
    match = page.locator(".sheet", has_text="Page 2 of 3").locator(".match")
    expect(match).to_be_in_viewport()
    assert float(match.get_attribute("y")) == pytest.approx(630 / 842, abs=0.01)
    expect(page.locator(".location")).to_contain_text(str(circle.journal / "survey.pdf"))
    expect(page.locator(".sheet")).to_have_count(3)
    expect(match).to_be_in_viewport()
    carol.inspect("pdf")
    with page.expect_download() as saved:
        carol.pick("More for this document", "Save the original")
    assert saved.value.suggested_filename == "survey.pdf"
    assert saved.value.path().read_bytes() == (circle.journal / "survey.pdf").read_bytes()
    carol.press("Text")
    expect(page.locator("mark")).to_be_in_viewport()


def test_a_long_document_opens_at_its_matching_line_goes_on_to_its_end_and_back_returns_there(carol):
    page = carol.page
    assert library.LOG.index("kingfisher") > 400_000
    carol.open_hit("kingfishers", "Log")
    expect(page.locator("mark")).to_have_text("kingfisher")
    expect(page.get_by_role("heading", name="Day 370")).to_have_count(0)
    expect(page.locator("mark")).to_be_in_viewport()
    end = page.get_by_text("The very end.")
    for _ in range(200):
        if end.count():
            break
        page.keyboard.press("End")
        page.wait_for_timeout(100)
    end.scroll_into_view_if_needed()
    carol.visit("stores")
    expect(page).to_have_title("Stores – kith")
    page.go_back()
    expect(end).to_be_in_viewport()
    carol.write("Find in this document", "day 17")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("Day 17")
    expect(page.locator("mark")).to_be_in_viewport()


@at_a_desk
def test_a_citation_is_a_quotation_with_its_source_and_its_proof_is_a_second_choice(carol, circle):
    carol.search("earthworms")
    carol.pick("More for Soil survey", "Copy citation")
    quoted = carol.clipboard()
    assert quoted.endswith("trench.”\n— The allotment society, Soil survey, page 2 (default:/journal/survey.pdf)")
    carol.dismiss()
    carol.pick("More for Soil survey", "Copy with proof")
    assert str(circle.journal) not in carol.clipboard()
    assert circle.bob.node.verify(json.loads(carol.clipboard())).verified


def test_a_friends_hit_opens_at_its_passage_and_its_links_and_share_path_are_followed(carol, circle):
    page = carol.page
    carol.search("dough rise")
    carol.press("Ask friends")
    hit = page.locator(".hit", has_text="overnight")
    expect(hit.locator(".provenance")).to_contain_text("alice→bob→you✓ verified")
    carol.inspect("search")
    carol.follow("Sourdough notes", hit)
    expect(page.locator("p.passage").last).to_contain_text("overnight")
    carol.inspect("friends-document")
    carol.pick("More for this document", "Copy with proof")
    assert circle.bob.node.verify(json.loads(carol.clipboard())).verified
    carol.follow("Rye")
    expect(carol.main).to_contain_text("It needs no kneading")
    carol.follow("bob", page.locator(".provenance"))
    expect(page.locator(".chosen")).to_contain_text("bob")
    expect(page.locator(".edge.lit")).to_have_count(2)


@pytest.fixture
def tracker():
    """A server on loopback that notes who calls."""
    calls = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", calls
        server.shutdown()


def test_markup_in_a_peers_name_is_only_text(carol, circle):
    people = circle.carol.node.parts.book.people
    bob = people.save(structs.replace(people.require("bob"), name=MARKUP))  # no command would accept this name
    try:
        carol.search("pizza")
        expect(carol.hits.first).to_contain_text(MARKUP)
        assert carol.page.locator("main img[src], main script").count() == 0
        carol.visit("friends")
        expect(carol.main).to_contain_text(MARKUP)
        assert carol.page.locator("main img[src], main script").count() == 0
    finally:
        people.save(structs.replace(bob, name="bob"))


def test_a_peers_hostile_markdown_and_html_stay_text_and_load_nothing(carol, circle, tracker, folder):
    page, alice, (address, calls) = carol.page, circle.alice.node, tracker
    alice.put(
        "/markup.md", library.hostile(address), store="kitchen", meta={"title": MARKUP, MARKUP: MARKUP}, tags=[MARKUP]
    )
    source = f'<title>Page</title><p>okapi &lt;script&gt;alert(1)&lt;/script&gt;<img src="{address}/a"><script>alert(2)</script>'
    (folder / "page.html").write_text(source)
    alice.add(folder, store="kitchen", yes=True)
    active = page.locator("main :is(script, iframe, style, b, img[src], [onclick], [onerror], [onload], [onmouseover])")
    try:
        carol.search("zebra")
        carol.press("Ask friends")
        expect(page.locator(".hit h2")).to_have_text(MARKUP)
        expect(active).to_have_count(0)
        carol.follow(MARKUP)
        expect(page.locator(".document")).to_contain_text("<script>alert(2)</script>")
        expect(page.locator("dd").last).to_have_text(MARKUP)
        expect(active).to_have_count(0)
        leads = page.locator(".document a").evaluate_all("links => links.map((each) => each.getAttribute('href'))")
        assert [each for each in leads if not each.startswith(("#/follow?", f"{address}/"))] == []
        carol.inspect("hostile")
        carol.visit("read?store=alice/kitchen&path=/docs/page.html")
        expect(page.locator(".document")).to_contain_text("okapi <script>alert(1)</script>")
        expect(active).to_have_count(0)
        assert calls == []
    finally:
        alice.delete("/markup.md", store="kitchen")
        alice.remove_source("docs", store="kitchen")
