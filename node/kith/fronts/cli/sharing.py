"""The commands that deal with friends."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from kith.api.node import Node
from kith.errors import KithError
from kith.fronts.cli.layout import branches, count, size, table
from kith.fronts.cli.terminal import Terminal, read_input
from kith.fronts.text import safe_line
from kith.peers.client.inviting import Shared


def _identity(value: Any, terminal: Terminal) -> Iterator[str]:
    return table([("name", value["name"]), ("key", value["id"]), *(("address", each) for each in value["addresses"])])


def init(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(node.init(options.name), _identity)


def identity(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(node.id(), _identity)


def share(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        rights = {"depth": options.depth or 0, "expires": options.expires, "mirror": options.mirror}
        shared = node.share(options.stores, options.to, key=options.key, **rights)
        serving = node.status().daemon or all("/" in name for name in options.stores)
    for line in _exposure(shared):
        terminal.say(line)
    if not serving:
        terminal.say("Run `kith serve`, so that they can reach you.")
    terminal.show(shared, lambda value, _: [shared.ticket])


def _exposure(shared: Shared) -> Iterator[str]:
    yield f"With this ticket, {shared.to} can search and read:"
    for each in shared.exposes:
        own = f": all it holds or will hold, now {count(each.documents or 0, 'document')}"
        own += f" ({count(each.notes or 0, 'note')})"
        yield f"  {each.store}{own * (each.documents is not None)}{''.join(f', {name}' for name in each.sources)}"
    may = ["keep a copy"] * shared.mirror + [f"pass it on {count(shared.depth, 'time')}"] * bool(shared.depth)
    until = f"until {shared.expires_at}" if shared.expires_at else "until you revoke it"
    yield f"Access lasts {until}." + f" They may also {' and '.join(may)}." * bool(may)
    yield "The ticket works once, within 7 days, for whoever holds it. Send it privately."


def join(options: Namespace, terminal: Terminal) -> None:
    def lines(value: Any, terminal: Terminal) -> Iterator[str]:
        for each in value["stores"]:
            chain = " → ".join([each["origin"]["name"], *(person["name"] for person in each["via"]), "you"])
            said = {
                "joined": f"Joined {each['store']} ({chain}). Search it with `kith search --peers`.",
                "pending": f"{each['store']} is pending: {each['detail']}. It will be tried again.",
                "refused": f"{each['store']} was refused: {each['detail']}.",
            }
            yield safe_line(said[each["state"]])

    ticket = read_input("-").decode(errors="replace") if options.ticket == ["-"] else " ".join(options.ticket)
    with Node() as node:
        terminal.show(node.join(ticket, name=getattr(options, "as")), lines)


def _revoked(value: Any, terminal: Terminal) -> Iterator[str]:
    if value["cut_off"] or not value["tickets"]:
        yield safe_line(f"Cut off from {value['store']}: {', '.join(value['cut_off']) or 'nobody else'}.")
    if value["tickets"]:
        yield f"Voided {count(value['tickets'], 'unused ticket')}."
    if value["pending"]:
        yield "Its origin could not be reached, so this has not taken effect there yet. `kith sync` tries again."


def leave(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        left = node.leave(options.name)
    terminal.show(
        left,
        lambda value, _: [f"Left {left.store}.", *(_revoked(value, terminal) if left.cut_off or left.pending else ())],
    )


def revoke(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(node.revoke(options.name, getattr(options, "from")), _revoked)


def unshare(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(node.unshare(options.name), _revoked)


def grants(options: Namespace, terminal: Terminal) -> None:
    def label(reader: Any) -> str:
        rights = [reader["state"]] * (reader["state"] != "granted") + ["may mirror"] * reader["mirror"]
        rights += [f"depth {reader['depth']}"] * bool(reader["depth"]) + [f"until {reader['expires_at']}"] * bool(
            reader["expires_at"]
        )
        return str(reader["name"]) + f" ({', '.join(rights)})" * bool(rights)

    def lines(value: Any, terminal: Terminal) -> Iterator[str]:
        yield from ["Nothing is shared. Make a ticket with `kith share STORE --to NAME`."] * (not value["stores"])
        for each in value["stores"]:
            yield terminal.paint("bold", each["store"])
            yield from branches(each["readers"], "readers", label)

    with Node() as node:
        terminal.show(node.grants(), lines)


def manifest(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(
            node.manifest(options.name), lambda value, _: table([pair for pair in value.items() if pair[0] != "head"])
        )


def _synced(report: Any) -> str:
    changes = ", ".join(f"{report[name]:,} {name}" for name in ("added", "updated", "removed"))
    return safe_line(report["error"] or f"{report['store']}: {changes} ({size(report['received'])}).")


def mirror(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        if options.remove:
            node.drop_mirror(options.name)
            terminal.show({"store": options.name}, lambda value, _: ["The mirror is deleted."])
        else:
            report = node.mirror(options.name, embed=not options.no_embed, progress=terminal.progress)
            terminal.show(report, lambda value, _: [_synced(value)])


def sync(options: Namespace, terminal: Terminal) -> int:
    with Node() as node:
        synced = node.sync(options.name, embed=not options.no_embed, progress=terminal.progress)
    terminal.show(synced, lambda value, _: list(map(_synced, value["stores"])) or ["There are no mirrors."])
    codes = {kind.code: kind.exit_code for kind in KithError.__subclasses__()}
    return max((codes.get(report.code, 0) for report in synced.stores), default=0)


def log(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        queries = node.query_log(options.limit or 50)
    terminal.show(
        queries, lambda value, _: table([(each.at, " ".join(each.stores), each.query) for each in queries.queries])
    )


def _peers(peers: list[Any]) -> Iterator[str]:
    rows = [
        (
            each["name"],
            f"{each['trust']:g}",
            "blocked" * each["blocked"] or "muted" * each["muted"],
            *map(" ".join, (each["shares"], each["reads"])),
            each["id"],
        )
        for each in peers
    ]
    return table([("PEER", "TRUST", "", "SHARES", "READS", "KEY"), *rows] if rows else [["There are no peers yet."]])


def peer_list(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(node.list_peers(), lambda value, _: _peers(value["peers"]))


def _update_peer(options: Namespace, terminal: Terminal, **change: Any) -> None:
    with Node() as node:
        terminal.show(node.update_peer(options.peer, **change), lambda value, _: _peers([value]))


def peer_rename(options: Namespace, terminal: Terminal) -> None:
    _update_peer(options, terminal, name=options.name)


def peer_trust(options: Namespace, terminal: Terminal) -> None:
    _update_peer(options, terminal, trust=options.weight)


def peer_switch(options: Namespace, terminal: Terminal) -> None:
    verb = options.command.split()[1]
    _update_peer(options, terminal, **{"muted" if verb.endswith("mute") else "blocked": not verb.startswith("un")})


def peer_remove(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        peer = node.remove_peer(options.peer)
    ended = f" That ends the sharing of {', '.join(peer.reads + peer.shares)}." * bool(peer.reads or peer.shares)
    terminal.show(peer, lambda value, _: [f"Removed {peer.name}.{ended}"])
