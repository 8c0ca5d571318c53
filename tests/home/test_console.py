"""Pipes and wildcards, which Windows leaves to each program."""

import subprocess

import pytest

from kith.errors import BadInputError
from tests.homes import write_files
from tests.systems import only_on_windows


def test_an_error_reaches_a_pipe_as_utf_8(home):
    home.node.put("/a.md", "text")
    said = home.run("get", "/日本語.md", code=3).stderr
    assert "/日本語.md".encode() in said
    assert b"\r" not in said


def test_a_reader_that_stops_reading_is_no_error(home):
    home.node.put("/a.md", "a line of text\n" * 50_000)
    with home.start("get", "/a.md", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
        command.stdout.close()
        assert command.stderr.read() == b""
    assert command.returncode == 0


def test_a_command_whose_streams_lead_nowhere_is_not_taken_to_have_a_person(home):
    home.node.put("/a.md", "text")
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    assert b"Add --yes" in home.start("store", "remove", "default", "--json", **streams).communicate()[0]


def test_a_dump_that_powershell_saved_as_utf_16_is_refused_with_the_cause(node):
    saved = '{"path": "/a.md", "body": "text"}\r\n'.encode("utf-16")
    with pytest.raises(BadInputError, match="PowerShell"):
        node.load(saved.splitlines(keepends=True))


@only_on_windows
def test_add_expands_wildcards_in_its_targets_and_nowhere_else(home, folder):
    write_files(folder, {f"[draft]/{name}": "text" for name in ("a.md", "b.md", "c.txt", "sub/d.md")} | {"e.txt": "x"})
    home.run("add", "[draft]\\*.md", cwd=folder)
    assert sorted(each.name for each in home.node.list_sources().sources) == ["a.md", "b.md"]
    assert home.json("add", ".", "--exclude", "*.txt", "-s", "all", cwd=folder)["added"] == 3
