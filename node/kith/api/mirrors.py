"""Copies of friends' stores, and the signed heads by which they are checked."""

from msgspec import Struct

from kith.access.names import is_friends_store
from kith.access.overview import waiting_joins
from kith.api.locating import place_of
from kith.api.parts import Parts
from kith.api.stores import embed_waiting
from kith.errors import BadInputError, KithError, RefusedError
from kith.ingest.indexing import tend_keywords
from kith.peers.client import outbox
from kith.peers.client.reading import fetch_head
from kith.peers.client.reviewing import review_all
from kith.peers.keepers import rounds
from kith.peers.keepers.pushing import PushReport
from kith.peers.mirror.syncing import Sync, SyncReport
from kith.store.store import Store
from kith.support.progress import Progress, quiet
from kith_protocol.codec import to_base64
from kith_protocol.keys import node_id
from kith_protocol.manifest import verified_head


class Manifest(Struct, frozen=True):
    store: str
    id: str
    origin: str
    manifest: str  # the CID that names this version
    seq: int
    size: int
    root: str
    head: str  # signed, in base64


class Synced(Struct, frozen=True):
    stores: list[SyncReport]  # mirrors
    pushed: list[PushReport] = []  # own stores, at each of their keepers


def manifest(parts: Parts, store: str) -> Manifest:
    """A store's signed head."""
    place = place_of(parts, store, True)
    if place.store:
        signed = place.store.state().head
    else:
        signed = fetch_head(parts.network, place.remote) if place.remote else b""
    head = verified_head(signed)
    return Manifest(
        store,
        head.store.hex(),
        node_id(head.origin),
        head.cid,
        head.seq,
        head.size,
        head.root.hex(),
        to_base64(signed),
    )


def mirror(parts: Parts, store: str, *, embed: bool = True, progress: Progress = quiet) -> SyncReport:
    """Copy a friend's store, to search it in private and offline."""
    if any(each.store == store for each in waiting_joins(parts.book).values()):
        outbox.run_errands(parts.network, parts.config.peer_timeout_seconds)
    return _finish(parts, Sync(parts.network, parts.book.held.remote(store)), embed, progress)


def sync(parts: Parts, store: str | None = None, *, embed: bool = True, progress: Progress = quiet) -> Synced:
    """Bring mirrors and keepers up to date, for one store or all. Joins and revocations that wait are tried too."""
    network = parts.network
    errands = outbox.Delivery(network, parts.config.peer_timeout_seconds)
    if store and is_friends_store(store):
        errands.outcomes()
        if not (remote := parts.book.held.remote(store)).mirrored and remote.live:
            raise BadInputError(f"{store} has no mirror yet. Make one with `kith mirror {store}`.")
        parts.mirrors.delete_lapsed([remote])
        return Synced([_finish(parts, Sync(network, remote), embed, progress)])
    leases = parts.book.leases.all(store=parts.identify(parts.own_store(store)).id if store else None)
    if store and not leases:
        raise BadInputError(f"{store} is your own, and has no keeper to push to. See `kith keeper add`.")
    # Everyone is dialled before anyone is waited for.
    mirrors = [] if store else start_syncs(parts)
    pushed = rounds.push_all(network, leases, progress, recover=not store)
    errands.outcomes()
    if not store:
        review_all(network, parts.config.peer_timeout_seconds, only_introductions=True)
    return Synced(finish_syncs(parts, mirrors, embed, progress), pushed)


def start_syncs(parts: Parts) -> list[Sync]:
    """Dial the origin and keepers of every mirror."""
    remotes = parts.book.held.remotes()
    parts.mirrors.delete_lapsed(remotes)
    parts.mirrors.delete_unfinished()
    return [Sync(parts.network, each) for each in remotes if each.mirrored and not each.origin.blocked]


def finish_syncs(parts: Parts, started: list[Sync], embed: bool, progress: Progress) -> list[SyncReport]:
    reports = []
    for each in started:
        try:
            reports.append(_finish(parts, each, embed, progress))
        except KithError as error:
            reports.append(SyncReport(each.remote.name, error=str(error), code=error.code))
    return reports


def drop_mirror(parts: Parts, store: str) -> None:
    """Delete a mirror, keeping the right to search that store live."""
    parts.mirrors.delete(parts.book.held.remote(store))


def copy_of(parts: Parts, name: str) -> Store:
    """The copy of a friend's store that is on this machine: one that it keeps, or else its mirror."""
    for kept in parts.book.kept.all():
        if name == f"{parts.book.people.name_of(kept.origin)}/{kept.name}" and (copy := parts.network.kept.find(kept)):
            return copy
    if copy := parts.mirrors.find(parts.book.held.remote(name)):
        return copy
    raise RefusedError(f"That needs a copy of {name} on this machine. Mirror it, if you may.")


def _finish(parts: Parts, started: Sync, embed: bool, progress: Progress) -> SyncReport:
    store, report = started.run(progress)
    tend_keywords(store)
    if embed:
        report.embedded = embed_waiting(parts, store, progress).embedded
    return report
