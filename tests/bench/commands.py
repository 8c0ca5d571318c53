"""The other commands, through each front, at 1,000 and at 100,000 notes; and how the daemon keeps up."""

import asyncio
import contextlib
import http.client
import itertools
import json
import shutil
import time

import numpy as np

from kith import Node
from kith.models.calibration import PAIRS
from tests.bench import corpus
from tests.bench.measuring import KITH, in_turn, milliseconds, rfcs, run, warm
from tests.fronts.test_mcp import connected
from tests.homes import Home, wait_for, write_files

NOTE = "/0/0/7.md"
# For each operation: Python's, HTTP's, MCP's and the command line's way to ask for it.
OPERATIONS = {
    "put": (
        lambda node: node.put(NOTE, "x"),
        ("PUT", "/document", {"path": NOTE, "body": "x"}),
        ("put_note", {"path": NOTE, "body": "x"}),
        f"put {NOTE} x",
    ),
    "get": (
        lambda node: node.get(NOTE),
        ("GET", f"/document?path={NOTE}"),
        ("get_document", {"path": NOTE}),
        f"get {NOTE}",
    ),
    "list": (
        lambda node: node.list_documents("/0/0"),
        ("GET", "/documents?path=/0/0"),
        ("list_documents", {"path": "/0/0"}),
        "list /0/0",
    ),
    "versions": (
        lambda node: node.versions(NOTE),
        ("GET", f"/document/versions?path={NOTE}"),
        ("list_versions", {"path": NOTE}),
        f"versions {NOTE}",
    ),
    "links": (lambda node: node.links(NOTE), ("GET", f"/document/links?path={NOTE}"), None, f"links {NOTE}"),
    "tree": (lambda node: node.tree(max_depth=1), ("GET", "/documents/tree?max_depth=1"), None, "tree --max-depth 1"),
    "status": (Node.status, ("GET", "/status"), ("get_stats", {}), "status"),
    "manifest": (lambda node: node.manifest("default"), ("GET", "/manifest?store=default"), None, "manifest default"),
    "grants": (Node.grants, ("GET", "/grants"), None, "grants"),
    "dump a folder": (lambda node: list(node.dump("/0/0")), None, None, "dump /0/0"),
}


def with_notes(work, count):
    """With no model, so that what is timed is the store."""
    if not (home := work / f"notes-{count}").exists():
        with Node(home) as node:
            node.add_store("default", model="none")
            notes = (
                {"path": f"/{at // 1000}/{at // 50 % 20}/{at % 50}.md", "body": f"{PAIRS[at % len(PAIRS)][1]} {at}"}
                for at in range(count)
            )
            print(
                f"load of {count} notes: {milliseconds(node.load, (json.dumps(note).encode() for note in notes)) / 1000:.1f} s"
            )
    return home


def median(work, times=15):
    return f"{np.median([milliseconds(work) for _ in range(times)]):7.1f}"


async def over_mcp(home, calls):
    async with connected(home, "stdio", "--allow-write") as client:
        await client.list_tools()
        times = []
        for call in calls:
            began = time.perf_counter()
            assert not (await client.call_tool(*call)).is_error
            times.append((time.perf_counter() - began) * 1000)
    return times


async def beside_python(home, queries):
    """The median search in Python and over MCP, taking turns."""
    times = []
    async with connected(home, "stdio") as client:
        for text in queries:
            own, began = milliseconds(home.node.search, text, proofs=False), time.perf_counter()
            assert not (await client.call_tool("search", {"query": text})).is_error
            times.append((own, (time.perf_counter() - began) * 1000))
    return np.median(times[20:], axis=0)


def caller(home):
    connection, headers = (
        http.client.HTTPConnection(home.url.removeprefix("http://")),
        {"Authorization": f"Bearer {home.node.token()}"},
    )

    def call(verb, path, body=None):
        connection.request(verb, f"/v1{path}", body and json.dumps(body).encode(), headers)
        response = connection.getresponse()
        assert response.read()
        assert response.status == 200

    return call


def table(work, count):
    with contextlib.closing(Home(with_notes(work, count)).serve()) as home:
        home.node.unshare("default")  # as the `peers` part leaves it, no agent could write to it
        call, tools = caller(home), [ways[2] for ways in OPERATIONS.values() if ways[2]]
        timed = iter(np.median(np.reshape(asyncio.run(over_mcp(home, tools * 15)), (15, -1)), axis=0))
        print(f"{count} notes, ms:  Python    HTTP     MCP     CLI")
        for name, (python, request, tool, words) in OPERATIONS.items():
            cells = [
                median(lambda python=python: python(home.node)),
                median(lambda request=request: call(*request)) if request else "      -",
                f"{next(timed):7.1f}" if tool else "      -",
                f"{np.median([run(KITH, *words.split(), home=home.path)[0] for _ in range(3)]) * 1000:7.0f}",
            ]
            print(f"{name:16}", *cells)
        home.node.prune(NOTE, keep_last=1)
        (work / "backup").unlink(missing_ok=True)
        whole = {
            words: run(KITH, *words.split(), home=home.path)[0]
            for words in ("dump", "db check", "db vacuum", f"db backup {work / 'backup'}")
        }
        print(", ".join(f"{' '.join(words.split()[:2])} {seconds:.1f} s" for words, seconds in whole.items()))


def main(data, work):
    for count in (1000, 100_000):
        table(work, count)
    queries = corpus.load(data, work)[1][-300:]
    with contextlib.closing(Home(work / "100k", model="default")) as home:
        warm(home.path)
        in_python, over_stdio = asyncio.run(beside_python(home, queries))
        call = caller(home.serve())
        idle = in_turn({"": lambda text: call("POST", "/search", {"query": text})}, queries)[""]
        print(f"search at 100k: Python {in_python:.1f} ms, MCP {over_stdio:.1f} ms, HTTP {idle[0]:.1f} ms")
        home.node.add_source(rfcs(data, work), store="busy")
        try:
            busy = in_turn({"": lambda text: call("POST", "/search", {"query": text, "stores": ["all"]})}, queries * 2)[
                ""
            ]
            print(
                f"HTTP search while the daemon indexes: median {busy[0]:.1f} ms, p95 {busy[1]:.1f} ms (idle: {idle[1]:.1f})"
            )
        finally:
            home.stop()
            home.node.remove_store("busy")
    watching(work)


def watching(work):
    for old in ("watched", "files/watched"):
        shutil.rmtree(work / old, ignore_errors=True)
    folder = write_files(
        work / "files/watched", {f"{at // 100}/{at}.md": f"{PAIRS[at % len(PAIRS)][1]} {at}" for at in range(10_000)}
    )
    with contextlib.closing(Home(work / "watched")) as home:
        print(
            f"10,000 files: first index {run(KITH, 'add', folder, home=home.path)[0]:.1f} s, unchanged {run(KITH, 'index', home=home.path)[0]:.2f} s"
        )
        home.serve()
        time.sleep(2)
        numbers = itertools.count()

        def save():
            word = f"saved{next(numbers)}"
            write_files(folder, {"3/new.md": word})
            wait_for(lambda: home.node.search(word).citations)

        print(f"a saved file is searchable after {median(save, 9).strip()} ms")
