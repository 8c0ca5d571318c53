"""A keeper's side of a lease: whom it keeps stores for, and which leases and rosters it takes."""

import os

from msgspec import structs

from kith.access import rules
from kith.access.book import TrustBook
from kith.access.book.kept import Kept, Tenant
from kith.access.names import tidied
from kith.access.share_paths import Access, access_of
from kith.errors import RefusedError
from kith.support.times import now_ms
from kith_protocol import messages as wire
from kith_protocol.cid import digest
from kith_protocol.codec import encode
from kith_protocol.errors import InvalidError
from kith_protocol.keys import Identity, verified
from kith_protocol.leases import Ending, Keepers, Lease, roster_digest, seal_roster
from kith_protocol.tickets import KeeperTicket, write_keeper_ticket

MOST_STORES = 256  # of one origin


def invite(book: TrustBook, identity: Identity, label: str, room: int) -> tuple[str, Tenant]:
    """A single-use ticket by which an origin may have stores kept here, within `room` bytes."""
    secret = os.urandom(32)
    tenant = Tenant(digest(secret), label, room, now_ms() + rules.TICKET_LIFE_MS)
    book.kept.save_tenant(tenant)
    return write_keeper_ticket(KeeperTicket(book.own.contact(identity), secret, room)), tenant


def enrol(book: TrustBook, caller: bytes, secret: bytes) -> bool:
    """Bind a ticket to the caller's key. A new ticket replaces its last, and lets it push evicted stores again."""
    with book.writing():
        tenant = next((each for each in book.kept.tenants() if each.lock == digest(secret)), None)
        if tenant is None or tenant.key is not None or tenant.lapses <= now_ms():
            return tenant is not None and tenant.key == caller
        if earlier := book.kept.tenant(caller):
            book.kept.void(earlier)
        book.kept.save_tenant(structs.replace(tenant, key=caller))
        book.people.meet(caller, "", tenant.label)
        for kept in book.kept.all(caller):
            if kept.evicted:
                book.kept.remove(kept.store)
        return True


def checked_lease(book: TrustBook, own_key: bytes, caller: bytes, request: wire.Renew) -> Lease:
    """The lease in a request, if it is the caller's own, is for this keeper, and may be taken."""
    lease = verified(request.lease, Lease)
    if (lease.origin, lease.keeper) != (caller, own_key) or verified(request.keepers, Keepers).store != lease.store:
        raise InvalidError("the lease is not between these two nodes")
    if lease.readers != seal_roster(request.roster, lease.seq):
        raise InvalidError("the lease does not seal that roster")
    kept = book.kept.find(lease.store)
    if not book.kept.tenant(caller) or (kept.evicted if kept else len(book.kept.all(caller)) >= MOST_STORES):
        raise RefusedError("That store is not kept here.")
    return lease


def take_lease(book: TrustBook, request: wire.Renew, roster: wire.Roster | None, copy_seq: int) -> None:
    """Take a checked lease, unless a newer one is held. `roster` may be left out if it is the one held."""
    lease = verified(request.lease, Lease)
    with book.writing():
        old = book.kept.find(lease.store)
        if old and verified(old.lease, Lease).seq >= lease.seq:
            return
        if roster:
            _take_roster(book, lease, roster, request.roster)
            salt, blocked = roster.salt, b"".join(roster.blocked)
        elif old and old.roster == request.roster:
            salt, blocked = old.salt, old.blocked
        else:
            return
        kept = Kept(
            store=lease.store,
            origin=lease.origin,
            name=tidied(request.name, 64) or "store",
            lease=request.lease,
            earlier_lease=old.lease_for(copy_seq) if old else b"",
            heard_at=now_ms(),
            keepers=request.keepers,
            model=encode(request.model) if request.model else b"",
            roster=request.roster,
            salt=salt,
            blocked=blocked,
        )
        book.kept.save(kept)


def take_newer_grants(book: TrustBook, kept: Kept, shown: Access) -> None:
    """Take a reader's word for the grants that its origin signed after the last lease, and had no time to report."""
    roll, issued = book.kept.roll(kept.store), verified(kept.lease, Lease).issued
    unknown = [each for each in shown.lineage() if not roll.grant(each.id)]
    if unknown and all(not each.last.grant.lease and each.last.grant.granted >= issued for each in unknown):
        with book.writing():
            for each in unknown:
                roll.add_grant(each)


def evict(book: TrustBook, kept: Kept) -> None:
    """Stop keeping one store. Its origin needs a new ticket to push it again."""
    with book.writing():
        book.kept.remove(kept.store)
        book.kept.save(structs.replace(kept, evicted=True))


def end_tenancy(book: TrustBook, key: bytes | None, label: str) -> list[Kept]:
    """Keep nothing more for an origin, and void the tickets under its name. Returns the stores to delete."""
    with book.writing():
        for tenant in book.kept.tenants():
            if tenant.is_for(key, label):
                book.kept.void(tenant)
        stores = book.kept.all(key) if key else []
        for kept in stores:
            book.kept.remove(kept.store)
    return stores


def _take_roster(book: TrustBook, lease: Lease, roster: wire.Roster, sealed: bytes) -> None:
    grants = [access_of(links) for links in roster.share_paths]
    endings = {verified(signed, Ending): signed for signed in roster.endings}
    stores = {(each.first_invite.origin, each.first_invite.store) for each in grants}
    if stores - {(lease.origin, lease.store)} or {each.origin for each in endings} - {lease.origin}:
        raise InvalidError("the roster is of another store")
    ids = (each.id for each in grants)
    if roster_digest(roster.salt, ids, (each.ended for each in endings), roster.blocked) != sealed:
        raise InvalidError("the roster is not the one that the lease seals")
    book.kept.roll(lease.store).take_roster(grants, {each.ended: signed for each, signed in endings.items()})
