"""Stores, their sources and their jobs, in the page."""

import ast
import re
import socket
from pathlib import Path

from playwright.sync_api import expect

import kith
from tests.homes import wait_for, write_files
from tests.page.person import Person, at_a_desk
from tests.peers.keeping import lease

PLACE = "Folder, file, web page or feed"


def add(person, place, store, new=True):
    person.press("Add a folder")
    person.write(PLACE, str(place))
    person.choose("Into the store", "A new store" if new else store)
    if new:
        person.write("Name of the new store", store)
    person.answer("Add")


def names(home):
    return [store.name for store in home.node.list_stores().stores]


def test_work_that_reads_nothing_says_why_on_whichever_screen(carol, circle, folder, device):
    store = f"trouble-{device}"
    carol.go("Stores")
    add(carol, write_files(folder, {"scan.pdf": "%PDF-1.4 and no more"}) / "scan.pdf", store)
    expect(carol.notices.locator(".bad")).to_contain_text("The text of scan.pdf was not read")
    carol.dismiss()
    with socket.create_server(("127.0.0.1", 0)) as server:
        add(carol, f"http://127.0.0.1:{server.getsockname()[1]}/feed", store, new=False)
        expect(carol.page.locator("#activity")).to_contain_text(store)
        carol.go("Friends")
    expect(carol.notices.locator(".bad")).to_contain_text("cannot be read")
    carol.go("Stores")
    carol.unfold("2 files was not read")
    carol.inspect("stores")
    carol.dismiss()
    carol.pick("More for the source scan.pdf", "Remove…")
    carol.answer("Remove")
    expect(carol.page.get_by_role("region", name=store).locator(".sources > li")).to_have_count(1)
    carol.pick(f"More for {store}", "Delete the store…")
    carol.answer("Delete")
    expect(carol.page.get_by_role("region", name=store)).to_have_count(0)
    assert store not in names(circle.carol)


@at_a_desk
def test_a_moved_folder_is_reported_and_found_again(carol, circle, folder, device):
    node, store = circle.carol.node, f"moved-{device}"
    node.add(write_files(folder, {"a.md": "medlars"}), store=store)
    moved = folder.rename(folder.with_name("elsewhere"))
    carol.go("Stores")
    carol.pick(f"More for {store}", "Look for changes now")
    expect(carol.notices.locator(".bad")).to_contain_text("cannot be read")
    carol.dismiss()
    carol.press("It has moved…")
    carol.write("Its new place", str(moved))
    carol.answer("It is here")
    expect(carol.page.get_by_role("region", name=store)).to_contain_text(str(moved))
    assert node.get("/docs/a.md", store=store).uri == (moved / "a.md").as_uri()
    node.remove_store(store)


def test_what_a_source_leaves_out_is_changed_in_the_page(carol, circle, folder, device):
    node, store = circle.carol.node, f"rules-{device}"
    node.add(write_files(folder, {"a.md": "one", "b.txt": "two"}), store=store, exclude=["*.txt"])
    carol.go("Stores")
    carol.pick("More for the source docs", "What is read…")
    carol.write("Also leave out", "*.md")
    carol.tick("Leave out *.txt")
    carol.inspect("rules")
    carol.answer("Save")
    expect(carol.page.get_by_role("region", name=store)).to_contain_text("without *.md")
    wait_for(
        lambda: [each.path for each in node.list_documents(store=store, recursive=True).entries] == ["/docs/b.txt"]
    )
    node.remove_store(store)


def test_adding_to_a_shared_store_names_its_readers_and_changes_nothing_until_agreed(carol, circle, folder, device):
    node, store = circle.carol.node, f"shared-{device}"
    node.add_store(store)
    node.share([store], "dora")
    carol.go("Stores")
    add(carol, write_files(folder, {"a.md": "diary"}), store, new=False)
    expect(carol.dialog.last).to_contain_text("dora will be able to read")
    carol.inspect("consent")
    carol.answer("Cancel")
    expect(carol.dialog).to_have_count(1)
    assert node.list_sources(store).sources == []
    carol.answer("Add")
    carol.answer("Go ahead")
    expect(carol.page.get_by_role("region", name=store)).to_contain_text("1 document")
    node.remove_store(store)


def test_any_store_can_be_browsed_a_friends_too(carol):
    carol.go("Browse")
    carol.inspect("browse-stores")
    carol.follow("default")
    carol.follow("journal")
    expect(carol.page).to_have_title("journal – kith")
    carol.inspect("browse")
    carol.follow("All stores")
    for name in ("alice/kitchen", "recipes", "breads", "Rye"):
        carol.follow(name, carol.page.locator(".listing"))
    expect(carol.main).to_contain_text("It needs no kneading")


def test_stop_ends_the_embedding_too_until_it_is_resumed(browser, homes, folder):
    home = homes("ada", model="default").serve()
    write_files(folder, {f"{number}.md": f"file {number} " * 150 for number in range(1500)})
    person = Person(browser, home, "desk")
    person.go("Stores")
    add(person, folder, "default", new=False)
    expect(person.main).to_contain_text("1,500 documents", timeout=120_000)
    expect(person.main).to_contain_text("Searchable by meaning")
    person.inspect("job")
    person.press("Stop")
    expect(person.notices).to_contain_text("Stopped")
    expect(person.main).to_contain_text("Paused")

    def embedded(store):
        return next(each.embedded for each in home.node.list_stores().stores if each.name == store)

    def let_the_daemon_work(store):
        """It embeds another store only after it has passed over this one."""
        home.node.put("/a.md", "tea", store=store, embed=False)
        wait_for(lambda: embedded(store) == 1, 120)

    let_the_daemon_work("first")
    stopped_at = embedded("default")
    let_the_daemon_work("second")
    assert embedded("default") == stopped_at < 1
    person.press("Resume default")
    expect(person.page.locator("#activity")).to_contain_text("default")
    person.context.close()


@at_a_desk
def test_no_message_of_kiths_reaches_the_page_with_a_command_or_an_option_in_it(carol):
    messages = []
    for file in Path(kith.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text("utf-8"))) if "fronts" not in file.parts else ():
            if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("Error") and call.args:
                pieces = call.args[0].values if isinstance(call.args[0], ast.JoinedStr) else call.args[:1]
                messages.append("".join(str(each.value) if isinstance(each, ast.Constant) else "x" for each in pieces))
    terminal = re.compile(r"`kith|(^|\s)--?[a-z]").search
    shown = carol.page.evaluate("async all => all.map((await import('/lib/words.js')).plain)", messages)
    assert len(list(filter(terminal, messages))) > 20
    assert list(filter(terminal, shown)) == []
    assert "There is no store named x." in shown


@at_a_desk
def test_deleting_a_store_says_that_a_keeper_which_is_down_still_answers_for_it(arrive, homes):
    home, keeper = homes("ada"), homes("keeper").host()
    home.node.put("/a.md", "tea", store="notes")
    lease(home, keeper)
    keeper.stop()
    home.stop()
    person = arrive(home.serve())
    person.go("Stores")
    person.pick("More for notes", "Delete the store…")
    person.answer("Delete")
    expect(person.notices).to_contain_text("Deleted notes")
    assert "A keeper could not be told" in person.notices.inner_text()
