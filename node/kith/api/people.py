"""This node's name and key, and the peers that it knows."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from msgspec import Struct, structs

from kith.access import revoking
from kith.access.book.held import Remote
from kith.access.book.outbox import Errand
from kith.access.book.people import Peer
from kith.access.book.query_log import Asked
from kith.access.names import check_name
from kith.api.parts import Parts
from kith.api.sharing import CHECK_SHARE, catch_up
from kith.errors import BadInputError
from kith.peers.client import outbox
from kith.peers.client.greeting import friends_with_addresses, greet
from kith.peers.keepers import rounds
from kith.support.times import iso, now_ms
from kith_protocol.errors import InvalidError
from kith_protocol.keys import key_of, node_id, verified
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
    reads: list[str]  # this node's stores that it may read, and friends' that it reads through this node
    route: str | None  # `direct` or `relayed`, if it can be reached
    reachable: bool | None  # as of the last try; none if it has never been dialled, as a reader with no daemon
    last_seen: str | None  # when it last answered or called, or joined at a keeper
    capabilities: list[str]  # what its kith said that it can do
    pending: bool = False  # blocking or removing it has ended access of which another node has yet to hear


class PeerList(Struct, frozen=True):
    peers: list[PeerInfo]


class QueryLog(Struct, frozen=True):
    queries: list[Asked]


def init(parts: Parts, name: str | None = None) -> Identity:
    """Create the node's key, if it has none, and set the name that it suggests to friends."""
    if name is not None:
        parts.book.own.rename(check_name(name))
    return id(parts)


def id(parts: Parts) -> Identity:
    """This node's name, its key as a libp2p id, and the addresses at which it last served."""
    me, contact = parts.me(), verified(parts.network.contact(), Contact)
    return Identity(me.name, me.id, [f"{address}/p2p/{me.id}" for address in contact.addresses])


def list_peers(parts: Parts, *, check: bool = False) -> PeerList:
    """The peers that this node knows. `check` first dials each friend, to see who can be reached now."""
    if check:
        friends, seconds = friends_with_addresses(parts.network), CHECK_SHARE * parts.config.peer_timeout_seconds
        with ThreadPoolExecutor(1) as beside:
            greeted = beside.submit(greet, parts.network, friends, seconds)
            catch_up(parts)
            greeted.result()
    with parts.book.reading():
        remotes = parts.book.held.remotes()
        return PeerList([_describe(parts, peer, remotes) for peer in parts.book.people.everyone().values()])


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
    changes = {field: value for field, value in given.items() if value is not None}
    book = parts.book
    with book.writing():
        old = known_or_keyed(parts, peer) if blocked else book.people.require(peer)
        new = book.people.save(structs.replace(old, **changes))
        book.issued.relabel(old.name, new.name)
        errands = revoking.cut_ties(book, parts.identity, new) if blocked else []
    pending = bool(blocked) and not _tell_others(parts, errands)
    return structs.replace(_describe(parts, new, book.held.remotes()), pending=pending)


def remove_peer(parts: Parts, peer: str, *, dry_run: bool = False) -> PeerInfo:
    """Forget a peer: revoke what it may read, and leave its stores."""
    known, remotes = parts.book.people.require(peer), parts.book.held.remotes()
    info = _describe(parts, known, remotes)
    if dry_run:
        return info
    for remote in remotes:
        if remote.origin.key == known.key:
            parts.mirrors.delete(remote)
    errands = revoking.forget(parts.book, parts.identity, known)
    return structs.replace(info, pending=not _tell_others(parts, errands))


def query_log(parts: Parts, limit: int = 50) -> QueryLog:
    """What this node last told peers of its interests: searches with their filters, and the paths read and listed."""
    return QueryLog(parts.book.query_log.latest(limit))


def known_or_keyed(parts: Parts, name: str) -> Peer:
    """A peer by its name or id. A key can be blocked before it has ever called."""
    try:
        key = key_of(name)
    except InvalidError:
        return parts.book.people.require(name)
    return parts.book.people.meet(key, "")


def _tell_others(parts: Parts, errands: list[Errand]) -> bool:
    """Tell origins and keepers of ties that have been cut, and say whether all have heard."""
    parts.network.kept.delete_unkept()
    delivered = outbox.deliver(parts.network, errands)
    return rounds.tell_denials(parts.network) and delivered


def _describe(parts: Parts, peer: Peer, remotes: list[Remote]) -> PeerInfo:
    sighting, introduced = parts.dialler.presence.of(peer.key), parts.book.introduced
    passed_on = {
        each.name
        for each in remotes
        if each.live and any(one.holder == peer.key for one in introduced.readers(each.id))
    }
    held = parts.book.issued.held_by(peer.key)
    seen_at = max([sighting.seen_at, *(min(access.last.grant.granted, now_ms()) for access in held)])
    return PeerInfo(
        name=peer.name,
        id=node_id(peer.key),
        trust=peer.trust,
        muted=bool(peer.muted),
        blocked=bool(peer.blocked),
        addresses=peer.addresses,
        shares=[remote.name for remote in remotes if remote.origin.key == peer.key and remote.live],
        reads=sorted({access.first_invite.store_name for access in held} | passed_on),
        route=parts.dialler.routes().get(peer.key, sighting.route) if sighting.reachable else None,
        reachable=sighting.reachable,
        last_seen=iso(seen_at) if seen_at else None,
        capabilities=sighting.capabilities.split(),
    )
