"""Tokens, progress and cancellation."""

import asyncio
import json
import subprocess
import threading
import time

import httpx2
import pytest
from aiohttp import web
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from kith.api.agent import Agent
from kith.fronts.http.mcp_bridge import McpBridge
from kith.home.locks import turn
from tests.fronts.assistant import connected, in_process
from tests.homes import write_files


def test_the_assistants_token_opens_mcp_and_nothing_else(home):
    home.serve()
    bearer = {"Authorization": f"Bearer {home.json('token', '--mcp')['token']}"}
    paths = home.http("GET", "/v1/openapi.json")[1]["paths"]
    routes = [(verb.upper(), path) for path in paths if path != "/v1/health" for verb in paths[path]]
    for verb, path in (*routes, ("POST", "/v1/link"), ("POST", "/v1/session"), ("POST", "/mcp/../v1/share")):
        assert home.http(verb, path.replace("{", "").replace("}", ""), **bearer)[0] == 401, path
    ping = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"Accept": "application/json", "Content-Type": "application/json"}
    assert home.http("POST", "/mcp", ping, **bearer, **headers)[1]["result"]["tools"]
    assert home.http("POST", "/mcp", ping, Authorization="Bearer wrong", **headers)[0] == 401


async def start_a_long_call(client):
    """Returns the call, once it has reported its progress twice."""
    reports = asyncio.Queue()

    async def heard(progress, total, message):
        reports.put_nowait(progress)

    call = asyncio.create_task(client.call_tool("reindex_all", {}, progress_callback=heard))
    first, second = [await asyncio.wait_for(reports.get(), 60) for _ in range(2)]
    assert first < second
    return call


@pytest.fixture
def endless(monkeypatch, node, folder):
    """Indexing that goes on until it is stopped. The event is set then."""
    node.add(folder)
    stopped = threading.Event()

    def index(path, *, stores, progress):
        try:
            while True:
                progress("reading", 0, 1)
                time.sleep(0.01)
        finally:
            stopped.set()

    monkeypatch.setattr(node, "index", index)
    return stopped


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http_a_long_call_reports_progress_and_stops_when_its_client_goes(node, endless, mode):
    async def run():
        app, bridge = web.Application(), McpBridge(Agent(node, allow_write=True), 1 << 20)
        app.cleanup_ctx.append(bridge.running)
        app.router.add_post("/mcp", bridge.handle)
        await (runner := web.AppRunner(app)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        url = f"http://127.0.0.1:{runner.addresses[0][1]}/mcp"
        async with (
            httpx2.AsyncClient(trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            (await start_a_long_call(client)).cancel()
        assert await asyncio.to_thread(endless.wait, 30)
        await runner.cleanup()

    asyncio.run(run())


def test_a_cancelled_call_stops_and_the_connection_goes_on(node, endless):
    async def work(client):
        (await start_a_long_call(client)).cancel()
        assert await asyncio.to_thread(endless.wait, 30)
        assert not (await client.call_tool("get_stats", {})).is_error

    in_process(Agent(node, allow_write=True), work)


def test_over_stdio_the_process_ends_in_mid_call_when_its_client_goes(home, folder):
    home.node.add(folder)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "reindex_all", "_meta": {"progressToken": 7}}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        turn(home.node.parts.catalogue.require("default").path, "reading"),  # so that the call waits for ever
        home.start("mcp", "--allow-write", **pipes) as server,
    ):
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        assert "serverInfo" in server.stdout.readline()
        assert any(json.loads(line)["params"]["message"].startswith("waiting") for line in server.stdout)
        server.stdin.close()
        assert server.wait(60) == 0


def test_with_no_daemon_an_edit_an_addition_and_a_deletion_show_in_the_very_next_search(home, folder):
    home.node.add(write_files(folder, {"a.md": "walnut", "b.md": "hazel"}))

    async def run():
        async with connected(home, "stdio") as client:

            async def found(word):
                return (await client.call_tool("search", {"query": f'"{word}"'})).content[0].text

            assert "/docs/a.md" in await found("walnut")
            write_files(folder, {"a.md": "almond"})
            assert "/docs/a.md" in await found("almond")
            assert "No hits" in await found("walnut")
            write_files(folder, {"new/c.md": "pecan"})
            assert "/docs/new/c.md" in await found("pecan")
            (folder / "b.md").unlink()
            assert "No hits" in await found("hazel")

    asyncio.run(run())
