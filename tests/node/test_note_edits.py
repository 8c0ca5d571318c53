import pytest
from hypothesis import given
from hypothesis import strategies as st

from kith.errors import BadInputError, ConflictError, NotFoundError, RefusedError
from kith.notes.edits import replace_once
from tests.homes import write_files

PLAN = "# Plan\n\n- Plant the beans in May.\n- Water the beans daily.\n- Order more “seed potatoes” from the farm.\n"


def test_an_edit_replaces_one_passage_and_keeps_the_rest(node):
    node.put("/plan.md", PLAN, tags=["garden"])
    assert node.edit("/plan.md", "in May", "in June").version == 2
    assert node.get("/plan.md").text == PLAN.replace("May", "June")
    assert node.get("/plan.md").tags == ("garden",)
    with pytest.raises(ConflictError, match="version 2"):
        node.edit("/plan.md", "June", "July", if_version=1)


@pytest.mark.parametrize(
    ("old", "shown"),
    [
        ("the beans", "more than once, as at line 3: .*; line 4: "),
        ('Order more "seed potatoes" from', "line 5: .*“seed potatoes”"),
        ("3 - Plant the beans in May.\n4 - Water the beans daily.", r"line 3: \"- Plant the beans in May.\\n- Water"),
        ("Watr", "line 4: "),
        ("zzz qqq", "Read the note again"),
    ],
)
def test_an_edit_that_does_not_match_once_shows_where_to_look_and_changes_nothing(node, old, shown):
    node.put("/plan.md", PLAN)
    with pytest.raises(ConflictError, match=shown):
        node.edit("/plan.md", old, "x")
    assert node.get("/plan.md").version == 1


@given(st.text("ab\n", max_size=12), st.text("ab\n", min_size=1, max_size=4))
def test_an_edit_applies_only_where_the_old_text_stands_once_overlaps_included(text, old):
    if sum(text.startswith(old, at) for at in range(len(text))) == 1:
        assert replace_once(text, old, "X") == text.replace(old, "X")
    else:
        with pytest.raises(ConflictError):
            replace_once(text, old, "X")


def test_edits_follow_a_notes_windows_line_ends(node):
    node.put("/a.md", "one\r\ntwo\r\n")
    node.edit("/a.md", "one\ntwo", "1\n2")
    node.append("/a.md", "3\n4")
    assert node.get("/a.md").text == "1\r\n2\r\n3\r\n4\r\n"


def test_appending_makes_the_note_then_adds_whole_lines_and_citations(node):
    node.put("/tea.md", "Steep it for three minutes")
    assert node.append("/log.md", "first").version == 1
    node.append("/log.md", "second", cite=node.search("steep"))
    node.append("/tea.md", "Then pour.")
    assert node.get("/log.md").text == "first\nsecond\n"
    assert [each.path for each in node.get("/log.md").cites] == ["/tea.md"]
    assert node.get("/tea.md").text == "Steep it for three minutes\nThen pour.\n"


def test_appending_to_a_deleted_note_does_not_bring_its_text_back(node):
    node.put("/a.md", "withdrawn")
    node.delete("/a.md", keep_versions=True)
    node.append("/a.md", "new")
    assert node.get("/a.md").text == "new\n"


def test_edits_refuse_files_missing_notes_and_broken_json(node, folder):
    node.add(write_files(folder, {"a.md": "text"}))
    node.put("/a.json", "{}")
    with pytest.raises(RefusedError):
        node.append("/docs/a.md", "more")
    with pytest.raises(NotFoundError):
        node.edit("/none.md", "a", "b")
    with pytest.raises(BadInputError):
        node.append("/a.json", "more")


def test_recent_notes_come_newest_first_from_every_store_without_files(node, folder):
    node.add(write_files(folder, {"a.md": "text"}))
    node.load([b'{"path": "/old.md", "body": "x", "written_at": "2020-01-01"}'], store="work")
    node.load([b'{"path": "/dated.md", "body": "---\\ndate: 1999-01-01\\n---\\n", "written_at": "2021-01-01"}'])
    node.put("/new.md", "# Newest", store="work")
    node.put("/gone.md", "x")
    node.delete("/gone.md", keep_versions=True)
    recent = node.recent_notes(limit=2)
    assert [(each.store, each.path) for each in recent.notes] == [("work", "/new.md"), ("default", "/dated.md")]
    assert recent.notes[0].title == "Newest"
    rest = node.recent_notes(offset=recent.next)
    assert ([each.path for each in rest.notes], rest.next) == (["/old.md"], None)
