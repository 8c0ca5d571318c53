"""From a hit to the real file: `kith open`, hyperlinks, and excerpts that read as text."""

import json
import os

import pymupdf
import pytest

from kith.fronts.cli import run
from tests.homes import wait_for, write_files
from tests.systems import not_on_windows, on_terminal, only_stand_ins, stand_in

NOTES = "# Tea\n\nFirst line.\n\n- **Steep** the [sencha](https://example.org/x) for `3` minutes, see [[Pots|a pot]].\n"
PROGRAMS = {
    "run.sh": "#!/bin/sh\necho needle\n",
    "start.desktop": "[Desktop Entry]\nExec=echo needle\n",
    "go.bat": "echo needle\n",
    "hidden.txt": "#!/bin/sh\necho needle\n",
    "setup.exe": b"MZ\x90\0\0\0",
    "invoice.pdf": b"\x7fELF\0\0\0",
}


@pytest.fixture
def desktop(home, tmp_path, monkeypatch, capfd):
    """Runs commands in this process, with stand-ins for the user's programs that log how they were called."""
    log = write_files(tmp_path, {"calls": ""}) / "calls"
    for name in ("xdg-open", "vim", "code", "okular"):
        stand_in(tmp_path / "bin", name, f"import sys; print(NAME, *sys.argv[1:], file=open({str(log)!r}, 'a'))")
    stand_in(tmp_path / "bin", "xdg-mime", "import os; print(os.environ.get('VIEWER', ''))")
    only_stand_ins(monkeypatch, tmp_path / "bin")
    monkeypatch.setattr(os, "startfile", lambda file: log.write_text(f"startfile {file}"), raising=False)
    monkeypatch.setenv("KITH_HOME", str(home.path))
    for name in ("EDITOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)

    def kith(*words, code=0):
        assert run(list(map(str, words))) == code
        return capfd.readouterr().out

    kith.calls = lambda: log.read_text().splitlines()
    return kith


def test_a_hit_opens_in_the_editor_at_its_line(node, folder, desktop, monkeypatch):
    node.add(write_files(folder, {"tea.md": NOTES}))
    desktop("open", "1", code=3)
    desktop("search", "sencha", "--json")
    assert desktop("open", "1", "--print") == f"{folder / 'tea.md'}:5\n"
    assert desktop.calls() == []
    for editor in ("vim", "code --wait"):
        monkeypatch.setenv("EDITOR", editor)
        desktop("open", "1")
    desktop("open", "tea.md:3")
    file = folder / "tea.md"
    assert desktop.calls() == [f"vim +5 {file}", f"code --wait --goto {file}:5", f"code --wait --goto {file}:3"]
    desktop("open", "2", code=3)


@not_on_windows("its opener cannot be told a page")
def test_a_pdf_opens_at_its_page(node, folder, desktop, monkeypatch):
    with pymupdf.open() as pdf:
        for text in ("Nothing much on the first page.", "The boiler is serviced in autumn."):
            pdf.new_page().insert_text((72, 72), text)
        pdf.save(folder / "manual.pdf")
    node.add(folder)
    desktop("search", "boiler")
    assert json.loads(desktop("open", "1", "--print", "--json"))["page"] == 2
    desktop("open", "1")
    monkeypatch.setenv("VIEWER", "org.kde.okular.desktop")
    desktop("open", "1")
    wait_for(lambda: len(desktop.calls()) == 2)
    assert desktop.calls() == [f"xdg-open {folder.as_uri()}/manual.pdf#page=2", f"okular --page 2 {folder}/manual.pdf"]


def test_no_program_that_was_found_is_run_or_given_to_the_opener(node, folder, desktop, monkeypatch):
    write_files(folder, PROGRAMS | {"vim": f"#!/bin/sh\n: > {folder}/ran\n"})
    for file in folder.iterdir():
        file.chmod(0o755)
    node.add(folder)
    for name, content in PROGRAMS.items():
        desktop("open", name, code=6 if isinstance(content, bytes) else 5)
    assert desktop.calls() == []
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("EDITOR", "vim")
    desktop("open", "run.sh")
    assert desktop.calls() == [f"vim {folder / 'run.sh'}"]
    assert not (folder / "ran").exists()


def test_what_has_no_file_is_shown(node, desktop):
    node.put("/a.md", "one\ntwo", store="family")
    assert desktop("open", "a.md") == "one\ntwo\n"
    assert desktop("open", "a.md", "--print") == "family:/a.md\n"


def test_a_message_that_no_program_would_know_is_shown(node, folder, desktop):
    message = "From: ada@example.org\nDate: Tue, 3 Mar 2026 09:15:00 +0000\nMIME-Version: 1.0\nSubject: Keys\n\nUnder the pot.\n"
    node.add(write_files(folder, {"cur/1772529300.M41P7.laptop": message}))
    desktop("search", "pot")
    assert "Under the pot." in desktop("open", "1")
    assert desktop.calls() == []


def test_hits_are_numbered_on_from_the_offset(node, folder, desktop):
    node.add(write_files(folder, {f"2026-01-0{day}.md": "text" for day in (1, 2, 3)}))
    assert desktop("search", "type:md", "--offset", "2").startswith(f"3. {folder / '2026-01-01.md'}:1  2026-01-01")
    assert desktop("open", "3", "--print").startswith(f"{folder / '2026-01-01.md'}")


def test_quotes_that_the_shell_took_and_relative_paths_reach_the_daemon(home, folder):
    home.node.add(write_files(folder, {"my notes/a.md": "tea #hot", "b.md": "tea pot"}))
    home.serve()
    for words in (["tea", "path:my notes"], ["tea", "--path", "."]):
        found = home.json("search", *words, cwd=folder / "my notes")["citations"]
        assert [each["path"] for each in found] == ["/docs/my notes/a.md"]
    assert home.http("GET", "/v1/facets")[1]["tags"] == home.json("tags")["tags"] == [{"name": "hot", "documents": 1}]


def test_on_a_terminal_a_document_is_a_link_and_a_program_is_not(home, folder):
    home.node.add(write_files(folder, {"a b.md": "needle", "run.sh": PROGRAMS["run.sh"]}))
    home.environment |= {"TERM": "xterm", "NO_COLOR": ""}
    home.environment.pop("SSH_CONNECTION", None)
    shown = on_terminal(home, "search", "needle")[1]
    assert f"\x1b]8;;{folder.as_uri()}/a%20b.md\x1b\\" in shown
    assert "run.sh" in shown
    assert shown.count("\x1b]8;;file:") == 1


@pytest.mark.parametrize(
    ("name", "text", "query", "expected"),
    [
        ("a.md", NOTES, "sencha", ["• Steep the sencha for 3 minutes, see a pot."]),
        ("a.md", "| Tea | Time |\n|---|---|\n| *Oolong* | 4 &amp; more |\n", "oolong", ["Oolong | 4 & more"]),
        (
            "a.md",
            "> [!tip] Kettle\n> ==Boil== ![a kettle](k.png)<br>now[^1]\n",
            "kettle",
            ["Kettle", "Boil a kettle now"],
        ),
        ("a.md", "```py\ndef f(*args, **kwargs): pass\n```\n", "kwargs", ["def f(*args, **kwargs): pass"]),
        ("a.md", "Give __init__ a Vec<String> or a[i][j].\n", "vec", ["Give __init__ a Vec<String> or a[i][j]."]),
        ("a.md", "See [this](https://example.org/zebra).\n", "zebra", ["See [this](https://example.org/zebra)."]),
        ("a.md", "---\ntags: [kettle]\n---\n\nThe body.\n", None, ["The body."]),
        ("a.rst", "Call ``boil()`` or :func:`kettle`.\n", "kettle", ["Call boil() or kettle."]),
        ("a.py", "x = a **b** c  # kettle\n", "kettle", ["x = a **b** c  # kettle"]),
    ],
)
def test_an_excerpt_reads_as_text(node, folder, name, text, query, expected):
    node.add(write_files(folder, {name: text}))
    hit = node.search(query, excerpts=True).citations[0]
    assert ["".join(line.parts) for line in hit.excerpt] == expected
    assert hit.snippet in text
