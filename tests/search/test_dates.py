import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from kith import Node
from kith.support.spoken_dates import read_bound
from tests.homes import write_files

NOW = datetime(2026, 3, 31, 15, 0).astimezone()  # a Tuesday


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("today", "2026-03-31"),
        ("Yesterday", "2026-03-30"),
        ("this week", "2026-03-30"),
        ("last week", "2026-03-23"),
        ("last-month", "2026-02-01"),
        ("last year", "2025-01-01"),
        ("friday", "2026-03-27"),
        ("last tuesday", "2026-03-24"),
        ("march", "2026-03-01"),
        ("last march", "2025-03-01"),
        ("last feb", "2026-02-01"),
        ("april", "2025-04-01"),
        ("Sept 2024", "2024-09-01"),
        ("12th of March, 2025", "2025-03-12"),
        ("march 12", "2026-03-12"),
        ("a month ago", "2026-02-28"),
        ("2 weeks ago", "2026-03-17"),
        ("6 months", "2025-09-30"),
        ("2 hours ago", "2026-03-31T13:00"),
        ("2026/3/5", "2026-03-05"),
        ("2026", "2026-01-01"),
    ],
)
def test_dates_in_words(text, expected):
    clock = datetime.fromtimestamp(read_bound(text, NOW).clock / 1000, UTC)
    assert clock.replace(tzinfo=None) == datetime.fromisoformat(expected)


@pytest.mark.parametrize("text", ["", "last", "31 april", "ma", "march april", "12/03/2026", "9999 years ago", "0d"])
def test_what_is_no_date_is_not_guessed(text):
    assert read_bound(text, NOW) is None


@pytest.mark.parametrize(
    ("name", "body", "expected"),
    [
        ("2026-03-12.md", "", "2026-03-12"),
        ("Meeting 2026_03_12 notes.md", "", "2026-03-12"),
        ("IMG_20260312_101500.txt", "", "2026-03-12"),
        ("journal/2026/03/12.md", "", "2026-03-12"),
        ("2026-03-12.md", "---\ndate: 2020-01-02\n---\n", "2020-01-02"),
        ("2026-13-12.md", "", None),
        ("a20260312f.md", "", None),
        ("order 120260312.md", "", None),
    ],
)
def test_a_date_in_a_files_name_is_its_date(node, folder, name, body, expected):
    node.add(write_files(folder, {name: f"{body}text"}))
    assert node.search().citations[0].date == (expected or node.get(f"/docs/{name}").modified_at)


def test_a_store_of_format_1_gains_the_dates_in_its_names(home, folder):
    home.node.add(write_files(folder, {"2020-03-12.md": "text"}))
    home.node.db_downgrade(1)
    home.node.close()
    with closing(sqlite3.connect(home.path / "stores/default.db")) as db, db:
        db.execute("UPDATE documents SET date = 0")
    with Node(home.path) as node:
        assert len(node.search("after:2020-03-12 before:2020-03-13").citations) == 1
