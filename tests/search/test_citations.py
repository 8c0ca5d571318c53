import copy

import msgspec
import pytest

from kith.errors import BadInputError, RefusedError
from tests.homes import paths, write_files


@pytest.fixture
def saved(node, folder):
    node.add(write_files(folder, {"a.md": "# Tea\n\nSteep for three minutes.\n"}))
    return msgspec.json.decode(msgspec.json.encode(node.search("steep").citations[0]))


def test_a_citation_verifies_on_any_node_and_at_home_tells_of_its_file(node, homes, folder, saved):
    assert homes("other").node.verify(saved).citations[0].file is None
    assert node.verify(saved).citations[0].file == "unchanged"
    write_files(folder, {"a.md": "other"})
    assert node.verify([saved]).citations[0].file == "changed"
    (folder / "a.md").unlink()
    assert (
        node.verify(msgspec.json.encode({"citations": [saved]}).decode().encode("utf-16")).citations[0].file
        == "missing"
    )


@pytest.mark.parametrize(
    "field",
    [
        "snippet",
        "path",
        "title",
        "span.start",
        "span.end",
        "lines.end",
        "content_hash",
        "chunk_id",
        "document_id",
        "provenance.seq",
        "provenance.origin.id",
        "proof",
    ],
)
def test_one_changed_byte_fails_verification(node, saved, field):
    *above, name = field.split(".")
    inner = changed = copy.deepcopy(saved)
    for key in above:
        inner = inner[key]
    value = inner[name]
    inner[name] = value + 1 if isinstance(value, int) else value[:2] + chr(ord(value[2]) ^ 1) + value[3:]
    with pytest.raises(RefusedError):
        node.verify({"citations": [saved, changed]})


@pytest.mark.parametrize("nothing", ["", "[]", '{"citations": []}', "7", "[" * 100_000], ids=lambda text: text[:9])
def test_nothing_at_all_does_not_count_as_verified(node, nothing):
    with pytest.raises(BadInputError):
        node.verify(nothing)


def test_the_same_passage_in_several_stores_is_one_hit_that_lists_them(node):
    for store in ("a", "b"):
        node.put("/x.md", "identical words", store=store)
    (hit,) = node.search("identical").citations
    assert [hit.store, *(each.store for each in hit.also_in)] == ["a", "b"]


def test_filters_by_path_type_and_date(node, folder):
    files = {"rust/a.md": "---\ndate: 2026-04-10\n---\nword", "rustic/b.txt": "a word", "c.py": "word = 1"}
    node.add(write_files(folder, files))
    assert paths(node.search("word", path="docs/rust")) == ["/docs/rust/a.md"]
    assert sorted(paths(node.search("word", type=["TXT", ".py"]))) == ["/docs/c.py", "/docs/rustic/b.txt"]
    assert paths(node.search("word", after="2026-04-10", before="2026-04-11")) == ["/docs/rust/a.md"]
    with pytest.raises(BadInputError, match="not a date"):
        node.search("word", after="01/02/2026")
