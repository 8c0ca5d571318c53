"""What is embedded, and in which order."""

import json
import os
import random

import numpy as np
import pytest

from kith.search.query import Question, parse_query
from kith.search.scoring import fuse
from kith.store.content import chunks, documents
from kith.store.content.worth import DATA_OPENING
from kith_protocol.messages import Filters
from tests.homes import paths, write_files

DRAW = random.Random(0)
WORDS = ["".join(DRAW.choices("abcdefghilmnoprstu", k=DRAW.randrange(3, 9))) for _ in range(3000)]


def prose(count):
    return " ".join(DRAW.choices(WORDS, k=count))


def log(lines):
    return "".join(
        f"Mar  3 10:{n % 60:02}:07 web sshd[{n}]: Accepted key for deploy from 10.0.0.{n % 250}\n" for n in range(lines)
    )


@pytest.fixture
def lazy(homes):
    """With a model, which a test that embeds nothing never loads."""
    return homes("a", model="default")


def waiting(node):
    with node.parts.catalogue.require("default").read() as snapshot:
        ids = chunks.unembedded(snapshot, 10_000)
        found = chunks.read(snapshot, ids)
        held = documents.numbered(snapshot, list({chunk.document for chunk in found.values()}))
    return [(held[found[id].document].record.path.removeprefix("/docs/"), found[id].position) for id in ids]


def test_openings_and_recent_documents_come_first(lazy, folder):
    write_files(folder, {name: prose(4000) for name in ("a-new.txt", "b-new.txt", "c-old.txt")})
    os.utime(folder / "c-old.txt", (1e9, 1e9))
    lazy.node.add(folder, embed=False)
    order = waiting(lazy.node)
    assert set(order[:2]) == {("a-new.txt", 0), ("b-new.txt", 0)}
    assert order.index(("a-new.txt", 1)) < order.index(("c-old.txt", 0)) < order.index(("a-new.txt", 15))
    assert order[-1][0] == "c-old.txt"


@pytest.mark.parametrize(
    ("name", "text", "whole"),
    [
        ("app.log", log(2000), False),
        ("syslog.1", log(2000), False),
        ("points.json", json.dumps([{"id": n, "lat": n / 7, "kind": "stop"} for n in range(3000)]), False),
        ("ledger.csv", "date,amount,payee\n" + "2026-01-03,12.50,Baker\n" * 5000, False),
        ("novel.txt", prose(15_000), True),
        ("chat.txt", "".join(f"03/03/2026, 10:{n % 60:02} - Bob: {prose(7)}\n" for n in range(1500)), True),
        ("answers.jsonl", "".join(json.dumps({"id": n, "answer": prose(40)}) + "\n" for n in range(400)), True),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_machine_made_text_is_embedded_only_at_its_opening(lazy, folder, name, text, whole):
    lazy.node.add(write_files(folder, {name: text}), embed=False)
    store = lazy.node.list_stores().stores[0]
    assert store.chunks > DATA_OPENING + 10
    assert len(waiting(lazy.node)) == (store.chunks if whole else DATA_OPENING)
    assert store.keyword_only == store.chunks - len(waiting(lazy.node))


def test_data_is_found_by_keyword_and_status_says_so(lazy, folder):
    node = lazy.node
    assert node.add(write_files(folder, {"app.log": log(700) + "kernel panic\n"})).embedded == DATA_OPENING
    result, store = node.search("kernel panic"), node.list_stores().stores[0]
    assert "kernel panic" in result.citations[0].snippet
    assert result.notices == ()
    assert store.embedded == 1
    assert f"{store.keyword_only} chunks of data by keyword only" in lazy.run("status").stdout.decode()
    assert node.db_check().ok

    assert node.configure_store("default", embed_data=True).embedded < 1
    assert node.index().embedded == store.keyword_only
    assert node.db_check().ok


def test_names_and_empty_files_get_no_vector_and_no_notice(lazy, folder):
    node = lazy.node
    assert node.add(write_files(folder, {"holiday.mp4": "x", "empty.txt": "", "app.log": ""})).embedded == 0
    result = node.search("holiday")
    assert paths(result) == ["/docs/holiday.mp4"]
    assert result.notices == ()


def test_the_counts_hold_through_removal_a_new_model_and_a_downgrade(lazy, folder):
    node = lazy.node
    node.add(write_files(folder, {"a.log": log(800), "b.log": log(900), "c.mp4": "x"}), embed=False)
    (folder / "a.log").unlink()
    node.index(embed=False)
    node.configure_store("default", model="none")
    assert len(waiting(node)) == DATA_OPENING
    assert node.db_check().ok
    assert node.db_downgrade(1).ok
    lazy.stop()
    assert lazy.node.db_check().ok


def test_a_better_match_that_waits_for_its_vector_is_not_outranked_for_that():
    share, meaning = np.array([1.0, 0.7]), np.array([np.nan, 1.6])
    waiting, embedded = fuse(
        Question(parse_query("wing flutter"), "hybrid", Filters(), 10), share, meaning, 1, share * 0
    )
    assert waiting > embedded


@pytest.mark.parametrize(
    "sentence",
    ["It pumps the cellar dry when the river rises.", "Он откачивает воду из подвала весной.", "它把地下室的水抽干。"],
)
def test_the_first_sentences_come_before_the_menu_above_them(lazy, folder, sentence):
    page = f"# Menu\n\nHome | Up | Next\n\n# Synopsis\n\nPUMP [ ON | OFF ]\n\n# About\n\n{sentence}\n"
    lazy.node.add(write_files(folder, {"pump.md": page}), embed=False)
    assert waiting(lazy.node) == [("pump.md", 2), ("pump.md", 0), ("pump.md", 1)]
