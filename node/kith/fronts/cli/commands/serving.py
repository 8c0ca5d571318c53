"""`serve`, `stop` and `ui`."""

import sys
import time
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

import kith
from kith.errors import UnavailableError
from kith.fronts.cli.app import app
from kith.fronts.cli.client import call_daemon
from kith.fronts.cli.commands.assistants import AllowPeers, AllowWrite, Structured, WriteTo
from kith.fronts.cli.options import given, store_option
from kith.fronts.cli.terminal import terminal
from kith.home.daemon_file import find_daemon, is_claimed

_STOP_SECONDS = 60


@app.command()
def serve(
    host: Annotated[str | None, Option("--host", metavar="HOST", help="Where HTTP listens (127.0.0.1).")] = None,
    port: Annotated[int | None, Option("--port", metavar="PORT", help="Its port (7700).")] = None,
    listen: Annotated[
        list[str] | None, Option(metavar="MULTIADDR", help="Where friends are listened for (/ip4/0.0.0.0/tcp/7701).")
    ] = None,
    announce: Annotated[
        list[str] | None,
        Option(metavar="MULTIADDR", help="The address to give them instead, such as a forwarded port."),
    ] = None,
    lan: Annotated[bool, Option("--lan", help="Find known peers on the local network, by mDNS.")] = False,
    relays: Annotated[
        list[str] | None, Option("--relay", metavar="MULTIADDR", help="Be reachable through this friend's relay.")
    ] = None,
    be_relay: Annotated[bool, Option("--be-relay", help="Relay for your friends.")] = False,
    stores: Annotated[list[str] | None, store_option("Confine /mcp to this store.")] = None,
    allow_write: AllowWrite = False,
    write_to: WriteTo = None,
    allow_peers: AllowPeers = False,
    structured: Structured = False,
) -> None:
    """Run the daemon: answer friends, watch folders, and serve HTTP, MCP and the page."""
    from msgspec import structs

    from kith.api.agent import Agent
    from kith.fronts.http import server
    from kith.support.garbage import collect_often

    collect_often()
    changes = given(
        host=host,
        port=port,
        listen=listen,
        announce=announce,
        relays=relays,
        lan=lan or None,
        be_relay=be_relay or None,
    )
    with kith.Node() as node:
        config = structs.replace(node.config.serve, **changes)
        agent = Agent(node, stores or (), allow_write, allow_peers, write_to or (), structured)
        server.serve(node, config, agent, lambda ready: terminal.show(ready, _ready_lines))


def _ready_lines(ready: Any) -> Iterator[str]:
    yield f"Serving {ready['url']}"
    for address in ready["addresses"]:
        yield f"Friends reach you at {address}"


@app.command()
def stop() -> None:
    """Stop the daemon, and wait until it has."""
    with kith.Node() as node:
        home = node.home
    was_running, deadline = is_claimed(home), time.monotonic() + _STOP_SECONDS
    if was_running and not call_daemon(home, "/v1/stop", {}):
        raise UnavailableError("The daemon does not answer. If it is just starting, try again; else end its process.")
    while is_claimed(home):
        if time.monotonic() > deadline:
            raise UnavailableError("The daemon was told to stop, and has not yet. Wait, or end its process.")
        time.sleep(0.05)
    terminal.show({"stopped": was_running}, "Stopped the daemon." if was_running else "No daemon was running.")


@app.command()
def ui(no_open: Annotated[bool, Option("--no-open", help="Only print the link.")] = False) -> None:
    """Open the web page, starting the daemon if need be."""
    import webbrowser

    from kith.daemon.starting import start_daemon

    with kith.Node() as node:
        started = None if find_daemon(node.home) else start_daemon(node.home, node.config.serve.port)
        reply, address = call_daemon(node.home, "/v1/link", {}), node.status().daemon
    if not reply:
        raise UnavailableError("The daemon does not answer. Stop it, and run `kith ui` again.")
    if started:
        terminal.say("Started the daemon. It runs until `kith stop`.")
    url = f"{address}/#code={reply['code']}"
    terminal.show({"url": url, "started": started}, url)
    if not no_open and not terminal.as_json and sys.stdout.isatty():
        webbrowser.open(url)
