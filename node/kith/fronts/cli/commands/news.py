"""`new`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

import kith
from kith.fronts.cli.app import app
from kith.fronts.cli.layout import age, share_path
from kith.fronts.cli.options import store_option
from kith.fronts.cli.terminal import terminal
from kith.fronts.text import safe_line

_STORES_NAMED = 3


@app.command()
def new(
    query: Annotated[list[str] | None, Argument(metavar="QUERY", help="Keep only what is relevant to this.")] = None,
    since: Annotated[str | None, Option(metavar="AGE", help="Since this age or date, not since the last look.")] = None,
    peers: Annotated[
        bool, Option("--peers", help="Sync mirrors and ask friends too; they never see the query.")
    ] = False,
    stores: Annotated[list[str] | None, store_option("Only this friend's store.")] = None,
    limit: Annotated[int, Option("-n", "--limit", metavar="N", help="How many (20).")] = 20,
    peek: Annotated[bool, Option("--peek", help="Do not count this as a look.")] = False,
) -> None:
    """List what friends have added or changed since you last looked."""
    with kith.Node() as node:
        found = node.new(
            " ".join(query or ()),
            since=since,
            peers=peers,
            stores=stores,
            limit=limit,
            mark=not peek,
            progress=terminal.progress,
        )
    terminal.show(found, _news_lines)


def _news_lines(found: Any) -> Iterator[str]:
    if not found["documents"]:
        yield "Nothing new."
    for each in found["documents"]:
        chain = share_path(each["provenance"]["origin"], each["provenance"]["via"])
        place = terminal.paint("bold", safe_line(f"{each['store']}:{each['path']}"))
        yield f"{place}  {safe_line(each['title'])}"
        yield safe_line(f"   {each['change']} {age(each['at'])}, {chain}")
    if more := found["more"]:
        largest = sorted(more, key=more.get, reverse=True)
        named = ", ".join(f"{more[store]:,} in {store}" for store in largest[:_STORES_NAMED])
        others = (
            f", and {sum(more[store] for store in largest[_STORES_NAMED:]):,} elsewhere"
            if len(more) > _STORES_NAMED
            else ""
        )
        yield safe_line(f"Not listed: {named}{others}. To see more, give --since and -n.")
