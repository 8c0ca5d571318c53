"""Ends access: others' to one's stores, one's introductions to a friend's, and one's own."""

from msgspec import Struct

from kith.access.book import held, issued, people
from kith.access.book.held import Remote
from kith.access.book.people import Peer
from kith.errors import NotFoundError
from kith.peers.client import outbox
from kith.peers.network import Network
from kith_protocol.keys import node_id
from kith_protocol.manifest import store_id


class Revoked(Struct, frozen=True):
    store: str
    cut_off: list[str]  # who can no longer read it, introduced peers among them
    tickets: int = 0  # unused ones that are now void
    pending: bool = False  # the origin has yet to hear of it, and will be tried again


def own_store_id(network: Network, name: str) -> bytes:
    return store_id(network.identity.key, network.catalogue.require(name).state().nonce)


def revoke(network: Network, store: str, name: str | None) -> Revoked:
    """With no name, everyone."""
    if "/" in store:
        return _withdraw_introductions(network, network.remote(store), name)
    id = own_store_id(network, store)
    with network.book.transaction(write=True) as db:
        peer, before = people.find(db, name) if name else None, issued.readers(db, id)
        labelled = [
            each for each in issued.invitations(db, id) if name is None or each.label in (name, peer and peer.name)
        ]
        holding = [access.invites[-1] for access in before if peer and access.last.grant.holder == peer.key]
        if name and not labelled and not holding:
            raise NotFoundError(f"{name} has no access to {store}, and no ticket for it. See `kith grants`.")
        issued.end(db, [*holding, *(each.invite.id for each in labelled)])
        lost = {each.last.grant.holder for each in before} - {each.last.grant.holder for each in issued.readers(db, id)}
        known = people.everyone(db)
    names = sorted(known[key].name if key in known else node_id(key) for key in lost)
    return Revoked(store, names, sum(not each.redeemed for each in labelled))


def unshare_by_name(network: Network, store: str) -> None:
    """For a store that is being removed, and may be too damaged to tell its id."""
    with network.book.transaction(write=True) as db:
        invites = (each.invite for each in issued.invitations(db))
        issued.end(db, [each.id for each in invites if (each.origin, each.store_name) == (network.identity.key, store)])


def leave(network: Network, remote: Remote) -> Revoked:
    """Whoever this node introduced loses access with it."""
    waiting = outbox.withdraw(network, remote.origin.key, [access.links[-1].invite for access in remote.live])
    network.delete_mirror(remote)
    with network.book.transaction(write=True) as db:
        introduced = issued.invitations(db, remote.id)
        issued.end(db, [each.invite.id for each in introduced])
        held.drop(db, remote.id)
    return Revoked(remote.name, sorted({each.label for each in introduced}), pending=_still_waiting(network, waiting))


def cut_ties(network: Network, peer: Peer) -> None:
    """End all that a peer may read here, and its unused tickets."""
    with network.book.transaction(write=True) as db:
        labelled = [each.invite for each in issued.invitations(db) if each.label == peer.name]
        issued.end(db, [invite.id for invite in labelled if invite.origin == network.identity.key])
        issued.end(db, [access.invites[-1] for access in issued.held_by(db, peer.key)])
    for remote in network.remotes():
        if any(invite.store == remote.id for invite in labelled):
            _withdraw_introductions(network, remote, peer.name)


def _withdraw_introductions(network: Network, remote: Remote, name: str | None) -> Revoked:
    with network.book.transaction() as db:
        chosen = [each for each in issued.invitations(db, remote.id) if name in (None, each.label)]
    if name and not chosen:
        raise NotFoundError(f"You have not introduced {name} to {remote.name}. See `kith grants`.")
    waiting = outbox.withdraw(network, remote.origin.key, [each.signed for each in chosen])
    with network.book.transaction(write=True) as db:
        issued.end(db, [each.invite.id for each in chosen])
    return Revoked(remote.name, sorted({each.label for each in chosen}), pending=_still_waiting(network, waiting))


def _still_waiting(network: Network, waiting: list[bytes]) -> bool:
    outcomes = outbox.run_errands(network, network.config.peer_timeout_seconds, waiting)
    return not all(map(outbox.is_final, outcomes.values()))
