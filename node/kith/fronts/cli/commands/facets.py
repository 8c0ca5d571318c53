"""`tags`."""

from typing import Annotated, Any

from typer import Option

import kith
from kith.fronts.cli.app import app
from kith.fronts.cli.layout import table
from kith.fronts.cli.options import Stores
from kith.fronts.cli.terminal import plain, terminal


@app.command()
def tags(
    stores: Stores = None,
    everything: Annotated[bool, Option("--all", help="Types, folders and authors too.")] = False,
    peers: Annotated[bool, Option("--peers", help="Ask friends too.")] = False,
) -> None:
    """List tags, with how many documents have each."""
    with kith.Node() as node:
        found = plain(node.facets(stores=stores, peers=peers or None))
    if everything:
        terminal.show(found, _every_filter)
    else:
        rows = [(each["name"], f"{each['documents']:,}") for each in found["tags"]]
        shown = {key: found[key] for key in ("tags", "untrusted", "notices")}
        terminal.show(shown, (lambda _: table(rows)) if rows else "No document has a tag.")


def _every_filter(found: Any) -> list[str]:
    """Each as it would be typed in a query."""
    rows = []
    for key, kind in (("tag", "tags"), ("type", "types"), ("path", "folders"), ("author", "authors")):
        for each in found[kind]:
            value = f'"{each["name"]}"' if " " in each["name"] else each["name"]
            rows.append((f"{key}:{value}", f"{each['documents']:,}"))
    return list(table(rows))
