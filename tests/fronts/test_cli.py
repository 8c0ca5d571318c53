import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kith import Node
from kith.fronts.cli import run
from kith.fronts.cli.words import command_first
from tests.fronts.commands import every_command, own_parameters
from tests.homes import write_files
from tests.systems import not_on_windows, on_terminal

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\r2. forged.md:1\u202e\u2028"


def parse(words):
    name, *rest = command_first(words)
    return every_command()[name].make_context(name, rest).params


def test_every_command_has_help_for_itself_and_for_each_parameter(capsys):
    for name, command in every_command().items():
        assert run([*name.split(), "--help"]) == 0
        assert f"kith {name}" in capsys.readouterr().out
        assert command.help
        assert [each.name for each in own_parameters(command) if not each.help] == []


def test_words_that_look_like_options_are_taken_as_people_mean_them():
    options = parse(["--json", "search", "rust", "-n", "3", "-snake", "-s", "a", "-nightly", "--", "--force"])
    assert options["query"] == ["rust", "-snake", "-nightly", "--force"]
    assert options["limit"] == 3
    assert options["stores"] == ["a"]
    assert parse(["-s", "a", "search", "x", "-n3", "-s", "b"])["limit"] == 3
    for body in ("- one\n- two", "---\ntitle: x\n---", "-5"):
        assert parse(["put", "/a.md", body, "--tag=a b"])["body"] == body


@pytest.mark.parametrize(
    "words",
    [
        "put /a.md new -s one -s two",
        "-s one put /a.md new --store=two",
        "search x -n3 --limit 4",
        "search x --after 2020 --after 2021",
        "put /a.md new --tag --no-embed",
    ],
)
def test_no_option_is_dropped_in_silence(home, words):
    assert home.json(*words.split(), code=2)["error"]["code"] == "bad-input"
    assert home.node.list_stores().stores == []


def test_search_in_a_folder_needs_no_other_step_and_shows_the_real_place(homes, folder):
    write_files(folder, {"tea.md": "# Tea\n\n## Brewing\n\nFirst line.\nSteep for three minutes.\n"})
    lines = (
        homes("a", model="default")
        .run("search", "--in", "docs", "how long to steep", cwd=folder.parent)
        .stdout.decode()
        .splitlines()
    )
    assert lines[0].startswith(f"1. docs{os.sep}tea.md:6")
    assert lines[1:3] == [
        "   Tea › Brewing",
        "      6 │ Steep for three minutes.",
    ]


@pytest.mark.parametrize(
    ("words", "code", "name"),
    [
        (["serch", "x"], 2, "bad-input"),
        (["search", "x", "-n", "many"], 2, "bad-input"),
        (["search", "x", "--sort", "oldest"], 2, "bad-input"),
        (["store", "add", "../x"], 2, "bad-input"),
        (["join", "kith:AAAA"], 2, "bad-input"),
        (["get", "/missing.md"], 3, "not-found"),
        (["search", "x", "-s", "missing"], 3, "not-found"),
        (["add", "missing"], 3, "not-found"),
        (["put", "/a.md", "x", "--if-version", "7"], 4, "conflict"),
        (["store", "add", "x", "--model", "http://127.0.0.1:0/v1#m"], 5, "unavailable"),
        (["delete", "/a.md"], 6, "refused"),
        (["store", "remove", "default"], 6, "refused"),
    ],
    ids=str,
)
def test_an_error_is_a_sentence_with_its_exit_code_and_changes_nothing(home, words, code, name):
    home.node.put("/a.md", "kept")
    error = home.json(*words, code=code)["error"]
    assert error["code"] == name
    assert error["message"][-1] in ".?"
    assert home.node.get("/a.md").version == 1


def test_a_fault_in_kith_is_exit_1_and_blames_nothing_else(monkeypatch, capfd):
    monkeypatch.delenv("KITH_DEBUG", raising=False)
    monkeypatch.setattr(Node, "list_stores", lambda node: None + 1)
    assert run(["store", "list", "--json"]) == 1
    error = json.loads(capfd.readouterr().out)["error"]
    assert error["code"] == "internal"
    assert error["message"].startswith("This is a fault in kith: TypeError")


def test_notes_round_trip_through_the_command_line(home, tmp_path):
    body = "\ufeffone\r\ntwo \x1b é".encode()
    home.run("put", "a.md", "--body-file", "-", "--tag", "t", "--meta", "k=v=w", input=body)
    assert home.run("get", "a.md").stdout == body
    assert home.run("get", "/a.md", "--lines", "1:1").stdout == body[:8]
    home.run("put", "/a.md", "three\n")
    home.run("put", "/b.md", "--body-file", "-", input=body)
    home.run("patch", "/b.md", "--patch-file", "-", input=home.run("diff", "/a.md", "1").stdout)
    home.run("move", "/b.md", "/in/")
    home.run("load", "-", "-s", "copy", input=home.run("dump", "--versions").stdout)
    assert [each["version"] for each in home.json("versions", "/in/b.md", "-s", "copy")["versions"]] == [1, 2, 3]
    assert home.json("get", "copy:/a.md")["metadata"] == {"k": "v=w"}
    assert home.run("list").stdout == b"/a.md\n/in/\n"
    assert "└── b.md" in home.run("tree").stdout.decode()


def test_every_reading_command_prints_text_and_json(home, folder):
    home.node.add(write_files(folder, {"a.md": "[[b]]", "b.mp4": "x"}))
    home.node.share(["default"], "bob")
    plain = "status,doctor,id,token,version,grants,log,sync,store list,source list,peer list,manifest default,links /docs/a.md,db status,db check"
    for words in map(str.split, plain.split(",")):
        assert home.run(*words).stdout or words == ["log"]
        assert isinstance(home.json(*words), dict)
    assert home.json("index", "--strict", code=2)["skipped"][0]["reason"] == "unsupported"


@not_on_windows("no file's name there can hold a control character")
def test_no_documents_text_can_control_the_terminal_or_forge_a_hit(home, folder):
    home.node.add(write_files(folder, {f"{HOSTILE}\n.md": f"# {HOSTILE}\n\nneedle {HOSTILE}\n", f"{HOSTILE}.png": "x"}))
    id = home.node.search("needle").citations[0].document_id
    home.environment["NO_COLOR"] = "1"
    for words in (
        ["search", "needle"],
        ["search", "needle", "--json"],
        ["list", "--recursive"],
        ["tree"],
        ["get", id],
        ["status"],
        ["get", HOSTILE],
    ):
        shown = on_terminal(home, *words)[1].replace("\r\n", "\n")
        assert "forged" in shown
        assert not set(shown) & set("\x1b\x07\x9b\r\u202e\u2028")
        assert not any(line.startswith("2. ") for line in shown.splitlines())


def test_on_a_terminal_there_is_colour_a_prompt_and_progress(homes, folder):
    home = homes("a", model="default")
    home.environment |= {"TERM": "xterm", "NO_COLOR": ""}
    assert "left" in on_terminal(home, "add", write_files(folder, {"a.md": "green tea"}))[1]
    assert "\x1b[1;33mtea\x1b[0m" in on_terminal(home, "search", "tea")[1]
    assert on_terminal(home, "store", "remove", "default", typed=b"\n")[0] == 6
    code, shown = on_terminal(home, "store", "remove", "default", typed=b"y\n")
    assert code == 0
    assert "1 document" in shown
    assert home.node.list_stores().stores == []


def test_accents_work_in_an_ascii_locale(home, folder):
    home.environment |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    home.run("add", write_files(folder / "é", {"ü.md": "Zoë"}))
    assert f"é{os.sep}ü.md" in home.run("search", "zoë").stdout.decode()


@not_on_windows("it has no bash")
def test_bash_completes_commands_and_options(home):
    home.node.add_store("recipes")
    script = home.run("completion", "bash").stdout.decode()
    program = Path(sys.executable).with_name("kith")
    for typed, expected in (
        ("sea", "search"),
        ("peer tr", "trust"),
        ("share a --mi", "--mirror"),
        ("db downgrade --t", "--to"),
        ("search -s rec", "recipes"),
    ):
        ask = f"{script}\nCOMP_WORDS=(kith {typed}); COMP_CWORD={len(typed.split())}; _kith_completion {program}; echo ${{COMPREPLY[@]}}"
        assert subprocess.check_output(["bash", "-c", ask], text=True, env=home.environment).strip() == expected


def test_commands_that_need_no_model_import_nothing_heavy(home):
    script = "import sys, json; from kith.fronts.cli import run; run(['put', '/a.md', 'x']); run(['list']); print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script], env=home.environment).splitlines()[-1])
    assert {"numpy", "onnxruntime", "libp2p", "aiohttp", "mcp", "lxml", "pydantic", "rich"}.isdisjoint(loaded)
