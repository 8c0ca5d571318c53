"""Copies of friends' stores, and the signed heads by which they are checked."""

from msgspec import Struct

from kith.access.book.held import Remote
from kith.api.locating import place_of
from kith.api.parts import Parts
from kith.api.stores import embed_waiting
from kith.errors import BadInputError, KithError
from kith.ingest.indexing import tend_keywords
from kith.peers.client import outbox
from kith.peers.client.reading import fetch_head
from kith.peers.mirror import syncing
from kith.peers.mirror.syncing import SyncReport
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
    stores: list[SyncReport]


def manifest(parts: Parts, store: str) -> Manifest:
    """A store's signed head."""
    place = place_of(parts, store, True)
    signed = fetch_head(parts.network, place.remote) if place.remote and not place.store else b""
    head = verified_head(signed := place.store.state().head if place.store else signed)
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
    outbox.run_errands(parts.network, parts.config.peer_timeout_seconds)
    return _sync(parts, parts.book.held.remote(store), embed, progress)


def sync(parts: Parts, store: str | None = None, *, embed: bool = True, progress: Progress = quiet) -> Synced:
    """Bring one mirror up to date, or all. Joins and revocations that were waiting are tried again too."""
    outbox.run_errands(parts.network, parts.config.peer_timeout_seconds)
    parts.mirrors.delete_lapsed(parts.book.held.remotes())
    if store:
        if not (remote := parts.book.held.remote(store)).mirrored and remote.live:
            raise BadInputError(f"{store} has no mirror yet. Make one with `kith mirror {store}`.")
        return Synced([_sync(parts, remote, embed, progress)])
    reports = []
    for remote in (each for each in parts.book.held.remotes() if each.mirrored and not each.origin.blocked):
        try:
            reports.append(_sync(parts, remote, embed, progress))
        except KithError as error:
            reports.append(SyncReport(remote.name, error=str(error), code=error.code))
    return Synced(reports)


def drop_mirror(parts: Parts, store: str) -> None:
    """Delete a mirror, keeping the right to search that store live."""
    parts.mirrors.delete(parts.book.held.remote(store))


def _sync(parts: Parts, remote: Remote, embed: bool, progress: Progress) -> SyncReport:
    store, report = syncing.sync(parts.network, remote, progress)
    tend_keywords(store)
    if embed:
        report.embedded = embed_waiting(parts, store, progress).embedded
    return report
