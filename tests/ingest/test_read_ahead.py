"""Files that helpers have prepared give the very store that reading them in turn gives."""

import pytest

from kith.home.system.child import ChildError
from tests.homes import paths, write_files
from tests.ingest import samples

FILES = {
    f"notes/{number}.md": f"# Note {number}\n\n#tag getUserProfile [[{number + 1}]]\n\n## More\n\ncafé 1,000"
    for number in range(9)
}
FILES |= {"a.docx": samples.word(), "bad.pdf": b"%PDF", "empty.txt": b"", "list.csv": "url,user,password\na,b,c\n"}


@pytest.fixture
def helpers(monkeypatch):
    monkeypatch.setattr("kith.ingest.pipeline.read_ahead.core_count", lambda: 2)
    monkeypatch.setattr("kith.ingest.pipeline.read_ahead.WORTHWHILE_BYTES", 0)
    monkeypatch.setattr("kith.ingest.pipeline.read_ahead.BATCH_FILES", 3)


def contents(node, store):
    tables = [
        "path FROM documents",
        "* FROM chunks",
        "* FROM occurrences",
        "* FROM words",
        "* FROM skips",
        "* FROM texts",
    ]
    with node.parts.catalogue.require(store).read() as snapshot:
        return [snapshot.db.execute(f"SELECT {rows}").fetchall() for rows in tables]


def test_helpers_change_nothing_in_the_result(node, folder, request, monkeypatch):
    node.add(write_files(folder, FILES), store="alone")
    request.getfixturevalue("helpers")
    monkeypatch.setattr("kith.ingest.pipeline.reader.Reader.read", None)
    node.add(folder, store="helped")
    assert contents(node, "helped") == contents(node, "alone")
    assert node.db_check().ok


def test_the_files_of_a_helper_that_dies_are_read_in_turn(node, folder, helpers, monkeypatch):
    def die(child, seconds):
        child.close()
        raise ChildError("crashed")

    monkeypatch.setattr("kith.home.system.child.Child.receive", die)
    assert node.add(write_files(folder, {"a.md": "apples", "b.md": "pears"})).skipped == []
    assert paths(node.search("pears")) == ["/docs/b.md"]
