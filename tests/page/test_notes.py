"""Writing notes in the page."""

from playwright.sync_api import expect

from tests.page.person import at_a_desk

TEXT = "The note’s text"


def test_a_note_is_written_edited_moved_deleted_and_restored(carol, circle, device):
    page, node, name = carol.page, circle.carol.node, f"Jam {device}"
    carol.go("New note")
    carol.write(TEXT, f"# {name}\n\nUse **damsons**.\n")
    page.reload()
    expect(carol.main).to_contain_text("not yet saved")
    carol.inspect("editor")
    carol.press("Preview")
    expect(page.locator(".preview strong")).to_have_text("damsons")
    carol.press("Save")
    carol.follow("Edit")
    carol.write(TEXT, f"# {name}\n\nUse quinces.\n")
    carol.press("Save")
    carol.pick("More for this document", "Rename or move…")
    carol.write("Folder", "pantry")
    carol.answer("Move")
    expect(page.locator(".crumbs")).to_contain_text("pantry")
    assert node.get(f"/pantry/{name}.md").text == f"# {name}\n\nUse quinces.\n"
    expect(page.get_by_text("Version 3")).to_be_attached()
    if device == "phone":
        carol.unfold("About this document")
    carol.follow("Version 1")
    carol.unfold("What has changed since")
    expect(page.locator("ins")).to_have_text("+Use quinces.")
    carol.inspect("version")
    carol.press("Restore this version")
    expect(page.get_by_role("link", name="Edit")).to_be_visible()
    carol.pick("More for this document", "Delete")
    carol.follow("Deleted notes")
    assert node.search("damsons").citations == []
    expect(page.locator(".listing")).to_contain_text(name)
    carol.inspect("deleted")
    carol.press(f"Bring back /pantry/{name}.md")
    expect(page.locator(".document")).to_contain_text("damsons")
    carol.pick("More for this document", "Delete")
    carol.follow("Deleted notes")
    carol.press(f"Delete for good: /pantry/{name}.md")
    carol.answer("Delete for good")
    expect(carol.main).to_contain_text("There are no deleted notes")


@at_a_desk
def test_a_conflicting_edit_loses_neither_side(carol, circle, device):
    node, path = circle.carol.node, f"/list-{device}.md"
    node.put(path, "eggs\r\nmilk\r\nsalt\r\noats\r\n")
    carol.visit(f"edit?store=default&path={path}")
    carol.write(TEXT, "duck eggs\nmilk\nsalt\noats\n")
    node.put(path, "eggs\r\nmilk\r\nsalt\r\nrolled oats\r\n")
    carol.press("Save")
    expect(carol.notices).to_contain_text("together with changes")
    assert node.get(path).text == "duck eggs\r\nmilk\r\nsalt\r\nrolled oats\r\n"

    carol.follow("Edit")
    carol.write(TEXT, "duck eggs\ngoat milk\nsalt\nrolled oats\n")
    node.put(path, "duck eggs\nsoy milk\nsalt\nrolled oats\n")
    carol.press("Save")
    expect(carol.main).to_contain_text("Not saved yet")
    both = "duck eggs\n<<<<<<< yours\ngoat milk\n=======\nsoy milk\n>>>>>>> saved meanwhile\nsalt\nrolled oats\n"
    expect(carol.page.get_by_label(TEXT)).to_have_value(both)
    assert "soy milk" in node.get(path).text

    node.delete(path)
    carol.press("Save")
    expect(carol.page.locator(".document")).to_contain_text("goat milk")
    assert "soy milk" in node.get(path).text


@at_a_desk
def test_a_new_note_never_replaces_one_of_the_same_name(carol, circle):
    carol.go("New note")
    carol.write("Name", "baking")
    carol.write(TEXT, "Something else.")
    carol.press("Save")
    expect(carol.notices).to_contain_text("There is already a note called baking.md")
    assert circle.carol.node.get("/baking.md").version == 1
