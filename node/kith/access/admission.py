"""The origin's side of sharing: turns invites into grants, and ends them when their issuers or holders ask."""

from typing import Literal

from kith.access import rules
from kith.access.book import TrustBook
from kith.access.share_paths import access_of
from kith.support.times import now_ms
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Grant, Invite, Link, check_grant, check_invite
from kith_protocol.keys import Identity, verified
from kith_protocol.tickets import Contact, Offer

Standing = Literal["friend", "stranger", "blocked"]


def standing(book: TrustBook, identity: Identity, key: bytes) -> Standing:
    """A friend is whoever reads a store of this node, or shares one with it."""
    with book.reading():
        peer = book.people.with_key(key)
        if peer and peer.blocked:
            return "blocked"
        is_friend = key == identity.key or (peer and (book.issued.held_by(key) or book.held.has_origin(key)))
        return "friend" if is_friend else "stranger"


def admit(book: TrustBook, identity: Identity, caller: Contact, offer: Offer) -> tuple[Link, ...]:
    """The caller's new share path, or an empty one for a refusal. Of two keys that race for one invite, one wins."""
    try:
        with book.writing():
            return _admit(book, identity, caller, offer)
    except InvalidError:
        return ()


def withdraw(book: TrustBook, caller: bytes, signed: bytes) -> None:
    """End an invite, if the caller may. One that it may not end is passed over."""
    invite = verified(signed, Invite)
    with book.writing():
        if rules.may_withdraw(caller, invite, book.issued.held_by(caller), book.issued.answer_to(invite.id)):
            book.issued.end([invite])


def _admit(book: TrustBook, identity: Identity, caller: Contact, offer: Offer) -> tuple[Link, ...]:
    issued, invite = book.issued, offer.verified()
    if earlier := issued.answer_to(invite.id):  # the same key may ask again, if the reply was lost
        return earlier.links if earlier.holder == caller.key and rules.may_read(earlier, issued.is_ended) else ()
    if invite.origin != identity.key or caller.key == identity.key or issued.is_ended(invite.id):
        return ()
    label = issued.label_of(invite.id)
    parent = issued.live_grant(invite.parent) if invite.parent else None
    if not parent and label is None:
        return ()
    if parent and not rules.may_introduce_more(parent, issued.readers(invite.store)):
        return ()
    grant = Grant(identity.key, invite.id, caller.key, caller.name, now_ms())
    check_invite(invite, parent.last if parent else None)
    check_grant(grant, invite)
    links = (*(parent.links if parent else ()), Link(offer.invite, identity.sign(grant)))
    issued.add_grant(access_of(links))
    book.people.meet(caller.key, caller.name, label or "")
    return links
