"""How the node is: its status, and a doctor's checks."""

import os
import shutil
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from kith import __version__
from kith.access.overview import EmptyPart, kept_names
from kith.api.indexing import skipped
from kith.api.keepers import LeaseInfo, leases_of
from kith.api.parts import Parts
from kith.api.shared_parts import empty_parts
from kith.api.stores import StoreInfo, list_stores
from kith.home.daemon_file import find_daemon
from kith.home.key import load_secret
from kith.models.names import NO_MODEL, is_ready
from kith.peers.addresses import reach_of
from kith.peers.server.ports import expects_callers
from kith.peers.server.reachability import probe
from kith.store.content.sources import Skip

_SKIPS_SHOWN = 1000
_LITTLE_SPACE = 500e6


class StoreSkips(Struct, frozen=True):
    store: str
    skipped: list[Skip]


class Status(Struct, frozen=True):
    version: str
    home: str
    name: str
    id: str
    daemon: str | None  # its address, if one runs
    stores: list[StoreInfo]
    skipped: list[StoreSkips]  # the first thousand of each store
    peers: int
    waiting: int  # joins and revocations whose origin or keeper has not been reached yet
    keepers: list[LeaseInfo] = []  # this node's stores at keepers
    empty_parts: list[EmptyPart] = []
    kept: list[str] = []  # the stores that this node keeps for others


class Finding(Struct, frozen=True):
    check: str
    state: Literal["ok", "warning", "problem"]
    detail: str


class Diagnosis(Struct, frozen=True):
    ok: bool  # there is no problem; there may be warnings
    checks: list[Finding]


def status(parts: Parts) -> Status:
    """Counts, sizes, how much is embedded, skipped files, the daemon and peers."""
    stores, me, daemon = list_stores(parts).stores, parts.me(), find_daemon(parts.home)
    skips = [StoreSkips(each.name, skipped(parts, each.name).skipped[:_SKIPS_SHOWN]) for each in stores if each.skipped]
    peers, waiting = len(parts.book.people.everyone()), len(parts.book.outbox.waiting())
    leases = leases_of(parts)
    waiting += sum(each.pending for each in leases)
    address = daemon and f"http://{f'[{daemon[0]}]' if ':' in daemon[0] else daemon[0]}:{daemon[1]}"
    empty, kept = empty_parts(parts), kept_names(parts.book)
    return Status(
        __version__, str(parts.home), me.name, me.id, address, stores, skips, peers, waiting, leases, empty, kept
    )


def token(parts: Parts, *, mcp: bool = False) -> str:
    """The secret that HTTP requests carry. With `mcp`, the one for an assistant, which opens only /mcp."""
    return load_secret(parts.home / ("mcp-token" if mcp else "token"))


def doctor(parts: Parts) -> Diagnosis:
    """Check the home, the stores, their models, and whether friends can reach this node."""
    current = status(parts)
    checks = [*_check_home(parts), *_check_stores(current), *_check_keepers(current), *_check_reach(parts, current)]
    return Diagnosis(all(check.state != "problem" for check in checks), checks)


def _check_home(parts: Parts) -> Iterator[Finding]:
    free = shutil.disk_usage(parts.home).free
    if not os.access(parts.home, os.W_OK):
        yield Finding("home", "problem", f"{parts.home} cannot be written. Check its permissions.")
    elif free < _LITTLE_SPACE:
        yield Finding("home", "warning", f"Only {free / 1e6:.0f} MB is free at {parts.home}. Free some space.")
    else:
        yield Finding("home", "ok", f"{parts.home} is private, with {free / 1e9:.0f} GB free.")


def _check_reach(parts: Parts, status: Status) -> Iterator[Finding]:
    if not status.daemon:
        kept = {lease.store for lease in status.keepers}
        shared = any(store.shared and store.name not in kept for store in status.stores)
        if shared:
            yield Finding("reach", "warning", "No daemon runs, so friends cannot reach this node. Run `kith serve`.")
        elif kept:
            yield Finding("reach", "ok", "No daemon runs, so keepers answer friends. `kith sync` sends them changes.")
        else:
            yield Finding("reach", "ok", "No daemon runs. Friends can reach this node once you run `kith serve`.")
        return
    outcomes = probe(parts.network)
    if all(outcomes.values()) and not expects_callers(parts.network):
        yield Finding("reach", "ok", "The port for peers stays shut until there is a friend or a ticket.")
        return
    for address, fault in outcomes.items():
        yield Finding(
            "address", "warning" if fault else "ok", f"{address} {f'failed: {fault}' if fault else 'answers'}."
        )
    working = [address for address, fault in outcomes.items() if not fault]
    reach = set(map(reach_of, working))
    if any("p2p-circuit" in address for address in working):
        yield Finding("reach", "ok", "Friends can reach this node through its relay.")
    elif "internet" in reach:
        yield Finding("reach", "ok", "Friends can reach this node at a public address, unless a firewall stops them.")
    else:
        who = "Only your own network" if "network" in reach else "Only this machine" if reach else "Nobody"
        advice = "Forward a port and give it with --announce, or use a friend's relay with --relay."
        yield Finding("reach", "warning", f"{who} can reach this node. {advice}")


def _check_keepers(status: Status) -> Iterator[Finding]:
    for lease in status.keepers:
        check = f"keeper {lease.keeper.name}"
        if lease.pending:
            yield Finding(check, "warning", f"It has yet to hear of a revocation in {lease.store}. Run `kith sync`.")
        elif lease.problem or lease.behind:
            yield Finding(check, "warning", lease.problem or f"Its copy of {lease.store} is behind. Run `kith sync`.")
        else:
            yield Finding(check, "ok", f"It answers for {lease.store} until {lease.expires_at}.")


def _check_stores(status: Status) -> Iterator[Finding]:
    for store in status.stores:
        check = f"store {store.name}"
        if store.problem:
            yield Finding(check, "warning" if store.kind == "remote" else "problem", store.problem)
        elif store.model and store.model != NO_MODEL and store.chunks and not is_ready(store.model):
            yield Finding(check, "warning", f"Its model {store.model} is not downloaded. Run `kith index` online.")
        elif store.model != NO_MODEL and store.embedded is not None and store.embedded < 1:
            yield Finding(check, "warning", f"{int(store.embedded * 100)}% is embedded. Run `kith index` to finish.")
        elif store.skipped:
            yield Finding(check, "warning", f"Files left out: {store.skipped:,}. See `kith status --skipped`.")
        elif store.kind != "remote":
            yield Finding(check, "ok", f"Documents: {store.documents:,}. `kith db check` reads it all.")
