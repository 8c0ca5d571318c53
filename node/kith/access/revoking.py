"""Ends access in the trust book: others' to one's stores, one's introductions to a friend's, and one's own.

What a peer must be told is left in the outbox by the same transaction, so it cannot be forgotten.
"""

from collections.abc import Sequence

from msgspec import Struct

from kith.access import keeping, leasing, rules
from kith.access.book import TrustBook
from kith.access.book.held import Remote
from kith.access.book.issued import Invitation
from kith.access.book.outbox import Errand
from kith.access.book.people import Peer
from kith.access.inviting import OwnStore
from kith.errors import NotFoundError
from kith.support.times import now_ms
from kith_protocol import messages as wire
from kith_protocol.grants import Invite
from kith_protocol.keys import Identity, verified

_WITHDRAWN_AT_ONCE = 32  # so that the message fits the frame of a key that no longer has a grant


class Cut(Struct, frozen=True):
    """What a revocation did, and what it still has to tell."""

    readers: list[str] = []  # who can no longer read, introduced peers among them
    tickets: int = 0  # unused ones that are now void
    errands: list[Errand] = []
    ended: frozenset[bytes] = frozenset()  # the ids of the invites to one's own store


def revoke(book: TrustBook, store: OwnStore, name: str | None) -> Cut:
    """End a peer's grants and tickets for one's own store; with no name, everyone's."""
    with book.writing():
        peer = book.people.find(name) if name else None
        before = book.issued.readers(store.id)
        invited = [each for each in book.issued.invitations(store.id) if _is_for(each, name, peer)]
        holding = [access.last.invite for access in before if name is None or (peer and access.holder == peer.key)]
        if name and not invited and not holding:
            raise NotFoundError(f"{name} has no access to {store.name}, and no ticket for it. See `kith grants`.")
        invites = [*holding, *(each.invite for each in invited)]
        book.issued.end(invites)
        if peer:
            book.leases.note_cutoff(peer.key, store.id)
        return describe(book, store.id, frozenset(each.id for each in invites))


def describe(book: TrustBook, store: bytes, ended: frozenset[bytes]) -> Cut:
    """What ending these invites did. Ask again once keepers have reported, since they may have admitted more."""
    with book.reading():
        before = rules.live(book.issued.grants(store), lambda id: id not in ended and book.issued.is_ended(id))
        lost = {each.holder for each in before} - {each.holder for each in book.issued.readers(store)}
        unused = sum(not book.issued.answers_to(id) for id in ended)
        return Cut(sorted(map(book.people.name_of, lost)), unused, ended=ended)


def void(book: TrustBook, invitations: Sequence[Invitation]) -> list[Errand]:
    """End one unused ticket's invites, and have the origins of any friends' stores end theirs."""
    errands = []
    with book.writing():
        book.issued.end(each.invite for each in invitations)
        for each in invitations:
            if remote := book.held.with_id(each.invite.store):
                errands += _tell(book, remote.origin, [each.signed])
    return errands


def unshare_by_name(book: TrustBook, identity: Identity, store: str) -> list[Errand]:
    """For a store that is being removed, and may be too damaged to tell its id."""
    with book.writing():
        invites = [each.invite for each in book.issued.invitations()]
        invites += [access.first_invite for access in book.issued.grants()]
        book.issued.end(each for each in invites if (each.origin, each.store_name) == (identity.key, store))
        return leasing.release(book, identity, [each for each in book.leases.all() if each.name == store])


def withdraw_introductions(book: TrustBook, remote: Remote, name: str | None) -> Cut:
    """Take back one's own invites to a friend's store; with no name, all of them."""
    with book.writing():
        peer = book.people.find(name) if name else None
        chosen = [each for each in book.issued.invitations(remote.id) if _is_for(each, name, peer)]
        if name and not chosen:
            raise NotFoundError(f"You have not introduced {name} to {remote.name}. See `kith grants`.")
        return _withdraw(book, remote, chosen, [each.signed for each in chosen])


def leave(book: TrustBook, remote: Remote) -> Cut:
    """Give up a friend's store. Whoever this node introduced loses access with it."""
    with book.writing():
        own = [access.links[-1].invite for access in remote.grants]
        cut = _withdraw(book, remote, book.issued.invitations(remote.id), own)
        abandoned = abandon_joins(book, remote.origin, remote.id)
        book.held.drop(remote.id)
    return Cut(cut.readers, errands=[*cut.errands, *abandoned])


def abandon_joins(book: TrustBook, origin: Peer, store: bytes | None = None) -> list[Errand]:
    """Give up the joins that wait for an origin. Each is withdrawn too, since only its reply may have been lost."""
    dropped = []
    with book.writing():
        for errand in book.outbox.waiting():
            if errand.to != origin.key or not isinstance(errand.message, wire.Redeem):
                continue
            offers = errand.message.offers
            kept = tuple(offer for offer in offers if store not in (None, offer.verified().store))
            dropped += [offer.invite for offer in offers if offer not in kept]
            book.outbox.drop(errand)
            if kept:
                lapses = max(offer.verified().lapses for offer in kept)
                book.outbox.add(origin, wire.Redeem(kept, errand.message.contact), lapses)
        return _tell(book, origin, dropped)


def cut_ties(book: TrustBook, identity: Identity, peer: Peer) -> list[Errand]:
    """End all that a peer may read here or through this node's introductions, its tickets, and leases either way."""
    with book.writing():
        errands = leasing.release(book, identity, book.leases.all(keeper=peer.key))
        book.leases.note_cutoff(peer.key)
        keeping.end_tenancy(book, peer.key, peer.name)
        invited = [each for each in book.issued.invitations() if _is_for(each, peer.name, peer)]
        book.issued.end(each.invite for each in invited if each.invite.origin == identity.key)
        book.issued.end([access.last.invite for access in book.issued.held_by(peer.key)])
        for remote in book.held.remotes():
            chosen = [each for each in invited if each.invite.store == remote.id]
            errands += _withdraw(book, remote, chosen, [each.signed for each in chosen]).errands
    return errands


def forget(book: TrustBook, identity: Identity, peer: Peer) -> list[Errand]:
    """Cut all ties with a peer, leave its stores, and take it out of the book. Its withdrawals go on waiting."""
    with book.writing():
        errands = cut_ties(book, identity, peer)
        for remote in book.held.remotes():
            if remote.origin.key == peer.key:
                errands += leave(book, remote).errands
        errands += abandon_joins(book, peer)
        if any(peer.key == each.key for remote in book.held.remotes() for each in book.keepers.of(remote.id)):
            book.keepers.refuse(peer.key)
        book.outbox.keep_contact(peer)
        book.people.remove(peer.key)
        book.issued.relabel(peer.name, "")
    return errands


def _is_for(invitation: Invitation, name: str | None, peer: Peer | None) -> bool:
    """Whether a ticket was made for this name, or for the peer that it stands for. No name means anyone."""
    if name is None or invitation.label == name:
        return True
    return peer is not None and (invitation.label == peer.name or invitation.invite.holder == peer.key)


def _withdraw(book: TrustBook, remote: Remote, introductions: list[Invitation], signed: Sequence[bytes]) -> Cut:
    """End these introductions here, and have the origin end the `signed` invites on which they rest."""
    book.issued.end(each.invite for each in introductions)
    return Cut(sorted({each.label for each in introductions}), errands=_tell(book, remote.origin, signed))


def _tell(book: TrustBook, origin: Peer, signed: Sequence[bytes]) -> list[Errand]:
    """Withdraw invites at their origin, and at each keeper of their store."""
    by_store: dict[bytes, list[bytes]] = {}
    for each in signed:
        by_store.setdefault(verified(each, Invite).store, []).append(each)
    errands = []
    for store, invites in by_store.items():
        for at in range(0, len(invites), _WITHDRAWN_AT_ONCE):
            message = wire.Withdraw(tuple(invites[at : at + _WITHDRAWN_AT_ONCE]))
            errands.append(book.outbox.add(origin, message))
            lapses = now_ms() + rules.LEASE_LIFE_MS
            errands += [book.outbox.add(keeper, message, lapses) for keeper in book.keepers.of(store)]
    return errands
