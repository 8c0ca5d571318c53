"""Who can read what, and through whom."""

from typing import Literal

import apsw
from msgspec import Struct

from kith.access.book import issued, people
from kith.access.book.issued import Access
from kith.errors import KithError
from kith.peers.client.revoking import own_store_id
from kith.peers.network import Network
from kith.support.times import iso, now_ms
from kith_protocol.grants import Rights
from kith_protocol.keys import node_id


class Reader(Struct, frozen=True):
    """One branch of a store's tree. Of an introduction to a friend's store, only the origin knows if it was used."""

    name: str
    id: str | None  # none until a ticket is known to have been used
    state: Literal["granted", "invited", "ended"]
    depth: int
    mirror: bool
    expires_at: str | None
    readers: list["Reader"]


class StoreGrants(Struct, frozen=True):
    store: str
    origin: str  # `you` for one's own
    readers: list[Reader]


class Grants(Struct, frozen=True):
    stores: list[StoreGrants]


def overview(network: Network) -> Grants:
    stores, remotes = [], network.remotes()
    with network.book.transaction() as db:
        for name in network.catalogue.names():
            try:
                id = own_store_id(network, name)
            except KithError:
                continue
            if readers := [*_branches(db, issued.readers(db, id), None), *_invited(db, id, own=True)]:
                stores.append(StoreGrants(name, "you", readers))
        for remote in remotes:
            access = (remote.live or remote.grants)[0]
            names = [*(person.name for person in remote.lineage("live").via), "you"]
            branch = _invited(db, remote.id, own=False)
            for hop, name in reversed(list(zip(access.hops, names, strict=True))):
                branch = [
                    _reader(name, hop.grant.holder, "granted" if remote.live else "ended", hop.invite.rights, branch)
                ]
            stores.append(StoreGrants(remote.name, remote.origin.name, branch))
    return Grants(stores)


def _reader(
    name: str, key: bytes | None, state: Literal["granted", "invited", "ended"], rights: Rights, below: list[Reader]
) -> Reader:
    expires = iso(rights.expires) if rights.expires else None
    return Reader(name, node_id(key) if key else None, state, rights.depth, rights.mirror, expires, below)


def _branches(db: apsw.Connection, grants: list[Access], parent: bytes | None) -> list[Reader]:
    found = []
    for access in (each for each in grants if each.last.invite.parent == parent):
        key = access.last.grant.holder
        name = peer.name if (peer := people.with_key(db, key)) else node_id(key)
        found.append(_reader(name, key, "granted", access.last.invite.rights, _branches(db, grants, access.id)))
    return sorted(found, key=lambda reader: reader.name)


def _invited(db: apsw.Connection, store: bytes, *, own: bool) -> list[Reader]:
    now = now_ms()
    unused = [each for each in issued.invitations(db, store) if not each.redeemed and each.invite.rights.live_at(now)]
    return [
        _reader(each.label, each.invite.holder, "invited", each.invite.rights, [])
        for each in unused
        if not own or each.invite.lapses > now
    ]
