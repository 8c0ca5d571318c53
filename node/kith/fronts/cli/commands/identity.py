"""`init` and `id`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

import kith
from kith.fronts.cli.app import app
from kith.fronts.cli.layout import table
from kith.fronts.cli.terminal import terminal


def _identity_lines(identity: Any) -> Iterator[str]:
    addresses = [("address", each) for each in identity["addresses"]]
    return table([("name", identity["name"]), ("key", identity["id"]), *addresses])


@app.command()
def init(name: Annotated[str | None, Option("--name", metavar="NAME", help="That name.")] = None) -> None:
    """Create the node, and set the name that friends see."""
    with kith.Node() as node:
        terminal.show(node.init(name), _identity_lines)


@app.command("id")
def identity() -> None:
    """Show this node's name, key and addresses."""
    with kith.Node() as node:
        terminal.show(node.id(), _identity_lines)
