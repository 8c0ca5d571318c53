"""`ticket …`: the tickets that have not been used yet."""

from collections.abc import Iterable
from typing import Annotated, Any

from typer import Argument

import kith
from kith.fronts.cli.app import group
from kith.fronts.cli.commands.sharing import Qr, draw_qr
from kith.fronts.cli.layout import table
from kith.fronts.cli.terminal import terminal

ticket_app = group("ticket", "List unused tickets, show one again, or void it.")

Ticket = Annotated[str, Argument(metavar="TICKET", help="Its id, or the name of whom it is for.")]


@ticket_app.command("list")
def list_tickets() -> None:
    """List the tickets that have not been used."""
    with kith.Node() as node:
        terminal.show(node.list_tickets(), _ticket_lines)


def _ticket_lines(listed: Any) -> Iterable[str]:
    rows = [(each["id"], each["to"], " ".join(each["stores"]), each["lapses_at"]) for each in listed["tickets"]]
    return table([("ID", "FOR", "STORES", "LAPSES"), *rows]) if rows else ["There is no unused ticket."]


@ticket_app.command()
def show(ticket: Ticket, qr: Qr = False) -> None:
    """Print an unused ticket again."""
    with kith.Node() as node:
        shown = node.show_ticket(ticket, qr=qr)
    if shown.qr:
        draw_qr(shown.to, shown.qr)
    terminal.show(shown, shown.ticket or "")


@ticket_app.command()
def void(ticket: Ticket) -> None:
    """Void one unused ticket, and leave that person's other access as it is."""
    with kith.Node() as node:
        voided = node.void_ticket(ticket)
    said = f"Voided {voided.to}'s ticket for {', '.join(voided.stores)}."
    if voided.pending:
        said += " Its origin or a keeper could not be reached, and may still accept it. `kith sync` tries again."
    terminal.show(voided, said)
