"""A first visit, a restart of the daemon, and signing out."""

import os
import signal

from playwright.sync_api import expect

from tests.homes import write_files
from tests.page.person import Person, sign_in_link


def restart(home, before=lambda: None):
    port = home.url.rpartition(":")[2]
    home.stop()
    before()
    home.serve("--port", port)


def test_an_empty_home_leads_to_a_first_search_and_the_browser_stays_signed_in(arrive, homes, folder):
    home = homes("new").serve()
    write_files(folder, {"letters/a.md": "# Apples\n\nThe russets are ripe.", "other/b.md": "pears"})
    person = arrive(home)
    page = person.page
    person.inspect("welcome")
    person.use(page.get_by_role("button", name="Add a folder"))
    person.write("Folder, file, web page or feed", str(folder))
    expect(person.dialog).to_contain_text("other")
    person.answer("letters")
    expect(person.dialog).to_contain_text("a.md")
    person.inspect("add")
    person.answer("Add")
    expect(person.notices).to_contain_text("added 1 document")
    expect(page.get_by_role("searchbox")).to_be_focused()
    person.open_hit("russets", "Apples")

    # Whatever holds the port meanwhile can be sent this.
    bearer = f"Bearer {page.evaluate('localStorage.session')}"
    assert home.http("GET", "/v1/status", Authorization=bearer)[0] == 200
    restart(home, lambda: (page.evaluate("history.back()"), expect(person.main).to_contain_text("Waiting for kith")))
    expect(person.hits).to_contain_text("russets")
    page.reload()
    expect(person.hits).to_contain_text("russets")
    assert home.http("GET", "/v1/status", Authorization=bearer)[0] == 401


def test_a_new_token_or_signing_out_ends_a_session_and_signing_in_again_carries_on(browser, homes):
    home = homes("ada")
    home.node.put("/a.md", "# Apples")
    person = Person(browser, home.serve(), "desk")
    page = person.page
    person.visit("read?store=default&path=/a.md")
    expect(page).to_have_title("Apples – kith")
    restart(home, (home.path / "token").unlink)
    expect(page).to_have_title("Sign in – kith")
    assert "Bearer" not in person.main.inner_text()
    person.inspect("sign-in")
    second = person.context.new_page()
    second.goto(sign_in_link(home))
    for each in (page, second):
        expect(each).to_have_title("Apples – kith")
    second.close()

    session = page.evaluate("localStorage.session")
    assert session not in (home.path / "sessions").read_text()
    person.go("Settings")
    person.press("Sign out…")
    person.answer("Sign out")
    expect(page).to_have_title("Sign in – kith")
    assert home.http("GET", "/v1/status", Authorization=f"Bearer {session}")[0] == 401
    person.context.close()
    assert person.faults == []


def test_ui_starts_a_daemon_and_its_link_works_once(browser, homes):
    started = homes("new").json("ui")
    try:
        for expected in ("Add a folder", "Sign in"):
            with browser.new_context() as context:
                (stranger := context.new_page()).goto(started["url"])
                expect(stranger.locator("main")).to_contain_text(expected)
    finally:
        os.kill(started["started"], signal.SIGTERM)
