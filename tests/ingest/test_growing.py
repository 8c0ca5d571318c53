"""A file that grows costs what was added, and many copies of a file cost no more each than one does."""

import random

import pytest

from kith.store.content import texts
from tests.homes import paths, write_files
from tests.systems import not_on_windows


def log_lines(rng, count):
    return "".join(
        f"2026-03-01 12:00:{rng.randrange(60):02} request {rng.getrandbits(32)} took a while\n" for _ in range(count)
    )


def journal(rng, count):
    return "".join(
        rng.choice([f"\n## Day {rng.getrandbits(20)}\n\n", "\n```\n", "é ", *["It rained, and we read. "] * 30])
        for _ in range(3 * count)
    )


@pytest.mark.parametrize(("name", "more"), [("a.log", log_lines), ("a.md", journal)])
def test_appends_leave_a_sound_document_whose_chunks_cover_the_file(node, folder, name, more):
    rng = random.Random(0)
    text = more(rng, 1500)
    node.add(write_files(folder, {name: text}))
    for step in range(25):
        text += more(rng, rng.choice([1, 1, 3, 40, 300]))[: rng.choice([5, 10**6])] + f" marker{step}x "
        node.add(write_files(folder, {name: text}))
        result = node.search(f"marker{step}x")
        assert node.verify(result).citations[0].file == "unchanged"
    assert node.db_check().ok
    data, chunks = text.encode(), []
    while page := node.chunks(f"/docs/{name}", offset=len(chunks), limit=200).chunks:
        chunks += page
    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())
    assert [chunk.lines.start for chunk in chunks] == [data.count(b"\n", 0, chunk.span.start) + 1 for chunk in chunks]


def test_an_appended_line_compresses_and_writes_only_the_end(node, folder, monkeypatch):
    text = log_lines(random.Random(0), 20_000)
    node.add(write_files(folder, {"a.log": text}))
    node.db_vacuum()
    compressed, store = [], node.parts.catalogue.require("default")
    monkeypatch.setattr(texts, "compress", lambda data, real=texts.compress: compressed.append(data) or real(data))
    before = store.size()
    node.add(write_files(folder, {"a.log": text + "the disk is full\n"}))
    assert len(compressed) <= 2
    assert store.size() - before < 300_000  # its write-ahead log holds every page that was written
    assert paths(node.search("disk full")) == ["/docs/a.log"]


@not_on_windows("it counts the steps of one connection, and there an idle connection is closed")
def test_copies_that_wait_for_a_vector_do_not_slow_the_next_copy(hybrid, folder):
    hybrid.add(write_files(folder, {"a.md": "apples"}))
    steps = []
    for first in (0, 400):
        store = hybrid.parts.catalogue.require("default")
        with store.read() as snapshot:
            counter = iter(range(10**9))
            snapshot.db.set_progress_handler(lambda counter=counter: next(counter) < 0, 100)
        hybrid.add(write_files(folder, {f"{first}/{number}.md": "pears" for number in range(400)}), embed=False)
        steps.append(next(counter))
    assert 0 < steps[1] < 1.5 * steps[0]
    assert hybrid.add(write_files(folder, {"b.md": "apples"})).embedded == 800
