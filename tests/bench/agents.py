"""What kith costs an assistant, in tokens, on the RFCs; and how soon a new process answers `initialize`."""

import json
import random
import re
import statistics
import subprocess
import tarfile
import time

from kith.api.agent import Agent
from tests.fronts.assistant import in_process, listed_tools, tokens
from tests.homes import Home


def queries_from(files):
    """The first words of each RFC's summary."""
    summaries = (re.search(r"# Summary\n(?:\[.*\n)?\s*(\w.*)", file.read_text()) for file in files)
    found = [" ".join(re.findall(r"[a-z]+", summary[1].lower())[:8]) for summary in summaries if summary]
    return random.Random(0).sample([query for query in found if query], 100)


def seconds_to_initialize(home):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    began = time.perf_counter()
    with home.start("mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(request), file=server.stdin, flush=True)
        assert "serverInfo" in server.stdout.readline()
        return time.perf_counter() - began


def main(data, work):
    folder = work / "agents" / "rfcs"
    if not folder.exists():
        with tarfile.open(data / "rust-rfcs.tar.xz") as packed:
            packed.extractall(folder, filter="data")
    files = sorted(folder.glob("*/text/*.md"))
    home = Home(work / "agents" / "home")
    home.node.add(files[0].parent)

    async def measure(client):
        async def text_of(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        searches = [tokens(await text_of("search", query=query)) for query in queries_from(files)]
        print(f"ten hits: median {statistics.median(searches):.0f} tokens, most {max(searches)} (target 1,200)")
        listing = await text_of("list_documents", path=f"/{files[0].parent.name}")
        print(f"a listing of {listing.count(chr(10) + ' ')}: {tokens(listing)} tokens (target 1,500 for 100)")
        tools = (await client.list_tools()).tools
        print(f"{len(tools)} tools, with writing: {tokens(listed_tools(tools))} tokens (target 2,500)")

    in_process(Agent(home.node, allow_write=True), measure)
    print(f"initialize: median {statistics.median(seconds_to_initialize(home) for _ in range(5)):.2f} s")
    home.close()
