"""`mcp`."""

from typing import Annotated

from typer import Option

import kith
from kith.fronts.cli.app import app
from kith.fronts.cli.options import store_option

AllowWrite = Annotated[bool, Option("--allow-write", help="Let the assistant write notes and index.")]
WriteTo = Annotated[
    list[str] | None, Option(metavar="NAME", help="Let the assistant write to this store, and to no other.")
]
Structured = Annotated[bool, Option("--structured", help="Send whole results beside the text, for programs.")]
AllowPeers = Annotated[bool, Option("--allow-peers", help="Let the assistant ask friends.")]


@app.command()
def mcp(
    stores: Annotated[list[str] | None, store_option("Confine it to this store.")] = None,
    allow_write: AllowWrite = False,
    write_to: WriteTo = None,
    allow_peers: AllowPeers = False,
    structured: Structured = False,
) -> None:
    """Serve an AI assistant over standard input and output."""
    from kith.api.agent import Agent
    from kith.daemon.keeping_up import keep_up
    from kith.fronts.mcp.server import serve_stdio
    from kith.support.garbage import collect_often

    collect_often()
    with kith.Node() as node:
        agent = Agent(node, stores or (), allow_write, allow_peers, write_to or (), structured)
        with keep_up(node, agent.confined_to):
            serve_stdio(agent)
