"""A Windows node, under Wine, beside a Linux node. `python -m tests.wine WORK` runs these last."""

import asyncio
import json
import os
import signal
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from tests.homes import LOOPBACK, paths, wait_for, write_files
from tests.systems import on_terminal
from tests.wine.harness import Wine, windows_path

pytestmark = pytest.mark.skipif("KITH_WINE" not in os.environ, reason="python -m tests.wine runs this")

TEA = "# Thé\r\n\r\nSteep green tea for three minutes. 🍵\r\n".encode()


class WindowsHome:
    """Reached only through its own commands, since Linux and Wine do not share SQLite's locks."""

    def __init__(self, path):
        wine = Wine(os.environ["KITH_WINE"])
        self.command, self.daemon = [*wine.command, "-m", "kith"], None
        self.environment = wine.environment | {"KITH_HOME": windows_path(path)}
        write_files(path, {"config.toml": f'[serve]\nport = 0\nlisten = ["{LOOPBACK}"]\n'})

    def run(self, *words):
        done = subprocess.run([*self.command, *words], env=self.environment, input=b"", capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout

    def start(self, *words, **options):
        return subprocess.Popen([*self.command, *words], env=self.environment, **options)

    def json(self, *words):
        return json.loads(self.run(*words, "--json"))

    def found(self, *words):
        return [(each["store"], each["path"]) for each in self.json("search", *words)["citations"]]

    def serve(self):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.daemon = self.start("serve", "--json", **pipes)
        assert json.loads(self.daemon.stdout.readline())["url"]


@pytest.fixture
def windows(tmp_path):
    yield (home := WindowsHome(tmp_path / "windows"))
    if home.daemon:
        home.daemon.kill()
        home.daemon.communicate()


def test_a_windows_node_indexes_searches_serves_and_shares_both_ways(windows, homes, folder):
    from playwright.sync_api import expect, sync_playwright

    from tests.page.person import launch

    windows.run("init", "--name", "wendy")
    windows.run("add", windows_path(write_files(folder, {"drinks/thé.md": TEA, "tax.md": "File by April."})))
    (hit, _) = windows.json("search", "how long to brew")["citations"]
    assert hit["uri"] == f"file:///Z:{folder}/drinks/th%C3%A9.md"
    assert hit["score"]["semantic"]
    assert windows.run("get", windows_path(folder / "drinks/thé.md")) == TEA

    async def over_mcp():
        quietly = ["-c", 'exec "$@" 2>/dev/null', "sh"]  # Wine cannot take pytest's file for standard error
        server = StdioServerParameters(command="sh", args=[*quietly, *windows.command, "mcp"], env=windows.environment)
        async with Client(server) as client:
            return (await client.call_tool("search", {"query": "steep"})).content[0].text

    assert "/docs/drinks/thé.md" in asyncio.run(over_mcp())

    windows.serve()
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        page.goto(windows.json("ui")["url"])
        page.get_by_role("searchbox").first.fill("steep")
        expect(page.get_by_text("three minutes").first).to_be_visible(timeout=60_000)

    linux = homes("lin", settings="peer_timeout_seconds = 60").host()
    linux.node.join(windows.json("share", "default", "--to", "lin", "--mirror")["ticket"])
    result = linux.node.search("steep", peers=True)
    assert paths(result)[0] == "/docs/drinks/thé.md"
    assert linux.node.verify(result).verified
    linux.node.put("/oolong.md", "Oolong is partly oxidised.")
    windows.run("join", linux.node.share(["default"], "wendy", mirror=True).ticket)
    assert windows.found("oolong", "--peers", "--timeout", "60")[0] == ("lin/default", "/oolong.md")

    # Windows deletes no file that the daemon has open.
    windows.run("mirror", "lin/default")
    assert windows.found("oolong")[0] == ("lin/default", "/oolong.md")
    windows.run("leave", "lin/default")
    windows.run("store", "remove", "default", "--yes")
    assert windows.json("store", "list")["stores"] == []


def test_a_console_shows_any_script_and_asks_before_a_store_is_removed(windows):
    windows.environment["NO_COLOR"] = "1"  # Wine's console acts on no escape sequence
    windows.run("put", "/чай.md", "Thé vert", "--no-embed")
    assert "/чай.md" in on_terminal(windows, "list")[1]
    assert on_terminal(windows, "store", "remove", "default", typed=b"n\r")[0] == 6
    assert on_terminal(windows, "store", "remove", "default", typed=b"y\r")[0] == 0
    assert windows.json("store", "list")["stores"] == []


def test_ctrl_c_stops_a_command_and_the_daemon_cleanly(windows, folder, tmp_path):
    """Wine turns SIGINT into Windows' Ctrl-C."""
    write_files(folder, {f"{number}.md": f"file {number} " * 60 for number in range(2000)})
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    adding = windows.start("add", windows_path(folder), **pipes)
    embedding = tmp_path / "windows/stores/.default.db.embedding"
    wait_for(lambda: embedding.exists() or adding.poll() is not None, seconds=300)
    adding.send_signal(signal.SIGINT)
    assert b"kith: Stopped." in adding.communicate()[1]
    assert adding.returncode == 130

    windows.serve()
    windows.daemon.send_signal(signal.SIGINT)
    assert windows.daemon.wait(120) == 0
    assert windows.json("db", "check")["ok"]


def test_a_home_backed_up_on_either_system_restores_on_the_other(windows, homes, folder, tmp_path):
    linux = homes("lin")
    linux.node.add(write_files(folder, {"tea.md": TEA}))
    linux.node.put("/plan.md", "Plant the beans.")
    linux.node.db_backup(tmp_path / "linux.zip")

    windows.run("db", "restore", windows_path(tmp_path / "linux.zip"), "--yes")
    assert windows.json("id")["id"] == linux.node.id().id
    assert "another computer" in windows.json("index")["notices"][0]
    assert windows.found("steep") == [("default", "/docs/tea.md")]
    windows.run("source", "move", "docs", windows_path(folder))
    assert windows.json("index")["unchanged"] == 1
    windows.run("append", "/plan.md", "Then water them.")
    windows.run("db", "backup", windows_path(tmp_path / "windows.zip"))

    again = homes("again")
    again.run("db", "restore", tmp_path / "windows.zip", "--yes")
    again.stop()
    assert again.node.get("/plan.md").text == "Plant the beans.\nThen water them.\n"
    assert "another computer" in again.node.index().notices[0]
    assert paths(again.node.search("steep")) == ["/docs/tea.md"]
    assert again.node.db_check().ok
