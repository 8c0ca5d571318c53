"""Keeps the manual true. As a script, it writes the list of commands into docs/cli.md."""

import re
import shlex
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import msgspec
import pytest

from kith import Node
from kith.api.agent import Agent
from kith.fronts.cli.usage import is_argument, spelled
from kith.home.config import Config
from tests.fronts.commands import every_command, own_parameters
from tests.systems import not_on_windows

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "protocol/SPEC.md"]
MARK = "## Commands\n"
# The headings of the reference, each with the modules of fronts/cli/commands that it lists.
SECTIONS = {
    "Search and read": ("searching", "opening", "facets", "documents"),
    "Stores and sources": ("indexing", "stores", "sources"),
    "Notes": ("notes", "history", "dumps"),
    "Sharing": ("identity", "sharing", "tickets", "mirrors", "news", "peers", "keepers"),
    "Serving": ("serving", "service", "assistants"),
    "Upkeep": ("health", "about", "databases"),
}


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def in_synopsis(option):
    usage = spelled(option).replace("-s, --store", "-s").replace("-n, --limit", "-n")
    return usage if option.required else f"[{usage}]"


def synopsis(name, command):
    """One line of the reference: a command, its arguments and options, and its purpose."""
    usage = [spelled(each) for each in own_parameters(command) if is_argument(each)]
    usage += [in_synopsis(each) for each in own_parameters(command) if not is_argument(each)]
    parameters = f" `{' '.join(usage)}`" if usage else ""
    return f"- **`kith {name}`**{parameters}: {' '.join(command.help.split())}\n"


def reference():
    lines = defaultdict(list)
    for name, command in every_command().items():
        lines[command.callback.__module__.rpartition(".")[2]].append(synopsis(name, command))
    text = ""
    for heading, modules in SECTIONS.items():
        text += f"\n### {heading}\n\n" + "".join(line for module in modules for line in lines.pop(module))
    assert not lines, f"Give these modules a place in SECTIONS: {list(lines)}"
    return text


def shell(home, line, folder=None):
    """Runs a line of the manual, with `kith` as a function for this home."""
    script = f'kith() {{ {shlex.quote(sys.executable)} -m kith "$@"; }}\n{line}'
    done = subprocess.run(
        ["bash", "-ec", script],
        env=home.environment,
        cwd=folder or home.path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_every_command_option_method_tool_and_setting_is_documented():
    assert page("cli").partition(MARK)[2] == reference()
    assert [name for name in dir(Node) if name[0] != "_" and f"`{name}`" not in page("python")] == []
    assert [name for name in (*Agent.READING, *Agent.WRITING, *Agent.ASKING) if f"`{name}`" not in page("mcp")] == []
    assert tomllib.loads(blocks("configuration", "toml")[0]) == msgspec.json.decode(msgspec.json.encode(Config()))


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_every_link_leads_somewhere(file):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", file.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        reached = file.parent / target if target else file
        assert reached.exists(), target
        if anchor:
            assert anchor in [
                heading.lower().replace(" ", "-")
                for heading in re.findall(r"^#+ (.*)", reached.read_text("utf-8"), re.MULTILINE)
            ]


def test_the_install_line_overrides_what_the_project_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    assert (ROOT / "node/overrides.txt").read_text("utf-8").splitlines()[1:] == project["tool"]["uv"][
        "override-dependencies"
    ]


@pytest.mark.parametrize(("name", "model"), [("sharing", "default"), ("keepers", "none")])
@not_on_windows("the manual's examples are for bash")
def test_a_walk_through_does_what_it_says(homes, folder, name, model):
    people, ticket, output = {each: homes(each, model=model) for each in ("alice", "bob", "carol", "attic")}, "", ""
    for line in "".join(blocks(name, "console")).splitlines():
        who, _, command = line.partition("$ ")
        if who not in people:
            assert line in output
        elif command == "kith serve &":
            people[who].serve()
        else:
            output = shell(people[who], f'TICKET={ticket}\n{command}\necho; echo "$TICKET"', folder)
            ticket = output.splitlines()[-1]


@not_on_windows("the manual's examples are for bash")
def test_the_examples_of_notes_and_of_python_run(home):
    assert "← /garden/plan.md" in re.sub(" +", " ", shell(home, blocks("notes", "sh")[0]))
    assert home.node.get("/garden/plan.md", store="copy").version == 3
    assert b"/ideas/tea.md 1 Steep" in subprocess.check_output([sys.executable, "-c", blocks("python", "python")[0]])


if __name__ == "__main__":
    (ROOT / "docs/cli.md").write_text(page("cli").partition(MARK)[0] + MARK + reference(), "utf-8")
