"""Turns invites into grants, and ends them when their issuers or holders ask: at the origin, or at a keeper."""

from typing import Literal, Protocol

from kith.access import rules
from kith.access.book import TrustBook
from kith.access.share_paths import Access, access_of
from kith.errors import UnavailableError
from kith.support.times import now_ms
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Grant, Invite, Link
from kith_protocol.keys import Identity, verified
from kith_protocol.leases import Withdrawal
from kith_protocol.tickets import Contact, Offer

Standing = Literal["friend", "stranger", "blocked"]


class Roll(Protocol):
    """Who may read: this node's own grants, or those of a store that it keeps."""

    def is_ended(self, id: bytes) -> bool: ...

    def grant(self, id: bytes) -> Access | None: ...

    def answers_to(self, invite: bytes) -> list[Access]: ...

    def readers(self, store: bytes) -> list[Access]: ...

    def add_grant(self, access: Access) -> None: ...


def standing(book: TrustBook, identity: Identity, key: bytes) -> Standing:
    """A friend is whoever reads a store here, shares one with this node, or has one kept here."""
    with book.reading():
        peer = book.people.with_key(key)
        if peer and peer.blocked:
            return "blocked"
        deals = peer and (book.issued.held_by(key) or book.held.has_origin(key))
        return "friend" if key == identity.key or deals or book.kept.serves(key) else "stranger"


def admit(book: TrustBook, identity: Identity, caller: Contact, offer: Offer) -> tuple[Link, ...]:
    """The caller's share path, or an empty one for a refusal. Of two keys that race for one invite, one wins.

    Raises UnavailableError if another node may know better: the origin, or one of its keepers.
    """
    try:
        invite = offer.verified()
        with book.writing():
            if invite.origin == identity.key:
                return _admit_as_origin(book, identity, caller, offer.invite, invite)
            return _admit_as_keeper(book, identity, caller, offer.invite, invite)
    except InvalidError:
        return ()


def withdraw(book: TrustBook, caller: bytes, signed: bytes) -> bool:
    """End an invite to one of this node's stores, if the caller may, and say whether it may."""
    invite = verified(signed, Invite)
    if not _what_it_ends(book.issued, caller, invite):
        return False
    book.issued.end([invite])
    return True


def take_withdrawal(book: TrustBook, signed: bytes) -> bytes | None:
    """As a keeper, honour a withdrawal and hold it for the origin. Returns the origin's ending, if it has heard."""
    withdrawal = verified(signed, Withdrawal)
    invite = verified(withdrawal.invite, Invite)
    roll = book.kept.roll(invite.store)
    with book.writing():
        if not (id := _what_it_ends(roll, withdrawal.key, invite)):
            return None
        if not roll.ending(invite.id) and not roll.is_ended(id):
            roll.add_withdrawal(id, invite.id, signed)
        return roll.ending(invite.id)


def _what_it_ends(roll: Roll, caller: bytes, invite: Invite) -> bytes | None:
    parent = roll.grant(invite.parent) if invite.parent else None
    answers = [access for access in roll.answers_to(invite.id) if not roll.is_ended(access.id)]
    return rules.ended_by_withdrawal(caller, invite, parent, answers)


def _admit_as_origin(
    book: TrustBook, identity: Identity, caller: Contact, signed: bytes, invite: Invite
) -> tuple[Link, ...]:
    label = book.issued.label_of(invite.id)
    if invite.parent is None and label is None and not book.issued.answers_to(invite.id):
        return ()  # a restore lost it, and with it any word that it was spent or revoked
    if invite.parent and not book.issued.grant(invite.parent) and book.leases.all(store=invite.store):
        raise UnavailableError("A keeper may have admitted the introducer.")
    grant = Grant(identity.key, invite.id, caller.key, caller.name, now_ms())
    if links := _grant(book.issued, identity, signed, grant):
        book.people.meet(caller.key, caller.name, label or "")
    return links


def _admit_as_keeper(
    book: TrustBook, identity: Identity, caller: Contact, signed: bytes, invite: Invite
) -> tuple[Link, ...]:
    kept, roll = book.kept.find(invite.store), book.kept.roll(invite.store)
    if not kept or not kept.is_leased or (invite.parent and not roll.grant(invite.parent)):
        raise UnavailableError("Only the origin can decide.")
    if kept.is_blocked(caller.key):
        return ()
    return _grant(roll, identity, signed, Grant(kept.origin, invite.id, caller.key, caller.name, now_ms(), kept.lease))


def _grant(roll: Roll, identity: Identity, signed: bytes, grant: Grant) -> tuple[Link, ...]:
    """Sign and record a grant, if its invite is unspent and its path holds."""
    invite = verified(signed, Invite)
    if earlier := roll.answers_to(invite.id):  # the same key may ask again, if the reply was lost
        return next((each.links for each in rules.live(earlier, roll.is_ended) if each.holder == grant.holder), ())
    parent = roll.grant(invite.parent) if invite.parent else None
    if grant.holder == invite.origin or (parent and not rules.may_introduce_more(parent, roll.readers(invite.store))):
        return ()
    access = access_of((*(parent.links if parent else ()), Link(signed, identity.sign(grant))))
    if not rules.may_read(access, roll.is_ended):
        return ()
    roll.add_grant(access)
    return access.links
