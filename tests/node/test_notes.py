import multiprocessing
import random
import subprocess
import sys

import msgspec
import pytest

from kith import Node
from kith.errors import BadInputError, ConflictError, NotFoundError, RefusedError
from kith.notes import retention
from kith.notes.unified_diff import make_diff
from tests.homes import paths, wait_for, write_files
from tests.systems import not_on_windows


def numbers(node, path):
    return [each.version for each in node.versions(path).versions]


def dumped(node, store="default"):
    return [msgspec.json.encode(entry) for entry in node.dump(store=store, with_versions=True)]


@pytest.mark.parametrize("seed", range(3))
def test_random_operations_agree_with_a_dictionary_and_the_manifest_always_verifies(node, seed):
    draw, names, model = random.Random(seed), [f"/{folder}/{name}.md" for folder in "ab" for name in "wxyz"], {}
    node.add_store("default")
    for step in range(120):
        path, other, body = (
            *draw.sample(names, 2),
            f"# T{step % 3}\n\nstep{step}\n\n## Same\n\nsteady é\n" * draw.randrange(1, 4),
        )
        action, note = draw.choice(["put", "put", "patch", "move", "delete", "prune"]), model.get(path)
        if action == "put":
            id = node.put(path, body).id
            note = model.setdefault(path, {"id": id, "bodies": {}})
        elif not note:
            with pytest.raises(NotFoundError):
                node.move(path, other)
            continue
        elif action == "patch":
            node.patch(path, make_diff(note["bodies"][max(note["bodies"])], body, ("a", "b")))
        elif action == "move" and other in model:
            with pytest.raises(ConflictError):
                node.move(path, other)
            continue
        elif action == "move":
            node.move(path, other)
            model[other], body = model.pop(path), note["bodies"][max(note["bodies"])]
        elif action == "delete":
            node.delete(path)
            del model[path]
        else:
            node.prune(path, keep_last=2)
            note["bodies"] = dict(sorted(note["bodies"].items())[-2:])
        if action in ("put", "patch", "move"):
            note["bodies"][max(note["bodies"], default=0) + 1] = body
        assert {entry.path: entry.id for entry in node.list_documents(recursive=True).entries} == {
            path: each["id"] for path, each in model.items()
        }
        for path, each in model.items():
            assert {number: node.get(path, version=number).text for number in numbers(node, path)} == each["bodies"]
        result = node.search("steady", limit=50)
        assert {*paths(result), *(copy.path for hit in result.citations for copy in hit.also_in)} == set(model)
        assert not model or node.verify(result).verified
        assert node.db_check().ok


def test_a_put_keeps_what_it_does_not_name(node):
    node.put("notes//./plan.md", "one", tags=["a"], meta={"team": "ops"}, refs=["/x.md"])
    node.put("/notes/plan.md", "two")
    note = node.get("/notes/plan.md")
    assert (note.tags, note.metadata, note.refs, note.version) == (("a",), {"team": "ops"}, ("/x.md",), 2)
    node.put("/notes/plan.md", "three", tags=[])
    assert node.get(note.id).tags == ()


def test_a_stale_or_inexact_write_changes_nothing(node):
    node.put("/a.md", "one\n", if_version=0)
    with pytest.raises(ConflictError):
        node.put("/a.md", "x", if_version=0)
    with pytest.raises(ConflictError):
        node.patch("/a.md", "@@ -1 +1 @@\n-two\n+x\n")
    for near in ("/A.md", "/a", "/%.md", "/"):
        with pytest.raises((NotFoundError, BadInputError)):
            node.delete(near)
    assert node.patch("/a.md", "@@ -1 +1 @@\n-one\n+x\n", check=True).version == 1
    assert (node.get("/a.md").text, numbers(node, "/a.md")) == ("one\n", [1])


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/../x", ""),
        ("/a\x1b.md", ""),
        ("/a" * 100, ""),
        ("/a.json", "{"),
        ("/a.json", "[" * 10**6),
        ("/a.md", "x" * (17 << 20)),
        ("/a.md", "\ud800"),
    ],
    ids=range(7),
)
def test_a_bad_note_is_refused(node, path, body):
    with pytest.raises(BadInputError):
        node.put(path, body)


def test_retention_is_set_for_a_store_or_a_note_and_spares_the_latest(node, monkeypatch):
    node.put("/kept.md", "0")
    node.retain("/kept.md", keep_all=True)
    node.configure_store("default", keep_last=2)
    for number in range(3):
        node.put("/kept.md", str(number))
        node.put("/short.md", str(number))
    assert (numbers(node, "/kept.md"), numbers(node, "/short.md")) == ([1, 2, 3, 4], [2, 3])
    node.remove_version("/kept.md", 2)
    with pytest.raises(ConflictError):
        node.remove_version("/kept.md", 4)
    assert node.prune("/kept.md", keep_within="1d").versions == 0
    monkeypatch.setattr(retention, "now_ms", lambda: 2**50)
    node.prune("/kept.md", keep_within="1d")
    assert numbers(node, "/kept.md") == [4]


def test_files_are_read_only_and_a_rebuild_leaves_notes_alone(node, folder):
    node.add(write_files(folder, {"a.md": "file"}))
    node.put("/n.md", "note")
    before = dumped(node)
    for write in (
        lambda: node.put("/docs/a.md", "x"),
        lambda: node.put("/docs/new.md", "x"),
        lambda: node.delete("/docs/a.md"),
        lambda: node.move("/n.md", "/docs/"),
    ):
        with pytest.raises(RefusedError):
            write()
    node.index(rebuild=True)
    assert dumped(node) == before
    assert node.get(str(folder / "a.md")).text == "file"


def test_links_and_backlinks_work_for_notes_and_files_and_ids_survive_moves(node, folder):
    node.add(
        write_files(
            folder,
            {
                "a.md": "[b](sub/b%20c.md#top) [[Target|it]] `[[code]]` [web](https://example.org)",
                "sub/b c.md": "[up](../a.md)",
            },
        )
    )
    target = node.put("/n/target.md", "x")
    node.put("/n/from.md", "[[nowhere]]", ref_ids=[target.id])
    assert {each.path for each in node.links("/docs/a.md").links} == {"/docs/sub/b c.md", "/n/target.md"}
    assert [each.path for each in node.links("/n/target.md").backlinks] == ["/docs/a.md", "/n/from.md"]
    node.move("/n/target.md", "/elsewhere.md")
    assert [each.path for each in node.links("/n/from.md").links] == [None, "/elsewhere.md"]


def test_listings_page_through_folders_and_documents(node):
    for path in ("/a/1.md", "/a/deep/2.md", "/a.md", "/a-b/3.md", "/z.md"):
        node.put(path, "x")
    first = node.list_documents(limit=3)
    entries = first.entries + node.list_documents(after=first.next).entries
    assert [(each.path, each.kind) for each in entries] == [
        ("/a-b", "folder"),
        ("/a.md", "document"),
        ("/a", "folder"),
        ("/z.md", "document"),
    ]
    assert [(each.name, each.documents, each.children) for each in node.tree("/a", max_depth=1).children] == [
        ("1.md", 1, []),
        ("deep", 1, []),
    ]


def test_dump_then_load_loses_nothing_and_a_bad_line_loads_nothing(node, tmp_path):
    node.put("/a.md", "\ufeffone\r\n", tags=["t"], meta={"k": ["1", "2"]})
    node.put("/a.md/under.json", "{}", cite=node.search("one"))
    node.put("/a.md", "two\u2028")
    node.retain("/a.md", keep_last=5)
    node.put("/gone.md", "x")
    node.delete("/gone.md", keep_versions=True)
    lines = dumped(node)
    with pytest.raises(BadInputError, match="Line 4"):
        node.load([*lines, b"{"], store="copy")
    assert "copy" not in [each.name for each in node.list_stores().stores]
    assert node.load(lines, store="copy").added == 3
    assert dumped(node, "copy") == lines
    assert node.load(lines, store="copy").unchanged == 3
    assert node.db_check().ok
    assert node.dump_files(tmp_path / "out") == 2
    assert (tmp_path / "out" / "a.md").read_text("utf-8") == "two\u2028"


@not_on_windows("it has no fork")
def test_a_forked_process_can_embed_and_search(hybrid):
    def work():
        with Node(hybrid.home) as node:
            node.put("/b.md", "Pump the tyres.")
            assert paths(node.search("bicycle"))[0] == "/b.md"

    hybrid.put("/a.md", "Boil the pasta.")
    hybrid.search("noodles")
    hybrid.close()  # SQLite's connections must not cross a fork
    (child := multiprocessing.get_context("fork").Process(target=work, daemon=True)).start()
    child.join(60)
    assert child.exitcode == 0


def test_eight_processes_write_while_the_daemon_indexes(home, folder):
    home.node.add_source(write_files(folder, {f"{number}.md": f"file {number} " * 200 for number in range(1500)}))
    home.serve()
    script = "import sys, kith\nwith kith.Node() as n:\n for i in range(15): n.put(f'/w{sys.argv[1]}/{i}.md', 'x'); n.put('/all.md', 'y')"
    writers = [
        subprocess.Popen([sys.executable, "-c", script, str(number)], env=home.environment) for number in range(8)
    ]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert numbers(home.node, "/all.md") == list(range(1, 121))
    wait_for(lambda: home.node.manifest("default").size == 1500 + 121)
    assert home.node.db_check().ok
    assert "locked" not in (home.path / "test.log").read_text("utf-8")
