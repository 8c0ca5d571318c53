"""Who can read what, and through whom."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from kith.access import rules
from kith.access.book import TrustBook
from kith.access.book.held import Remote
from kith.access.book.issued import Invitation
from kith.access.inviting import OwnStore
from kith.access.names import tidied
from kith.access.share_paths import Access
from kith.support.times import iso, now_ms
from kith_protocol import messages as wire
from kith_protocol.grants import Rights
from kith_protocol.keys import node_id

ReaderState = Literal["granted", "invited", "ended"]


class Reader(Struct, frozen=True):
    """One branch of a store's tree. Of an introduction to a friend's store, only the origin knows if it was used."""

    name: str
    id: str | None  # none until a ticket is known to have been used
    state: ReaderState
    depth: int
    mirror: bool
    expires_at: str | None
    readers: list["Reader"]


class StoreGrants(Struct, frozen=True):
    store: str
    origin: str  # `you` for one's own
    readers: list[Reader]


class Joining(Struct, frozen=True):
    """A join that waits for its origin. `leave` gives it up."""

    store: str
    origin: str
    lapses_at: str


class Grants(Struct, frozen=True):
    stores: list[StoreGrants]
    joining: list[Joining] = []


def readers_of(book: TrustBook, store: bytes) -> list[str]:
    """The names of all who can read one of this node's stores, hold a ticket that would let them, or keep it."""
    with book.reading():
        granted = {book.people.name_of(access.holder) for access in book.issued.readers(store)}
        keepers = {book.people.name_of(each.keeper) for each in book.leases.all(store=store)}
        return sorted(granted | keepers | {each.label for each in _unused_tickets(book, store)})


def overview(book: TrustBook, own_stores: Sequence[OwnStore]) -> Grants:
    stores = []
    with book.reading():
        for store in own_stores:
            granted = _branches(book, book.issued.readers(store.id), None)
            if readers := [*granted, *map(_invited, _unused_tickets(book, store.id))]:
                stores.append(StoreGrants(store.name, "you", readers))
        stores += [StoreGrants(each.name, each.origin.name, _own_branch(book, each)) for each in book.held.remotes()]
        return Grants(stores, list(waiting_joins(book).values()))


def waiting_joins(book: TrustBook) -> dict[bytes, Joining]:
    """By store id."""
    found = {}
    for errand in book.outbox.waiting():
        for offer in errand.message.offers if isinstance(errand.message, wire.Redeem) else ():
            invite = offer.verified()
            origin = book.people.name_of(invite.origin)
            found[invite.store] = Joining(f"{origin}/{tidied(invite.store_name, 64)}", origin, iso(invite.lapses))
    return found


def _reader(name: str, key: bytes | None, state: ReaderState, rights: Rights, below: list[Reader]) -> Reader:
    expires = iso(rights.expires) if rights.expires else None
    return Reader(name, node_id(key) if key else None, state, rights.depth, rights.mirror, expires, below)


def _invited(invitation: Invitation) -> Reader:
    return _reader(invitation.label, invitation.invite.holder, "invited", invitation.invite.rights, [])


def _unused_tickets(book: TrustBook, store: bytes) -> list[Invitation]:
    return [each for each in book.issued.invitations(store) if not each.redeemed and rules.may_be_redeemed(each.invite)]


def _branches(book: TrustBook, grants: list[Access], parent: bytes | None) -> list[Reader]:
    """The holders whom the grant `parent` introduced, each with its own branches."""
    found = [
        _reader(
            book.people.name_of(access.holder),
            access.holder,
            "granted",
            access.rights,
            _branches(book, grants, access.id),
        )
        for access in grants
        if access.last.invite.parent == parent
    ]
    return sorted(found, key=lambda reader: reader.name)


def _own_branch(book: TrustBook, remote: Remote) -> list[Reader]:
    """The path from a friend's store down to this node, and then this node's introductions."""
    branch = [_invited(each) for each in book.issued.invitations(remote.id) if each.invite.rights.live_at(now_ms())]
    state: ReaderState = "granted" if remote.live else "ended"
    for hop in reversed(remote.best.hops):
        name = "you" if hop is remote.best.last else remote.person(hop.grant.holder).name
        branch = [_reader(name, hop.grant.holder, state, hop.invite.rights, branch)]
    return branch
