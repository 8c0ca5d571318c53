"""Asking as people do: filters in the query, in everyday words, and with no query at all."""

import os
import time
import unicodedata
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kith.errors import BadInputError, KithError
from tests.homes import Home, paths, write_files
from tests.systems import not_on_windows

MAIL = "From: Ada Lovelace <ada@example.org>\nSubject: Engine\nDate: Tue, 5 May 2020 10:00:00 +0000\n\nThe plan for the engine.\n"
FILES = {
    "work/roof.md": "---\ntags: [Project/Roof]\nauthor: Grace Hopper\ndate: 2021-06-01\n---\nA plan for the roof.\n",
    "work/shed.md": "---\ntags: [project]\ndate: 2022-06-01\nlang: fr\n---\nA plan for the shed, with cedar boards.\n",
    "workshop/saw.md": "---\ntags: [projection]\ndate: 2019-01-01\n---\nA plan to buy a saw.\n",
    "journal/2026-03-12.md": "The plan for today.\n",
    "code/tool.py": "plan = 'a tool'\n",
    "mail/engine.eml": MAIL,
    unicodedata.normalize("NFD", "Privé/") + "my list [old].txt": "A secret plan.\n",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("library"), "ada")
    home.folder = write_files(tmp_path_factory.mktemp("files") / "d", FILES)
    for name in FILES:
        os.utime(home.folder / name, (1e9, 1e9))
    home.node.add(home.folder)
    yield home
    home.close()


def names(result):
    return {path.rpartition("/")[2].partition(".")[0].split()[0] for path in paths(result)}


CASES = {
    "tag:project": {"roof", "shed"},
    "TAG:#Project/roof": {"roof"},
    "tag:project -tag:project/roof": {"shed"},
    "tag:project/roof OR tag:projection": {"roof", "saw"},
    "type:python": {"tool"},
    "type:email type:.py": {"engine", "tool"},
    "-type:markdown -type:text": {"engine", "tool"},
    "path:/d/work": {"roof", "shed"},
    "path:work": {"roof", "shed"},
    "path:/d/wor": {"roof", "shed", "saw"},
    "path:default:/d/code": {"tool"},
    "path:*.py": {"tool"},
    "path:work*/s*.md": {"shed", "saw"},
    "path:/d/**/roof.md": {"roof"},
    "path:/d/privé": {"my"},
    'path:"/d/Privé/my list [old].txt"': {"my"},
    "author:hopper": {"roof"},
    'author:"lovelace ada"': {"engine"},
    "from:ada@example.org": {"engine"},
    "after:2021 before:2023": {"roof", "shed"},
    "after:12 march 2026 before:2026-03-13": {"2026-03-12"},
    "tag:project -cedar": {"roof"},
}


@pytest.mark.parametrize("typed", CASES)
def test_a_filter_in_the_query_narrows_a_search_or_stands_alone(library, typed):
    assert names(library.node.search(f"plan {typed}")) == CASES[typed]
    assert names(library.node.search(typed)) == CASES[typed]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"tags": ["project"]}, {"roof", "shed"}),
        ({"type": "email"}, {"engine"}),
        ({"meta": {"author": "Grace Hopper"}}, {"roof"}),
        ({"meta": {"creator": "Grace Hopper"}}, {"roof"}),
        ({"meta": {"lang": "fr"}}, {"shed"}),
        ({"path": "/d/Privé"}, {"my"}),
        ({"after": "2026-03-12"}, {"2026-03-12"}),
    ],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value),
)
def test_options_take_the_same_words(library, options, expected):
    assert names(library.node.search("plan", **options)) == expected


def test_a_path_may_be_a_place_on_disk(library):
    search, folder = library.node.search, library.folder
    assert names(search("plan", path=str(folder / "work"))) == {"roof", "shed"}
    assert names(search("plan", path=(folder / "work/roof.md").as_uri())) == {"roof"}
    assert names(search("plan", path=".", base=str(folder / "code"))) == {"tool"}
    assert names(search("plan -path:../work tag:project OR tag:projection", base=str(folder / "code"))) == {"saw"}
    assert names(search("plan", path=f"{folder.parent}/*/work/s*")) == {"shed"}
    assert len(names(search("plan", path=str(folder.parent)))) == len(FILES)
    assert names(search("plan", path=str(folder / "wor"))) == set()


def test_a_place_on_disk_is_not_another_stores_folder_of_the_same_name(node, tmp_path):
    node.add(write_files(tmp_path / "a/docs", {"one.md": "plan one"}), store="a")
    node.add(write_files(tmp_path / "b/docs", {"two.md": "plan two"}), store="b")
    assert paths(node.search("plan", path=str(tmp_path / "b/docs"))) == ["/docs/two.md"]


def test_what_only_looks_like_a_filter_is_text(node):
    node.put("/a.md", "Use path::Path, and after:hover, where type:int is wrong.")
    assert paths(node.search("path::Path")) == ["/a.md"]
    assert paths(node.search('"type:int"')) == ["/a.md"]
    result = node.search("after:hover")
    assert paths(result) == ["/a.md"]
    assert "not a date" in result.notices[0]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("plan tag:projcet/roof", "Did you mean Project/Roof"),
        ("plan tag:zzz", "The tags are"),
        ("type:pyton", "Did you mean python"),
        ("plan path:/jornal", "Did you mean /d/journal"),
        ("plan author:hoper", "Did you mean Grace Hopper"),
        ("plan after:2030", "The newest is of 2026-03-12"),
        ("plan tag:project type:python", "tag:project has 2, type:python has 1"),
        ('"no such phrase" tag:project', "let 2 documents through"),
        ("plan path:~/nowhere-at-all", "No document comes from ~/nowhere-at-all"),
    ],
)
def test_a_filter_that_matches_nothing_says_so_and_what_would(library, query, said):
    result = library.node.search(query)
    assert result.citations == []
    assert said in " ".join(result.notices)


def test_no_query_lists_the_newest_first_with_proofs(library):
    result = library.node.search(limit=4)
    assert [hit.date for hit in result.citations] == ["2026-03-12", "2022-06-01", "2021-06-01", "2020-05-05T10:00:00Z"]
    assert result.more
    assert library.node.verify(result).verified
    rest = library.node.search(offset=4)
    assert len(rest.citations) == len(FILES) - 4
    assert not rest.more
    with pytest.raises(BadInputError):
        library.node.search("")


def test_facets_count_what_there_is(library):
    found = library.node.facets()
    assert {each.name: each.documents for each in found.tags} == {"Project/Roof": 1, "project": 1, "projection": 1}
    assert (found.types[0].name, found.types[0].documents) == ("md", 4)
    assert {each.name: each.documents for each in found.folders}["/d/work"] == 2
    assert "Grace Hopper" in [each.name for each in found.authors]


def test_no_mix_of_filters_is_a_fault(library):
    pieces = [
        "tag:",
        "type:",
        "path:",
        "after:",
        "before:",
        "from:",
        "author:",
        "-",
        '"',
        " ",
        " OR ",
        "*",
        "[",
        "/",
        "~",
    ]

    @given(
        st.lists(
            st.sampled_from([*pieces, "plan", "2026", "last march", "\0", "\ud800"]) | st.text(max_size=2), max_size=8
        )
    )
    def check(parts):
        try:
            library.node.search("".join(parts), excerpts=True)
        except KithError as error:
            assert error.code in ("bad-input", "not-found")

    check()


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


@not_on_windows("a process cannot change its time zone there")
@pytest.mark.parametrize("name", ["PST8PDT,M3.2.0,M11.1.0", "NZST-12NZDT,M9.5.0,M4.1.0/3"])
def test_a_day_runs_from_the_users_midnight(node, folder, zone, name):
    zone(name)
    stated = {f"stated {day}.md": f"---\ndate: 2026-03-{day}\n---\nplan {day}" for day in ("07", "08", "09")}
    changed = {"eve": (7, 23, 30), "early": (8, 0, 30), "late": (8, 23, 30), "next": (9, 0, 30)}
    write_files(folder, stated | {f"{key}.md": f"plan {key}" for key in changed})
    for key, when in changed.items():
        os.utime(folder / f"{key}.md", (0, datetime(2026, 3, *when).timestamp()))
    node.add(folder)
    found = paths(node.search("plan", after="2026-03-08", before="2026-03-09"))
    assert sorted(found) == ["/docs/early.md", "/docs/late.md", "/docs/stated 08.md"]
