"""What a source admits, and that no command widens it in passing."""

import os
import random
import shutil
import subprocess
import unicodedata

import pytest

from kith.errors import BadInputError, NotFoundError
from tests.homes import listing, paths, write_files
from tests.ingest import samples
from tests.systems import CAN_LINK

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="it compares with git, which is not installed")


def files(*names):
    return {name: f"text of {name}" for name in names}


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.fixture(autouse=True)
def no_personal_git_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user" / ".config"))


def test_rules_add_up(node, folder):
    node.add(write_files(folder, files("a.md", "b.log", "private/c.md")), exclude=["private/"])
    node.add(folder, exclude=["*.log"])
    assert listing(node) == ["/docs/a.md"]
    node.add_source(folder, exclude=["*.tmp"])
    assert node.list_sources().sources[0].exclude == ("private/", "*.log", "*.tmp")


def test_a_refresh_that_is_given_replaces_the_old_one_even_if_it_is_the_default(node):
    given = [node.add_source("http://127.0.0.1/feed", refresh=age).refresh_seconds for age in ("6h", None, "1h")]
    assert given == [21_600, 21_600, 3600]


def test_dropping_a_rule_is_a_request_of_its_own(node, folder):
    node.add(write_files(folder, files("a.md", "b.log", "private/c.md")), exclude=["private/", "*.log"])
    with pytest.raises(NotFoundError):
        node.drop_rules("docs", ["privat/"])
    assert node.drop_rules("docs", ["*.log"]).added == 1
    assert listing(node) == ["/docs/a.md", "/docs/b.log"]


@pytest.mark.parametrize("pattern", ["docs/private", "./docs/private/", "{folder}/private"])
def test_an_exclusion_may_be_written_as_the_shell_completes_it(node, folder, monkeypatch, pattern):
    monkeypatch.chdir(write_files(folder, files("a.md", "private/c.md")).parent)
    node.add("docs", exclude=[pattern.format(folder=folder)])
    assert listing(node) == ["/docs/a.md"]
    assert node.drop_rules("docs", [pattern.format(folder=folder)]).added == 1


@pytest.mark.parametrize("pattern", ["{name}/docs/diary.md", "docs/diary.md", "{folder}/diary.md", "/diary.md"])
def test_such_an_exclusion_also_covers_one_of_several_targets(node, folder, monkeypatch, pattern):
    monkeypatch.chdir(write_files(folder, files("a.md", "diary.md")).parent.parent)
    typed = [f"{folder.parent.name}/docs/{name}" for name in ("a.md", "diary.md")]
    node.add(typed, exclude=[pattern.format(folder=folder, name=folder.parent.name)])
    assert listing(node) == ["/a.md"]


def test_a_shell_glob_adds_no_more_than_its_folder_would(node, folder, tmp_path):
    unwanted = [
        "prod.env",
        "credentials.json",
        "out.log",
        "build/a.md",
        "node_modules/x/a.md",
        "src/b.log",
        "a.pdf.part",
    ]
    write_files(folder, files("a.md", "src/a.py", "env/pyvenv.cfg", *unwanted) | {".gitignore": "*.log\n/build/\n"})
    if CAN_LINK:
        (folder / "link").symlink_to(write_files(tmp_path / "outside", files("s.md")))

    report = node.add(sorted(folder.glob("[!.]*")))
    assert listing(node) == ["/a.md", "/src/a.py"]
    left_out = {os.path.basename(skip.path) for skip in report.skipped}
    links = {"link"} if CAN_LINK else set()
    assert left_out == {"prod.env", "credentials.json", "out.log", "build", "node_modules", "env", "a.pdf.part", *links}
    node.add(sorted(folder.glob("*/**/*.md")))
    assert listing(node) == ["/a.md", "/src/a.py"]


@pytest.mark.parametrize("how", ["the glob again", "the folder", "an ignore file"])
def test_what_a_glob_added_can_be_excluded_later(node, folder, how):
    node.add(sorted(write_files(folder, files("a.md", "diary.md", "private/c.md")).iterdir()))
    if how == "an ignore file":
        write_files(folder, {".kithignore": "private/\ndiary.md"})
        node.index()
    else:
        node.add(folder if how == "the folder" else sorted(folder.iterdir()), exclude=["private/", "diary.md"])
    assert listing(node) == ["/a.md"]


def test_an_ignored_file_is_read_only_if_include_spells_it_out(node, folder):
    write_files(folder, files("local.md") | {".git/HEAD": "", ".gitignore": "local.md"})
    assert [skip.reason for skip in node.add(folder / "local.md").skipped] == ["ignored"]
    assert listing(node) == []
    node.add(folder / "local.md", include=["local.md"])
    assert listing(node) == ["/local.md"]


INNER = files("a.md", "work/a.md", "work/a.txt", "work/private/b.md", "work/hr/c.md", "work/pay.md", "work/git.md")


def test_an_inner_source_keeps_the_rules_of_the_outer(node, folder):
    write_files(folder, INNER | {".kithignore": "pay.md", ".gitignore": "/work/git.md"})
    node.add(folder, exclude=["private/", "/work/hr"])
    node.add(folder / "work", include=["*.md"])
    assert listing(node) == ["/docs/a.md", "/work/a.md"]
    node.remove_source("docs")
    node.index()
    assert listing(node) == ["/work/a.md"]


def test_an_outer_source_does_not_take_over_one_that_was_removed(node, folder):
    node.add(write_files(folder, INNER) / "work", exclude=["private/"])
    node.add(folder)
    node.remove_source("work")
    node.index()
    assert listing(node) == ["/docs/a.md"]


def test_a_kithignore_counts_from_any_folder_above_and_outranks_git(node, folder):
    write_files(folder, files("work/a.md", "work/pay.md") | {".kithignore": "pay.md", "work/.gitignore": "!*.md"})
    store, _ = node.index_folder(folder / "work")
    assert listing(node, store) == ["/work/a.md"]


@pytest.mark.parametrize("typed", [str, decomposed])
@pytest.mark.parametrize("stored", [str, decomposed])
def test_rules_match_a_name_in_either_unicode_form(node, folder, typed, stored):
    write_files(folder, files("a.md", stored("Privé/b.md"), stored("Été/c.md")) | {".kithignore": typed("Été/")})
    node.add(folder, exclude=[typed("Privé/")])
    assert listing(node) == ["/docs/a.md"]


def test_paths_listings_and_links_reach_a_decomposed_name(node, folder):
    linking = "[a](Résumé.md) and [[Résumé]] and [b](../Été/Résumé)"
    node.add(write_files(folder, {decomposed("Été/Résumé.md"): "career", decomposed("Été/a.md"): linking}))
    target = decomposed("/docs/Été/Résumé.md")
    assert [link.path for link in node.links("/docs/Été/a.md").links] == [target] * 3
    assert [link.path for link in node.links(target).backlinks] == [decomposed("/docs/Été/a.md")]
    assert paths(node.search("career", path="/docs/Été")) == [target]
    assert len(node.list_documents("/docs/Été").entries) == 2


def test_a_glob_that_matches_the_home_does_not_add_it(home):
    home.node.add(sorted(write_files(home.path.parent, files("a.md")).iterdir()))
    assert listing(home.node) == ["/a.md"]


def test_unfinished_downloads_are_left_out(node, folder):
    node.add(write_files(folder, files("a.md", "b.txt.part", "c.txt.download", "d.download/d.txt", "e.txt.crdownload")))
    assert listing(node) == ["/docs/a.md"]


def test_a_mistaken_pattern_is_refused_and_creates_no_store(node, folder):
    with pytest.raises(BadInputError, match="is not a pattern"):
        node.add(folder, store="new", exclude=["[a"])
    assert node.list_stores().stores == []


def test_a_hostile_pattern_takes_no_exponential_time(node, folder):
    rules = {".gitignore": "*a" * 40 + "*b\n" + "**/a/" * 30 + "b"}
    node.add(write_files(folder, files("a" * 200, "a/" * 60 + "c.md") | rules))
    assert len(listing(node)) == 2


def git(folder, *words):
    return subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True, text=True).stdout


def not_ignored_by_git(folder):
    names = git(folder, "ls-files", "-z", "--others", "--exclude-standard").split("\0")
    return sorted(name for name in names if name and not os.path.basename(name).startswith("."))


TREE = [
    f"{folder}{name}"
    for folder in ("", "b/", "d/", "b/d/", "d/b/", "d/b/d/", "Up/")
    for name in ("a.md", "B.md", "c1.txt", "x y", "[a]", "!a", "#a")
]
NAMES = [
    "b",
    "d",
    "*",
    "**",
    "?",
    "*.md",
    "[[:upper:]]*",
    "[!a-c]*",
    "[]b]",
    "c[[:digit:]].*",
    "x\\ y",
    "\\[a]",
    "\\!a",
]
NAMES += ["\\#a", "#a", "a.md ", "*.*", "[b-]", "[^[:lower:][:punct:]]*", "***", "[z-a]", "[[:nope:]]", "[b"]


def random_rules(rng):
    def rule():
        body = "/".join(rng.choices(NAMES, [6] * 4 + [1] * (len(NAMES) - 4), k=rng.choice([1, 1, 2, 2, 3])))
        return rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + body + rng.choice(["", "", "/"])

    return "\n".join(rule() for _ in range(rng.randint(1, 4)))


@needs_git
@pytest.mark.parametrize("rules", ["d/**/", "*\n!*/\n!*.md\nb/*\n!b/**/", "[[:upper:]]*", "d/**", "/*\n!/d"])
@pytest.mark.parametrize("file", [".gitignore", ".git/info/exclude"])
def test_known_cases_are_ignored_as_git_ignores_them(node, folder, rules, file):
    git(write_files(folder, files(*TREE)), "init", "-q")
    node.add(write_files(folder, {file: rules}))
    assert listing(node) == [f"/docs/{name}" for name in not_ignored_by_git(folder)]


@needs_git
def test_gits_personal_ignore_file_and_a_linked_work_tree_count(node, folder, tmp_path):
    write_files(tmp_path / "user", {".gitconfig": "[core]\n\texcludesFile = ~/ignored\n", "ignored": "*.txt"})
    git(folder, "init", "-q")
    git(folder, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-q", "--allow-empty", "-m", "a")
    git(folder, "worktree", "add", "-q", tmp_path / "tree")
    write_files(folder, {".git/info/exclude": "B.md"})
    node.add(write_files(tmp_path / "tree", files("a.md", "B.md", "c.txt")))
    assert not_ignored_by_git(tmp_path / "tree") == ["a.md"]
    assert listing(node) == ["/tree/a.md"]


@needs_git
def test_random_rules_are_followed_as_git_follows_them(folder):
    from kith.ingest.sources.folder import scan
    from kith.store.content.sources import Source

    git(write_files(folder, files(*TREE)), "init", "-q")
    rng, outcomes = random.Random(1), set()
    for _ in range(int(os.environ.get("KITH_TEST_ROUNDS", 200))):
        rules = {file: random_rules(rng) for file in (".gitignore", "d/.gitignore", ".git/info/exclude")}
        expected = not_ignored_by_git(write_files(folder, rules))
        assert sorted(scan(Source("docs", "folder", os.fsencode(folder))).files) == expected, rules
        # Seen from a subfolder, and one file at a time, as a watcher asks.
        if inner := [name.removeprefix("d/b/") for name in expected if name.startswith("d/b/")]:
            assert sorted(scan(Source("b", "folder", os.fsencode(folder / "d/b"))).files) == inner, rules
        assert sorted(scan(Source("docs", "folder", os.fsencode(folder)), TREE).files) == expected, rules
        outcomes.add(len(expected))
    assert len(outcomes) > 15


def test_dropping_a_rule_brings_back_an_archive_that_it_had_emptied(node, folder):
    node.add(write_files(folder, {"a.zip": samples.zipped({"a.txt": "quince"})}), exclude=["*.txt"])
    assert node.drop_rules("docs", ["*.txt"]).added == 1
