"""Who can read what, and through whom."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct, structs

from kith.access import rules
from kith.access.book import TrustBook
from kith.access.book.derived import SharedPart
from kith.access.book.held import Remote
from kith.access.book.issued import Invitation
from kith.access.inviting import OwnStore, unused_tickets
from kith.access.names import tidied
from kith.access.share_paths import Access
from kith.store.writing.audience import Audience
from kith.store.writing.derived import Selection
from kith.support.times import iso
from kith_protocol import messages as wire
from kith_protocol.grants import Rights
from kith_protocol.keys import node_id

ReaderState = Literal["granted", "invited", "ended"]


class Reader(Struct, frozen=True):
    """One branch of a store's tree. For a friend's store, it is as the origin last said."""

    name: str
    id: str | None  # none until a ticket is known to have been used
    state: ReaderState
    depth: int
    mirror: bool
    expires_at: str | None
    readers: list["Reader"]
    originals: bool = False
    ticket: str | None = None  # the id by which an unused one is shown again or voided


class StoreGrants(Struct, frozen=True):
    store: str
    origin: str  # `you` for one's own
    readers: list[Reader]
    part_of: str | None = None  # for a shared part of one's own store, what it holds


class Joining(Struct, frozen=True):
    """A join that waits for its origin. `leave` gives it up."""

    store: str
    origin: str
    lapses_at: str


class Unheard(Struct, frozen=True):
    """A keeper that still serves one of this node's stores to people whose access has been ended here."""

    store: str
    keeper: str


class EmptyPart(Struct, frozen=True):
    """A shared part with no documents left. It never follows a renamed folder, which could widen the share."""

    store: str
    part_of: str
    by_tag: bool


class Grants(Struct, frozen=True):
    stores: list[StoreGrants]
    joining: list[Joining] = []
    unheard: list[Unheard] = []
    kept: list[str] = []  # the stores that this node keeps for others
    empty_parts: list[EmptyPart] = []


def readers_of(book: TrustBook, store: bytes, reaches: Callable[[SharedPart], bool] = lambda part: True) -> list[str]:
    """Those of a store, and those of each shared part of it that a change `reaches`."""
    with book.reading():
        ids = [store, *(part.id for part in book.shared_parts.of(store) if reaches(part))]
        return sorted({name for id in ids for name in direct_readers_of(book, id)})


def audience_of(book: TrustBook, store: bytes) -> Audience:
    readers: dict[Selection, set[str]] = {}
    with book.reading():
        shared = [(part.id, Selection(part.folder, part.tag)) for part in book.shared_parts.of(store)]
        for id, selection in [(store, Selection()), *shared]:
            if names := direct_readers_of(book, id):
                readers.setdefault(selection, set()).update(names)
    return Audience(readers)


def direct_readers_of(book: TrustBook, store: bytes) -> list[str]:
    """The names of all who can read one of this node's stores, hold a ticket that would let them, or keep it."""
    with book.reading():
        granted = {book.people.name_of(access.holder) for access in book.issued.readers(store)}
        keepers = {book.people.name_of(each.keeper) for each in book.leases.all(store=store)}
        return sorted(granted | keepers | {each.label for each in _unused_tickets(book, store)})


def overview(book: TrustBook, own_stores: Sequence[OwnStore]) -> Grants:
    stores = []
    with book.reading():
        parts = {OwnStore(part.id, part.name): part.described for part in book.shared_parts.all()}
        for store in [*own_stores, *parts]:
            if readers := [*_branches(book, book.issued.readers(store.id), None), *_invited(book, store.id)]:
                stores.append(StoreGrants(store.name, "you", readers, parts.get(store)))
        stores += [StoreGrants(each.name, each.origin.name, _own_branches(book, each)) for each in book.held.remotes()]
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
    return Reader(
        name, node_id(key) if key else None, state, rights.depth, rights.mirror, expires, below, rights.originals
    )


def _invited(book: TrustBook, store: bytes, parent: bytes | None = None) -> list[Reader]:
    if not _unused_tickets(book, store):
        return []
    return [
        structs.replace(_reader(each.label, each.invite.holder, "invited", each.invite.rights, []), ticket=ticket.id)
        for ticket in unused_tickets(book)
        for each in ticket.invitations
        if (each.invite.store, each.invite.parent) == (store, parent)
    ]


def _unused_tickets(book: TrustBook, store: bytes) -> list[Invitation]:
    return [each for each in book.issued.invitations(store) if not each.redeemed and rules.may_be_redeemed(each.invite)]


def _branches(book: TrustBook, grants: list[Access], parent: bytes | None) -> list[Reader]:
    """The holders whom the grant `parent` introduced, each with its own branches."""
    found = [
        _reader(
            _name_of(book, access),
            access.holder,
            "granted",
            access.rights,
            _branches(book, grants, access.id),
        )
        for access in grants
        if access.last.invite.parent == parent
    ]
    return sorted(found, key=lambda reader: reader.name)


def _name_of(book: TrustBook, access: Access) -> str:
    """An introducer does not know those who came through its own friends, so their names are marked as claims."""
    peer = book.people.with_key(access.holder)
    return peer.name if peer else f"{tidied(access.last.grant.holder_name) or 'peer'}-{access.holder.hex()[:6]}"


def _own_branches(book: TrustBook, remote: Remote) -> list[Reader]:
    """Each path from a friend's store down to this node, and below it this node's introductions."""
    introduced, branches = book.introduced.readers(remote.id), []
    for access in remote.live or remote.grants[:1]:
        is_live = access in remote.live
        below = [*_branches(book, introduced, access.id), *_invited(book, remote.id, access.id)] if is_live else []
        branch = [_reader("you", access.holder, "granted" if is_live else "ended", access.rights, below)]
        for above in reversed(access.lineage()[:-1]):
            # The end of this node's access says nothing of its introducer's.
            state: ReaderState = "granted" if rules.may_read(above, book.issued.is_ended) else "ended"
            branch = [_reader(remote.person(above.holder).name, above.holder, state, above.rights, branch)]
        branches += branch
    return branches


def kept_names(book: TrustBook) -> list[str]:
    """The stores that this node keeps for others."""
    return [f"{book.people.name_of(each.origin)}/{each.name}" for each in book.kept.all() if not each.evicted]
