"""The store that `search --in` makes, once its folder is added for good."""

from tests.homes import listing, write_files

FILES = {"lease.md": "The lease ends in June.", "private/diary.md": "I dislike the landlord."}


def test_adding_a_folder_that_was_tried_with_in_leaves_one_copy_under_the_new_rules(node, folder):
    cache, _ = node.index_folder(write_files(folder, FILES))
    report = node.add(folder, exclude=["private/"])
    assert node.search("landlord").citations == []
    assert [hit.store for hit in node.search("type:md").citations] == ["default"]
    assert cache in report.notices[0]


def test_adding_a_folder_above_replaces_the_stores_of_those_subfolders_that_it_takes_in(node, folder):
    write_files(folder, FILES | {"house/boiler.md": "Serviced in May."})
    node.index_folder(folder / "house")
    left_out, _ = node.index_folder(folder / "private")
    node.add(folder, exclude=["private/"])
    assert {store.name for store in node.list_stores().stores} == {"default", left_out}


def test_adding_it_spares_a_folder_store_that_holds_a_note(node, folder):
    cache, _ = node.index_folder(write_files(folder, FILES))
    node.put("/note.md", "Ask about the boiler.", store=cache)
    assert node.add(folder).notices == []
    assert "/note.md" in listing(node, cache)


def test_adding_it_to_its_own_folder_store_keeps_that_store(node, folder):
    cache, _ = node.index_folder(write_files(folder, FILES))
    node.add(folder, store=cache)
    assert "/docs/lease.md" in listing(node, cache)
