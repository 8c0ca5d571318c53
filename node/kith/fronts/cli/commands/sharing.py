"""The commands that give, take and end access."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Annotated, Any

from typer import Argument, Option

import kith
from kith.fronts.cli.app import app
from kith.fronts.cli.commands.service import offer_service
from kith.fronts.cli.commands.stores import StoreName
from kith.fronts.cli.layout import branches, count, empty_part_line, share_path
from kith.fronts.cli.options import given, store_names
from kith.fronts.cli.terminal import plain, read_input, terminal
from kith.fronts.text import safe_line
from kith.home.daemon_file import find_daemon

_HALF_BLOCKS = {"00": "█", "01": "▀", "10": "▄", "11": " "}

Offline = Annotated[bool, Option("--offline", help="Dial nobody; show what was last known.")]
Qr = Annotated[bool, Option("--qr", help="Also draw it as a QR code.")]


@app.command()
def share(
    stores: Annotated[
        list[str],
        Argument(
            metavar="STORES",
            help="Your own, a folder as notes:/garden, or a friend's to pass on.",
            autocompletion=store_names,
        ),
    ],
    to: Annotated[list[str], Option(metavar="NAME", help="Your name for the friend; each gets a ticket.")],
    tag: Annotated[str | None, Option("--tag", metavar="TAG", help="Share only what has this tag.")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="What friends call the folder or tag.")] = None,
    key: Annotated[str | None, Option(metavar="ID", help="Bind the ticket to this key.")] = None,
    depth: Annotated[int, Option(metavar="N", help="How many more times it may be passed on, 0 to 3 (0).")] = 0,
    expires: Annotated[
        str | None, Option(metavar="AGE", help="End the access after this long; otherwise it lasts until revoked.")
    ] = None,
    mirror: Annotated[bool, Option("--mirror", help="Allow a copy.")] = False,
    originals: Annotated[
        bool, Option("--originals", help="Allow fetching the files themselves, not only their text.")
    ] = False,
    qr: Qr = False,
) -> None:
    """Make a single-use ticket for each friend."""
    with kith.Node() as node:
        rights = given(depth=depth, expires=expires, mirror=mirror, originals=originals)
        shared = terminal.with_consent(
            lambda yes: node.share(stores, to, tag=tag, name=name, key=key, yes=yes, **rights)
        )
        own = {each.store for each in shared.exposes if each.documents is not None}
        leases = [each for each in node.keeper_list().keepers if each.store in own]
        has_daemon = find_daemon(node.home)
    for line in _exposure(plain(shared)):
        terminal.say(line)
    if not has_daemon and own - {each.store for each in leases}:
        offer_service()
    elif not has_daemon and any(each.behind for each in leases):
        terminal.say("Its keeper's copy is behind. Run `kith sync`.")
    if qr:
        from kith.api.tickets import qr_rows

        for person, ticket in shared.tickets.items():
            draw_qr(person, qr_rows(ticket))
    terminal.show(shared, shared.ticket or (lambda value: (f"{to}: {text}" for to, text in value["tickets"].items())))


def draw_qr(person: str, rows: list[str]) -> None:
    """On standard error, two rows to a line. The light modules are drawn, as suits a dark terminal."""
    terminal.say(f"For {person}:")
    for upper, lower in zip_longest(rows[::2], rows[1::2], fillvalue="1" * len(rows)):
        terminal.say("".join(_HALF_BLOCKS[above + below] for above, below in zip(upper, lower, strict=True)))


def _exposure(shared: Any) -> Iterator[str]:
    """What a ticket gives away."""
    tickets = "this ticket" if len(shared["tickets"]) == 1 else "these tickets"
    yield f"With {tickets}, {shared['to']} can search and read:"
    for each in shared["exposes"]:
        line = f"  {_store_label(each)}"
        if each["documents"] is not None:
            line += f": all it holds or will hold, now {count(each['documents'], 'document')}"
            line += f" ({count(each['notes'] or 0, 'note')})"
        yield ", ".join([line, *each["sources"]])
    may = []
    if shared["mirror"]:
        may.append("keep a copy")
    if shared["originals"]:
        may.append("fetch the files themselves")
    if shared["depth"]:
        may.append(f"pass it on {count(shared['depth'], 'time')}")
    lasts = f"Access lasts until {shared['expires_at'] or 'you revoke it'}."
    yield f"{lasts} They may also {' and '.join(may)}." if may else lasts
    yield "A ticket works once, within 7 days, for whoever holds it. Send it privately."


@app.command()
def join(
    ticket: Annotated[list[str], Argument(metavar="TICKET", help="The ticket, or - for standard input.")],
    name: Annotated[str | None, Option("--as", metavar="NAME", help="Your name for the store's origin.")] = None,
) -> None:
    """Redeem a ticket."""
    text = read_input("-").decode(errors="replace") if ticket == ["-"] else " ".join(ticket)
    with kith.Node() as node:
        terminal.show(node.join(text, name=name), _joined_lines)


def _joined_lines(joined: Any) -> Iterator[str]:
    for each in joined["stores"]:
        chain = share_path(each["origin"], each["via"])
        said = {
            "joined": f"Joined {each['store']} ({chain}). Search it with `kith search --peers`.",
            "pending": f"{each['store']} is pending: {each['detail']}. It will be tried again.",
            "refused": f"{each['store']} was refused: {each['detail']}.",
        }
        yield safe_line(said[each["state"]])


def _revoked_lines(revoked: Any) -> Iterator[str]:
    if revoked["cut_off"] and revoked["pending"]:
        yield safe_line(f"Not yet cut off everywhere from {revoked['store']}: {', '.join(revoked['cut_off'])}.")
    elif revoked["cut_off"] or not (revoked["tickets"] or revoked["pending"]):
        yield safe_line(f"Cut off from {revoked['store']}: {', '.join(revoked['cut_off']) or 'nobody else'}.")
    if revoked["tickets"]:
        yield f"Voided {count(revoked['tickets'], 'unused ticket')}."
    for keeper in revoked["unheard"]:
        yield _unheard_line(revoked["store"], keeper)
    if revoked["pending"] and not revoked["unheard"]:
        yield "Its origin or a keeper has not heard, so this has not taken effect there yet. `kith sync` tries again."


def _unheard_line(store: str, keeper: str) -> str:
    return safe_line(
        f"The keeper {keeper} has not heard: those whose access you ended can still read {store} through it "
        "until it does. `kith sync` tries again."
    )


@app.command()
def leave(
    name: Annotated[str, Argument(metavar="NAME", help="The store, as alice/notes.", autocompletion=store_names)],
) -> None:
    """Give up a friend's store."""

    def lines(left: Any) -> Iterator[str]:
        yield safe_line(f"Left {left['store']}.")
        if left["cut_off"] or left["pending"]:
            yield from _revoked_lines(left)

    with kith.Node() as node:
        terminal.show(node.leave(name), lines)


@app.command()
def revoke(name: StoreName, peer: Annotated[str, Option("--from", metavar="PEER", help="The peer.")]) -> None:
    """End a peer's access, and that of all it introduced."""
    with kith.Node() as node:
        terminal.show(node.revoke(name, peer), _revoked_lines)


@app.command()
def unshare(name: StoreName) -> None:
    """End everyone's access to a store."""
    with kith.Node() as node:
        terminal.show(node.unshare(name), _revoked_lines)


@app.command()
def grants(offline: Offline = False) -> None:
    """Draw who can read what, and through whom."""
    with kith.Node() as node:
        terminal.show(node.grants(check=not offline), _grant_lines)


def _grant_lines(granted: Any) -> Iterator[str]:
    if not (granted["stores"] or granted["unheard"] or granted["kept"]):
        yield "Nothing is shared. Make a ticket with `kith share STORE --to NAME`."
    for each in granted["stores"]:
        yield terminal.paint("bold", _store_label(each))
        yield from branches(each["readers"], "readers", _reader_label)
    yield from (_unheard_line(each["store"], each["keeper"]) for each in granted["unheard"])
    yield from map(empty_part_line, granted["empty_parts"])
    if granted["kept"]:
        yield safe_line(f"This node keeps {', '.join(granted['kept'])} for others to read. See `kith keeper list`.")


def _store_label(store: Any) -> str:
    return safe_line(f"{store['store']} (from {store['part_of']})" if store["part_of"] else store["store"])


def _reader_label(reader: Any) -> str:
    rights = []
    if reader["state"] != "granted":
        rights.append(reader["state"])
    if reader["mirror"]:
        rights.append("may mirror")
    if reader["originals"]:
        rights.append("may fetch originals")
    if reader["depth"]:
        rights.append(f"depth {reader['depth']}")
    if reader["expires_at"]:
        rights.append(f"until {reader['expires_at']}")
    return f"{reader['name']} ({', '.join(rights)})" if rights else reader["name"]
