"""`keeper …`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

import kith
from kith.fronts.cli.app import group
from kith.fronts.cli.layout import age, count, size, table
from kith.fronts.cli.options import store_names
from kith.fronts.cli.terminal import read_input, terminal
from kith.fronts.text import safe_line

app = group("keeper", "Have a node that stays on answer for your stores, or be one.")

Keeper = Annotated[str, Argument(metavar="PEER", help="The keeper, or its key.")]


@app.command()
def invite(
    name: Annotated[str, Option("--for", metavar="NAME", help="Your name for the origin.")],
    limit: Annotated[str, Option(metavar="SIZE", help="The space for all of its stores (4GB).")] = "4GB",
) -> None:
    """On a node that stays on: make a ticket for an origin."""
    with kith.Node() as node:
        made = node.keeper_invite(name, limit=limit)
        serving = node.status().daemon
    terminal.say(f"With this ticket, {made.to} can have {size(made.limit)} kept here, by `kith keeper add`.")
    terminal.say("The ticket works once, within 7 days, for whoever holds it. Send it privately.")
    if not serving:
        terminal.say("Run `kith serve`, so that they can reach you.")
    terminal.show(made, made.ticket)


@app.command()
def add(
    ticket: Annotated[
        str, Argument(metavar="TICKET", help="The keeper's ticket, - for standard input, or its name if it has one.")
    ],
    stores: Annotated[list[str], Argument(metavar="STORES", help="Your own.", autocompletion=store_names)],
    name: Annotated[str | None, Option("--as", metavar="NAME", help="Your name for the keeper.")] = None,
) -> None:
    """Lease stores to a keeper, and push them."""
    text = read_input("-").decode(errors="replace") if ticket == "-" else ticket
    with kith.Node() as node:
        if terminal.can_ask:  # in a script, naming the stores is the consent, as it is for `share`
            terminal.confirm(" ".join(node.keeper_add(text, stores, name=name, dry_run=True).notices))
        added = terminal.with_consent(  # the question above has named any passwords
            lambda yes: node.keeper_add(
                text, stores, name=name, yes=yes or terminal.can_ask, progress=terminal.progress
            )
        )
    terminal.show(added, lambda value: pushed_lines(value["pushed"]))


def pushed_lines(reports: list[Any]) -> list[str]:
    return [line for report in reports for line in _push_lines(report)]


def _push_lines(report: Any) -> Iterator[str]:
    store, keeper = report["store"], report["keeper"]
    if report["error"]:
        yield safe_line(report["error"])
    elif report["recovered"]:
        yield safe_line(f"{store}: took {count(len(report['recovered']), 'note')} back from {keeper}.")
        yield from (safe_line(f"  {path}") for path in report["recovered"])
    else:
        sent = f" ({size(report['sent'])} sent)" if report["sent"] >= 100 else ""
        yield safe_line(f"{store} is up to date at {keeper}{sent}.")


@app.command("list")
def list_keepers() -> None:
    """Show who keeps your stores, and what you keep."""
    with kith.Node() as node:
        terminal.show(node.keeper_list(), _keeper_lines)


def lease_lines(leases: list[Any]) -> Iterator[str]:
    rows = [
        (each["store"], each["keeper"]["name"], _space(each), _heard(each), _state_of_lease(each)) for each in leases
    ]
    yield from table([("STORE", "KEEPER", "SIZE", "LAST HEARD", ""), *rows])
    yield from (terminal.paint("warn", each["problem"]) for each in leases if each["problem"])


def _keeper_lines(found: Any) -> Iterator[str]:
    tables = []
    if found["keepers"]:
        tables.append(lease_lines(found["keepers"]))
    if found["kept"] or found["invited"]:
        rows = [
            (each["store"], each["documents"], each["readers"], _space(each), _heard(each)) for each in found["kept"]
        ]
        for each in found["invited"]:
            state = "invited" if each["lapses_at"] else "has no stores here"
            rows.append((each["name"], None, None, f"up to {size(each['limit'])}", state))
        tables.append(table([("KEPT HERE", "DOCUMENTS", "READERS", "SIZE", "LAST HEARD"), *rows]))
    if found["friends"]:
        theirs = [
            (each["store"], each["keeper"]["name"], "refused" if each["refused"] else "") for each in found["friends"]
        ]
        tables.append(table([("FRIEND'S STORE", "KEEPER", ""), *theirs]))
    if not tables:
        yield "There are no keepers. On a node that stays on, run `kith keeper invite --for NAME`."
    for at, lines in enumerate(tables):
        if at:
            yield ""
        yield from lines


def _space(row: Any) -> str:
    return f"{size(row['bytes'])} of {size(row['limit'])}"


def _heard(row: Any) -> str:
    return age(row["heard_at"]) if row["heard_at"] else "never"


def _state_of_lease(lease: Any) -> str:
    if lease["pending"]:
        return "has yet to hear of a revocation"
    return "behind" if lease["behind"] else ""


@app.command()
def remove(
    peer: Annotated[str, Argument(metavar="PEER", help="The keeper, or on a keeper, the origin.")],
    store: Annotated[str | None, Argument(metavar="STORE", help="Only this store.")] = None,
) -> None:
    """End the keeping of stores, from either side."""
    with kith.Node() as node:
        removed = node.keeper_remove(peer, store)
    said = f"No longer kept: {', '.join(removed.stores)}." if removed.stores else f"Nothing is kept for {removed.peer}."
    if removed.pending:
        said += f" {removed.peer} could not be reached, and answers until it hears or its lease ends."
        said += " `kith sync` tries again."
    terminal.show(removed, said)


@app.command()
def refuse(peer: Keeper) -> None:
    """Never send your queries to this keeper of a friend's store."""
    with kith.Node() as node:
        terminal.show(node.keeper_refuse(peer), f"{peer} will not be asked about any store.")


@app.command()
def allow(peer: Keeper) -> None:
    """Ask a keeper again that you had refused."""
    with kith.Node() as node:
        terminal.show(node.keeper_refuse(peer, refused=False), f"{peer} may be asked while a friend is away.")
