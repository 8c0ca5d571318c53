"""Makes tickets, for one's own stores and for those that a friend lets one pass on. No network is needed."""

import os
from collections.abc import Sequence

from msgspec import Struct

from kith.access.book import issued, people
from kith.access.book.held import Remote
from kith.access.book.issued import Access
from kith.errors import BadInputError, RefusedError
from kith.peers.addresses import dialable, reach_of, require_address
from kith.peers.network import Network
from kith.store.content import sources, versions
from kith.support.times import iso, now_ms
from kith_protocol.cid import digest
from kith_protocol.grants import MOST_DEPTH, Invite, Rights
from kith_protocol.keys import verified
from kith_protocol.manifest import store_id
from kith_protocol.tickets import MOST_OFFERS, Contact, Offer, Ticket, write_ticket

TICKET_LIFE_MS = 7 * 86_400_000


class Exposure(Struct, frozen=True):
    """What a ticket opens: every document of the store, now and to come, but no earlier version of a note."""

    store: str
    documents: int | None  # not known for a friend's store
    notes: int | None
    sources: tuple[str, ...]


class Shared(Struct, frozen=True):
    ticket: str  # empty in a dry run
    to: str
    exposes: list[Exposure]
    depth: int
    mirror: bool
    expires_at: str | None
    lapses_at: str
    notices: list[str]


def share(
    network: Network, names: Sequence[str], label: str, holder: bytes | None, rights: Rights, dry_run: bool
) -> Shared:
    if not 0 <= rights.depth <= MOST_DEPTH:
        raise BadInputError(f"A depth is from 0 to {MOST_DEPTH}. It says how often the store may be passed on.")
    if not 1 <= len(names := list(dict.fromkeys(names))) <= MOST_OFFERS:
        raise BadInputError(f"Name from 1 to {MOST_OFFERS} stores to share.")
    identity, lapses = network.identity, now_ms() + TICKET_LIFE_MS
    with network.book.transaction() as db:
        own_name = people.own_name(db)
    contacts, exposes, made, notices = {}, [], [], []
    for name in names:
        parent, given = None, rights
        if "/" in name:
            remote = network.remote(name)
            parent, given = _passable(remote, rights)
            first = parent.hops[0].invite
            origin, store, store_name = first.origin, first.store, first.store_name
            contacts[origin] = remote.origin.contact
            exposes.append(Exposure(name, None, None, ()))
        else:
            with network.catalogue.require(name).read() as snapshot:
                origin, store, store_name = identity.key, store_id(identity.key, snapshot.state.nonce), name
                mounted = tuple(f"/{source.name}" for source in sources.all_sources(snapshot.db))
                exposes.append(Exposure(name, snapshot.state.documents, versions.count(snapshot), mounted))
            contacts[origin] = own_contact(network)
        secret = os.urandom(32)
        invite = Invite(
            origin,
            store,
            store_name,
            identity.key,
            own_name,
            parent.id if parent else None,
            holder,
            given,
            lapses,
            digest(secret),
        )
        made.append((invite, Offer(identity.sign(invite), secret)))
    if identity.key in contacts and {
        reach_of(each) for each in verified(contacts[identity.key], Contact).addresses
    } == {"machine"}:
        notices.append(
            "This node listens only on loopback, so only this machine can use the ticket. See `kith doctor`."
        )
    ticket = ""
    if not dry_run:
        with network.book.transaction(write=True) as db:
            for invite, offer in made:
                issued.add_invite(db, invite, label, offer.invite)
        ticket = write_ticket(Ticket(tuple(offer for _, offer in made), tuple(contacts.values())))
    expires = min((invite.rights.expires for invite, _ in made if invite.rights.expires), default=None)
    return Shared(
        ticket, label, exposes, rights.depth, rights.mirror, iso(expires) if expires else None, iso(lapses), notices
    )


def own_contact(network: Network) -> bytes:
    """A node that has never served gives the addresses at which it would."""
    if verified(signed := network.contact(), Contact).addresses:
        return signed
    serve = network.config.serve
    return network.contact(serve.announce or dialable(each for each in map(require_address, serve.listen) if each.port))


def _passable(remote: Remote, rights: Rights) -> tuple[Access, Rights]:
    """A grant that allows what is asked. With no expiry asked for, the invite takes that of the grant."""
    why = "your access to it has ended"
    for access in remote.live:
        own = access.last.invite.rights
        if own.depth <= rights.depth:
            why = (
                f"you may pass it on only with a depth below {own.depth}" if own.depth else "it was shared with depth 0"
            )
        elif rights.mirror and not own.mirror:
            why = "you may not mirror it, so you cannot let others"
        elif own.expires and rights.expires and rights.expires > own.expires:
            why = f"your own access ends at {iso(own.expires)}"
        else:
            return access, Rights(rights.depth, rights.mirror, rights.expires or own.expires)
    raise RefusedError(f"You cannot share {remote.name} like that: {why}. Ask for less, or for a wider ticket.")
