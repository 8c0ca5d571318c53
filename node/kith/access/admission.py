"""The origin's side of sharing: turns invites into grants, and ends them when their issuers or holders ask."""

import apsw

from kith.access.book import issued, people
from kith.support.times import now_ms
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Grant, Invite, Link, check_grant, check_invite
from kith_protocol.keys import Identity, verified
from kith_protocol.tickets import Contact, Offer

MOST_READERS = 1000  # of one store, through any one direct friend


def admit(db: apsw.Connection, identity: Identity, caller: Contact, offer: Offer) -> tuple[Link, ...]:
    """Runs in a write, so of two keys that race for one invite only one wins. An empty path is a refusal."""
    try:
        invite = offer.verified()
        if earlier := issued.answer_to(db, invite.id):  # the same key may ask again, if the reply was lost
            return earlier.links if earlier.last.grant.holder == caller.key and issued.is_live(db, earlier) else ()
        label = issued.label_of(db, invite.id)
        parent = issued.live_grant(db, invite.parent) if invite.parent else None
        if invite.origin != identity.key or caller.key == identity.key or issued.is_ended(db, invite.id):
            return ()
        if not parent and label is None:
            return ()
        if (
            parent
            and sum(each.invites[0] == parent.invites[0] for each in issued.readers(db, invite.store)) >= MOST_READERS
        ):
            return ()
        grant = Grant(identity.key, invite.id, caller.key, caller.name, now_ms())
        check_invite(invite, parent.last if parent else None)
        check_grant(grant, invite)
    except InvalidError:
        return ()
    links = (*(parent.links if parent else ()), Link(offer.invite, identity.sign(grant)))
    issued.add_grant(db, links)
    people.meet(db, caller.key, caller.name, label or "")
    return links


def withdraw(db: apsw.Connection, caller: bytes, signed: bytes) -> None:
    invite = verified(signed, Invite)
    answer = issued.answer_to(db, invite.id)
    introduced = invite.issuer == caller and any(each.id == invite.parent for each in issued.held_by(db, caller))
    if introduced or (answer and answer.last.grant.holder == caller):
        issued.end(db, [invite.id])
