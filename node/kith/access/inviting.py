"""Makes tickets, for one's own stores and for those that a friend lets one pass on."""

import os
import re
from collections.abc import Sequence

from msgspec import Struct

from kith.access import rules
from kith.access.book import TrustBook
from kith.access.book.held import Remote
from kith.access.book.issued import Invitation
from kith.errors import BadInputError, RefusedError
from kith.support.times import iso, now_ms
from kith_protocol.cid import digest
from kith_protocol.errors import InvalidError
from kith_protocol.grants import MOST_DEPTH, Invite, Rights
from kith_protocol.keys import Identity, verified
from kith_protocol.tickets import MOST_ADDRESSES, MOST_OFFERS, Contact, Offer, Origin, Ticket, write_ticket

_LOOPBACK = re.compile(r"/(ip4/127\.0\.0\.1|ip6/::1)/tcp/\d+")


class OwnStore(Struct, frozen=True):
    id: bytes
    name: str


class UnusedTicket(Struct, frozen=True):
    id: str
    label: str
    invitations: list[Invitation]


def draft_ticket(
    book: TrustBook, identity: Identity, stores: Sequence[OwnStore | Remote], holder: bytes | None, rights: Rights
) -> Ticket:
    """A signed invite for each store. Nothing is written down until `issue`. `holder` binds it to one key."""
    if not 0 <= rights.depth <= MOST_DEPTH:
        raise BadInputError(f"A depth is from 0 to {MOST_DEPTH}. It says how often the store may be passed on.")
    if not 1 <= len(stores) <= MOST_OFFERS:
        raise BadInputError(f"Name from 1 to {MOST_OFFERS} stores to share.")
    own_name, lapses = book.own.name(), now_ms() + rules.TICKET_LIFE_MS
    offers = []
    for store in stores:
        if isinstance(store, Remote):
            origin, store_name = store.origin.key, store.best.first_invite.store_name
        else:
            origin, store_name = identity.key, store.name
        secret = os.urandom(16)
        invite = Invite(
            origin=origin,
            store=store.id,
            store_name=store_name,
            issuer=identity.key,
            issuer_name=own_name,
            parent=None,
            holder=holder,
            rights=rights,
            lapses=lapses,
            lock=digest(secret),
        )
        if isinstance(store, Remote):
            invite = _passed_on(store, invite)
        offers.append(Offer(identity.sign(invite), secret))
    return _ticket_of(book, identity, offers)


def issue(book: TrustBook, ticket: Ticket, label: str) -> str:
    """Write a ticket's invites down under the user's name for its recipient, and return its text."""
    book.issued.add_offers(ticket.offers, label)
    return write_ticket(ticket)


def unused_tickets(book: TrustBook) -> list[UnusedTicket]:
    """Oldest first. Of a ticket that format 1 recorded, the invites are those with one label and one lapse."""
    tickets: dict[object, list[Invitation]] = {}
    with book.reading():
        offered = book.issued.offered()
        for each in book.issued.invitations():
            if not each.redeemed and rules.may_be_redeemed(each.invite):
                known = offered.get(each.invite.id)
                tickets.setdefault(known.ticket if known else (each.label, each.invite.lapses), []).append(each)
    return [UnusedTicket(each[0].invite.id.hex()[:8], each[0].label, each) for each in tickets.values()]


def text_again(book: TrustBook, identity: Identity, ticket: UnusedTicket) -> str | None:
    """None if its secrets were not kept."""
    offered = book.issued.offered()
    if any(each.invite.id not in offered for each in ticket.invitations):
        return None
    offers = [Offer(each.signed, offered[each.invite.id].secret) for each in ticket.invitations]
    return write_ticket(_ticket_of(book, identity, offers))


def _ticket_of(book: TrustBook, identity: Identity, offers: Sequence[Offer]) -> Ticket:
    """The offers, with where their origins and keepers are now."""
    invites = [offer.verified() for offer in offers]
    origins = tuple(_whereabouts(book, identity, key) for key in dict.fromkeys(each.origin for each in invites))
    keepers = tuple(book.keepers.signed(each.store) for each in invites if book.keepers.of(each.store))
    return Ticket(tuple(offers), origins, keepers)


def _whereabouts(book: TrustBook, identity: Identity, key: bytes) -> Origin:
    """Never under the user's own name for it. Loopback addresses are left out if there are others."""
    peer = book.people.with_key(key) if key != identity.key else None
    if peer and not peer.contact:  # a keeper admitted this node, which has yet to meet the origin
        names = (
            each.first_invite.issuer_name
            for remote in book.held.remotes()
            if remote.origin.key == key
            for each in remote.grants
        )
        return Origin(key, next(names, ""), tuple(peer.addresses[:MOST_ADDRESSES]))
    contact = verified(peer.contact if peer else book.own.contact(identity), Contact)
    others = tuple(each for each in contact.addresses if not _LOOPBACK.fullmatch(each))
    return Origin(key, contact.name, others or contact.addresses)


def _passed_on(remote: Remote, invite: Invite) -> Invite:
    """The invite under the best of this node's grants that allows it."""
    for access in remote.live:
        try:
            return rules.passed_on(invite, access)
        except InvalidError:
            continue
    why = _limits(remote.best.rights) if remote.live else "your access to it has ended"
    raise RefusedError(f"You cannot share {remote.name} like that: {why}. Ask for less, or for a wider ticket.")


def _limits(own: Rights) -> str:
    if not own.depth:
        return "it was shared with depth 0"
    limits = [f"with a depth below {own.depth}"]
    if not own.mirror:
        limits.append("without the right to mirror")
    if not own.originals:
        limits.append("without originals")
    if own.expires:
        limits.append(f"until {iso(own.expires)}")
    return f"you may pass it on only {', and '.join(limits)}"
