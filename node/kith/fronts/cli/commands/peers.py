"""`peer …`, and `log`, which shows what peers were sent."""

from collections.abc import Iterable
from typing import Annotated, Any

from typer import Argument, Option

import kith
from kith.fronts.cli.app import app, group
from kith.fronts.cli.commands.sharing import Offline
from kith.fronts.cli.layout import age, table
from kith.fronts.cli.terminal import terminal

peer_app = group("peer", "List peers, and set their names and trust.")

_PENDING = "An origin or keeper could not be reached, so this has not taken effect there yet. `kith sync` tries again."

Peer = Annotated[str, Argument(metavar="PEER", help="The peer.")]


@app.command()
def log(limit: Annotated[int, Option("-n", "--limit", metavar="N", help="How many (50).")] = 50) -> None:
    """Show what peers were told: your searches with their filters, and the paths that you read and listed."""
    with kith.Node() as node:
        sent = node.query_log(limit)
    terminal.show(sent, lambda value: table([_log_row(each) for each in value["queries"]]))


def _log_row(asked: Any) -> tuple[str, ...]:
    told = [asked["query"] or asked["path"]]
    for name, value in asked["filters"].items():
        for each in value if isinstance(value, list | tuple) else [value]:
            told.append(f"[{each}]" if name == "clauses" else f"[{name}: {each}]")
    return asked["at"], " ".join(asked["stores"]), asked["request"], " ".join(told)


def _peer_lines(peers: list[Any]) -> Iterable[str]:
    if not peers:
        return ["There are no peers yet."]
    return table([("PEER", "TRUST", "", "REACHABLE", "LAST SEEN", "SHARES", "READS", "KEY"), *map(_peer_row, peers)])


def _peer_row(peer: Any) -> tuple[str, ...]:
    state = next((name for name in ("blocked", "muted") if peer[name]), "")
    reachable = {True: f"yes, {peer['route']}", False: "no", None: ""}[peer["reachable"]]
    seen = age(peer["last_seen"]) if peer["last_seen"] else "never"
    stores = " ".join(peer["shares"]), " ".join(peer["reads"])
    return peer["name"], f"{peer['trust']:g}", state, reachable, seen, *stores, peer["id"]


def _update(peer: str, **change: Any) -> None:
    with kith.Node() as node:
        updated = node.update_peer(peer, **change)
    terminal.show(updated, lambda value: _peer_lines([value]))
    if updated.pending:
        terminal.say(_PENDING)


@peer_app.command("list")
def list_peers(offline: Offline = False) -> None:
    """List peers: who can be reached, and when each was last seen."""
    with kith.Node() as node:
        terminal.show(node.list_peers(check=not offline), lambda value: _peer_lines(value["peers"]))


@peer_app.command()
def rename(peer: Peer, name: Annotated[str, Argument(metavar="NAME", help="Its new name.")]) -> None:
    """Change your name for a peer."""
    _update(peer, name=name)


@peer_app.command()
def trust(peer: Peer, weight: Annotated[float, Argument(metavar="WEIGHT", help="From 0 to 10; 1 is usual.")]) -> None:
    """Weigh a peer's hits."""
    _update(peer, trust=weight)


@peer_app.command()
def mute(peer: Peer) -> None:
    """Hide a peer's hits, and stop asking it."""
    _update(peer, muted=True)


@peer_app.command()
def unmute(peer: Peer) -> None:
    """Show them again."""
    _update(peer, muted=False)


@peer_app.command()
def block(peer: Annotated[str, Argument(metavar="PEER", help="The peer, or a key.")]) -> None:
    """Revoke all that a peer may read, and have no more dealings with it."""
    _update(peer, blocked=True)


@peer_app.command()
def unblock(peer: Peer) -> None:
    """Allow dealings again; it needs a new ticket."""
    _update(peer, blocked=False)


@peer_app.command()
def remove(peer: Peer) -> None:
    """Forget a peer, revoking its access and leaving its stores."""
    with kith.Node() as node:
        removed = node.remove_peer(peer)
    said = f"Removed {removed.name}."
    if stores := removed.reads + removed.shares:
        said += f" That ends the sharing of {', '.join(stores)}."
    terminal.show(removed, f"{said} {_PENDING}" if removed.pending else said)
