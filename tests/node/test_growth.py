"""Work that must not grow with the store. It is counted, never timed."""

from unittest import mock

import pytest

from kith.store.content import documents, places
from kith.store.keyword_index.telling import telling_words
from tests.homes import paths, write_files


def test_a_name_that_many_documents_link_to_is_looked_up_once(node, folder):
    files = {f"{side}/{at}.md": "See [[index]]." for side in ("a", "b") for at in range(20)}
    node.add(write_files(folder, files | {"a/index.md": "One.", "b/deep/index.md": "Two."}))
    with mock.patch.object(documents, "numbered", wraps=documents.numbered) as reading:
        backlinks = node.links("/docs/b/deep/index.md").backlinks
    assert {each.path for each in backlinks} == {f"/docs/b/{at}.md" for at in range(20)}
    assert reading.call_count < 5


@pytest.mark.parametrize(
    ("typed", "found"),
    [("taxes", "Taxes/100%_done.md"), ("*0%_D*", "Taxes/100%_done.md"), ("STRASSE", "Straße/plan.md")],
)
def test_a_path_filter_folds_only_the_paths_that_may_match(node, folder, typed, found):
    names = [*(f"other/{at}.md" for at in range(50)), "Taxes/100%_done.md", "Straße/plan.md"]
    node.add(write_files(folder, {name: f"tea {name}" for name in names}))
    with mock.patch.object(places, "loose", wraps=places.loose) as folding:
        assert paths(node.search("tea", path=typed)) == [f"/docs/{found}"]
    assert folding.call_count < 50


def test_telling_words_are_chosen_without_counting_every_use_of_a_common_one(node, folder):
    node.add(write_files(folder, {"a.md": "".join(f"# {at}\n\ntea{' oolong' * (at < 3)}\n\n" for at in range(600))}))
    store, counted = node.parts.catalogue.require("default"), []

    def trace(cursor, sql, bound):
        if "vocabulary" in sql:
            counted.extend(bound)
        return True

    with store.read() as snapshot:
        snapshot.db.exec_trace = trace
        assert telling_words(snapshot, b"tea tea oolong", 2) == ["oolong", "tea"]
    assert counted == ["oolong"]
