"""This node among others: tickets, grants, peers and mirrors."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from kith.access.book import held, issued, people
from kith.access.book.held import Remote
from kith.access.book.names import check_name
from kith.access.book.people import Peer
from kith.api.locating import place_of
from kith.api.parts import Parts, listed
from kith.api.stores import embed_waiting
from kith.errors import BadInputError, KithError
from kith.ingest.indexing import tend_keywords
from kith.peers.client import inviting, joining, outbox, revoking
from kith.peers.client.inviting import Shared
from kith.peers.client.joining import Joined
from kith.peers.client.overview import Grants, overview
from kith.peers.client.reading import fetch_head
from kith.peers.client.revoking import Revoked
from kith.peers.mirror import syncing
from kith.peers.mirror.syncing import SyncReport
from kith.support.progress import Progress, quiet
from kith.support.times import iso, now_ms, parse_age
from kith_protocol.codec import to_base64
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Rights
from kith_protocol.keys import key_of, node_id, verified
from kith_protocol.manifest import verified_head
from kith_protocol.tickets import Contact

MOST_TRUST = 10


class Identity(Struct, frozen=True):
    name: str
    id: str
    addresses: list[str]


class PeerInfo(Struct, frozen=True):
    name: str
    id: str
    trust: float
    muted: bool
    blocked: bool
    addresses: list[str]
    shares: list[str]  # its stores that this node may read
    reads: list[str]  # this node's stores that it may read
    route: str | None  # `direct` or `relayed`, while this process has a connection to it


class PeerList(Struct, frozen=True):
    peers: list[PeerInfo]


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


class Asked(Struct, frozen=True):
    at: str
    stores: list[str]
    query: str


class QueryLog(Struct, frozen=True):
    queries: list[Asked]


def init(parts: Parts, name: str | None = None) -> Identity:
    """Create the node's key, if it has none, and set the name that it suggests to friends."""
    if name is not None:
        with parts.book.transaction(write=True) as db:
            people.put_setting(db, "name", check_name(name))
    return id(parts)


def id(parts: Parts) -> Identity:
    """This node's name, its key as a libp2p id, and the addresses at which it last served."""
    me, contact = parts.me(), verified(parts.network.contact(), Contact)
    return Identity(me.name, me.id, [f"{address}/p2p/{me.id}" for address in contact.addresses])


def share(
    parts: Parts,
    stores: Sequence[str],
    to: str,
    *,
    key: str | None = None,
    depth: int = 0,
    expires: str | None = None,
    mirror: bool = False,
    dry_run: bool = False,
) -> Shared:
    """Make a single-use ticket for one's own or friends' stores. `dry_run` only says what it would expose."""
    try:
        holder = key_of(key.strip()) if key is not None else None
    except InvalidError:
        raise BadInputError(f"{key!r} is not a node's key. Your friend gets theirs from `kith id`.") from None
    rights = Rights(depth, mirror, now_ms() + parse_age(expires) if expires is not None else None)
    return inviting.share(parts.network, listed(stores), check_name(to), holder, rights, dry_run)


def join(parts: Parts, ticket: str, *, name: str | None = None) -> Joined:
    """Redeem a ticket. `name` is yours for the store's origin. One that is offline is tried again later."""
    return joining.join(parts.network, ticket, check_name(name) if name else "")


def leave(parts: Parts, store: str) -> Revoked:
    """Give up a friend's store and delete its mirror. Whoever you introduced to it loses access too."""
    return revoking.leave(parts.network, parts.network.remote(store))


def revoke(parts: Parts, store: str, peer: str) -> Revoked:
    """End a peer's access at once, with its unused tickets and all whom it introduced."""
    return revoking.revoke(parts.network, store, peer)


def unshare(parts: Parts, store: str) -> Revoked:
    """End everyone's access to a store; or for a friend's store, all of your introductions to it."""
    return revoking.revoke(parts.network, store, None)


def grants(parts: Parts) -> Grants:
    """Who can read what, and through whom."""
    return overview(parts.network)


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


def list_peers(parts: Parts) -> PeerList:
    """The peers that this node knows."""
    remotes, routes = parts.network.remotes(), parts.network.routes()
    with parts.book.transaction() as db:
        return PeerList(
            [
                PeerInfo(
                    peer.name,
                    node_id(key),
                    peer.trust,
                    bool(peer.muted),
                    bool(peer.blocked),
                    peer.addresses,
                    [remote.name for remote in remotes if remote.origin.key == key and remote.live],
                    sorted({access.hops[0].invite.store_name for access in issued.held_by(db, key)}),
                    routes.get(key),
                )
                for key, peer in people.everyone(db).items()
            ]
        )


def update_peer(
    parts: Parts,
    peer: str,
    *,
    name: str | None = None,
    trust: float | None = None,
    muted: bool | None = None,
    blocked: bool | None = None,
) -> PeerInfo:
    """Rename a peer, weigh its hits, hide them, or block it. Blocking also revokes all that it may read."""
    if trust is not None and not 0 <= trust <= MOST_TRUST:
        raise BadInputError(f"Trust is a weight from 0 to {MOST_TRUST}; 1 is the usual.")
    given: dict[str, Any] = {
        "name": name if name is None else check_name(name),
        "trust": trust,
        "muted": muted,
        "blocked": blocked,
    }
    with parts.book.transaction(write=True) as db:
        old = _known_or_keyed(parts, db, peer) if blocked else people.require(db, peer)
        new = people.save(db, structs.replace(old, **{key: value for key, value in given.items() if value is not None}))
        issued.relabel(db, old.name, new.name)
    if blocked:
        revoking.cut_ties(parts.network, new)
    return next(each for each in list_peers(parts).peers if each.name == new.name)


def remove_peer(parts: Parts, peer: str, *, dry_run: bool = False) -> PeerInfo:
    """Forget a peer: revoke what it may read, and leave its stores."""
    with parts.book.transaction() as db:
        known = people.require(db, peer)
    info = next(each for each in list_peers(parts).peers if each.name == known.name)
    if not dry_run:
        revoking.cut_ties(parts.network, known)
        for remote in parts.network.remotes():
            if remote.origin.key == known.key:
                revoking.leave(parts.network, remote)
        with parts.book.transaction(write=True) as db:
            people.remove(db, known.key)
            issued.relabel(db, known.name, "")
    return info


def mirror(parts: Parts, store: str, *, embed: bool = True, progress: Progress = quiet) -> SyncReport:
    """Copy a friend's store, to search it in private and offline."""
    outbox.run_errands(parts.network, parts.config.peer_timeout_seconds)
    return _sync(parts, parts.network.remote(store), embed, progress)


def sync(parts: Parts, store: str | None = None, *, embed: bool = True, progress: Progress = quiet) -> Synced:
    """Bring one mirror up to date, or all. Joins and revocations that were waiting are tried again too."""
    outbox.run_errands(parts.network, parts.config.peer_timeout_seconds)
    if store:
        if not (remote := parts.network.remote(store)).mirrored and remote.live:
            raise BadInputError(f"{store} has no mirror yet. Make one with `kith mirror {store}`.")
        return Synced([_sync(parts, remote, embed, progress)])
    reports = []
    for remote in (each for each in parts.network.remotes() if each.mirrored and not each.origin.blocked):
        try:
            reports.append(_sync(parts, remote, embed, progress))
        except KithError as error:
            reports.append(SyncReport(remote.name, error=str(error), code=error.code))
    return Synced(reports)


def drop_mirror(parts: Parts, store: str) -> None:
    """Delete a mirror, keeping the right to search that store live."""
    parts.network.delete_mirror(parts.network.remote(store))


def query_log(parts: Parts, limit: int = 50) -> QueryLog:
    """The latest queries that this node sent to peers."""
    with parts.book.transaction() as db:
        rows = held.logged_queries(db, min(max(limit, 0), 2**31))
    return QueryLog([Asked(iso(at), stores.split(), query) for at, stores, query in rows])


def _sync(parts: Parts, remote: Remote, embed: bool, progress: Progress) -> SyncReport:
    store, report = syncing.sync(parts.network, remote, progress)
    tend_keywords(store)
    if embed:
        report.embedded = embed_waiting(parts, store, progress).embedded
    return report


def _known_or_keyed(parts: Parts, db: Any, name: str) -> Peer:
    """A key can be blocked before it has ever called."""
    try:
        return people.meet(db, key_of(name), "")
    except InvalidError:
        return people.require(db, name)
