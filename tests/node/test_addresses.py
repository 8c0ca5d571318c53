"""Every operation takes every form of address."""

import unicodedata

import pytest

from kith.errors import BadInputError, ConflictError, KithError, NotFoundError, RefusedError
from tests.homes import write_files

FORMS = {
    "store and path": lambda note: "family:/a.md",
    "store and name": lambda note: "family:a.md",
    "uri": lambda note: note.uri,
    "id": lambda note: note.id,
    "link to an id": lambda note: f"id:{note.id}",
}


def store_names(node):
    return [store.name for store in node.list_stores().stores]


@pytest.mark.parametrize("form", FORMS)
def test_every_operation_on_a_note_takes_every_form(node, form):
    node.put("/a.md", "one\n", store="family")
    address = FORMS[form](node.get("/a.md"))
    assert node.put(address, "two\n").version == 2
    assert node.patch(address, node.diff(address, 2, 1).diff).version == 3
    assert node.edit(address, "one", "four").version == 4
    assert node.append(address, "more").version == 5
    assert node.get(address, version=2).text == "two\n"
    assert node.restore_note(address, version=1).version == 6
    assert node.remove_version(address, 3).store == "family"
    assert node.prune(address, keep_last=2).versions == 3
    assert node.retain(address, keep_last=9).retention == "last:9"
    assert [each.version for each in node.versions(address).versions] == [5, 6]
    assert node.chunks(address).store == "family"
    assert node.links(address).store == "family"
    assert [entry.path for entry in node.list_documents(address, store="family").entries] == ["/a.md"]
    assert [entry.path for entry in node.dump(address)] == ["/a.md"]
    assert node.delete(address, keep_versions=True).paths == ["/a.md"]
    assert node.restore_note(address).version == 7
    assert node.move(address, "family:/in/").path == "/in/a.md"
    assert store_names(node) == ["family"]


def test_the_address_that_put_prints_can_be_given_back_to_it(home):
    address = home.run("put", "/a.md", "old", "-s", "family").stdout.decode().split()[0]
    home.run("put", address, "new")
    assert home.node.get("/a.md", store="family").text == "new"
    assert store_names(home.node) == ["family"]


def test_an_earlier_version_is_looked_for_where_the_document_is(node):
    node.put("/other.md", "x")
    node.put("/a.md", "one", store="family")
    node.put("/a.md", "two", store="family")
    assert node.get("/a.md", version=1).text == "one"
    node.delete("/a.md", store="family", keep_versions=True)
    assert node.get("/a.md", version=1).text == "one"


def test_a_write_never_guesses_its_store(node):
    node.put("/other.md", "x")
    node.put("/a.md", "one", store="family")
    with pytest.raises(NotFoundError, match=r"family:/a\.md"):
        node.delete("/a.md")
    with pytest.raises(NotFoundError, match="not among"):
        node.put("family:/a.md", "two", store="default")
    with pytest.raises(BadInputError, match="only within"):
        node.move("family:/a.md", "default:/a.md")
    assert node.get("family:/a.md").version == 1


def test_a_colon_in_a_name_is_no_store(node):
    assert node.put("todo: monday.md", "x").path == "/todo: monday.md"
    assert node.put("10:30.md", "x").path == "/10:30.md"


def test_references_take_addresses(node, folder):
    node.add(write_files(folder, {"b.md": "b"}))
    other = node.put("/c.md", "c")
    node.put("/a.md", "a", refs=["default:/d.md", str(folder / "b.md"), other.id])
    assert node.get("/a.md").refs == ("/d.md", "/docs/b.md", f"id:{other.id}")


def test_a_file_is_read_by_its_place_on_disk_and_never_written(node, folder):
    node.add(write_files(folder, {"sub/b.md": "text"}), store="files")
    file = folder / "sub/b.md"
    for address in (str(file), file.as_uri(), f"{file}:1", "files:/docs/sub/b.md:1"):
        assert node.get(address).text == "text"
    assert [entry.path for entry in node.list_documents(str(file.parent)).entries] == ["/docs/sub/b.md"]
    assert node.tree("files:/docs").documents == 1
    with pytest.raises(RefusedError, match="read-only"):
        node.put(str(file), "new")


def test_sources_and_indexing_take_addresses(node, folder):
    node.add(write_files(folder, {"a.md": "one"}), store="files")
    node.put("/other.md", "x")
    document = node.get("a.md")
    for at, address in enumerate(("files:/docs/a.md", document.id, document.uri)):
        write_files(folder, {"a.md": "longer " * (at + 1)})
        assert node.index(address).updated == 1
    assert node.remove_source("files:/docs").documents == 1


def test_a_bare_name_finds_its_file(node, folder):
    node.add(write_files(folder, {"a/Budget.txt": "1", "a/index.md": "2", "b/index.md": "3", "b/index.md.txt": "4"}))
    for name in ("Budget.txt", "budget.txt", "budget", "a/budget.txt"):
        assert node.get(name).path == "/docs/a/Budget.txt"
    assert node.get("b/index.md").text == "3"
    with pytest.raises(BadInputError, match=r"default:/docs/a/index\.md or default:/docs/b/index\.md"):
        node.get("index.md")
    for missing in ("dget.txt", "/Budget.txt"):
        with pytest.raises(NotFoundError):
            node.get(missing)


def test_a_folder_stored_decomposed_is_listed_as_it_is_typed(node, folder):
    node.add(write_files(folder, {unicodedata.normalize("NFD", "Privé/") + "café.md": "x"}))
    assert len(node.list_documents("/docs/Privé").entries) == 1
    assert node.tree("/docs/Privé").documents == 1
    assert node.get("/docs/Privé/café.md").text == "x"


@pytest.mark.parametrize(
    "attempt",
    [
        lambda node: node.put("/a.md", "x", store="typo", if_version=3),
        lambda node: node.put("/a.md", "x", store="typo", tags=["t" * 100_000]),
        lambda node: node.put("/a.md", "x", store="typo", refs=["other:/b.md"]),
        lambda node: node.append("/a.json", "not JSON", store="typo"),
        lambda node: node.load([b"not JSON"], store="typo"),
        lambda node: node.load([b'{"path": "/../a", "body": ""}'], store="typo"),
        lambda node: node.load([b'{"path": "/a", "body": "", "retention": "?"}'], store="typo"),
        lambda node: node.add("/no/such/folder", store="typo"),
    ],
)
def test_a_failed_write_creates_no_store(node, attempt):
    with pytest.raises(KithError):
        attempt(node)
    assert store_names(node) == []


def test_a_note_that_must_be_new_may_make_its_store(node):
    assert node.put("/a.md", "x", store="fresh", if_version=0).version == 1
    with pytest.raises(ConflictError):
        node.put("/a.md", "x", store="fresh", if_version=0)
