"""Giving, taking and ending access to stores."""

import contextlib
from collections.abc import Sequence

from msgspec import Struct

from kith.access import inviting, revoking
from kith.access.book.held import Remote
from kith.access.inviting import OwnStore
from kith.access.names import check_name, is_friends_store
from kith.access.overview import Grants, overview, waiting_joins
from kith.access.revoking import Cut
from kith.api.parts import Parts, listed
from kith.errors import BadInputError, KithError
from kith.peers.addresses import dialable, reach_of, require_address
from kith.peers.client import joining, outbox
from kith.peers.client.joining import Joined
from kith.store.content import sources, versions
from kith.support.times import iso, now_ms, parse_age
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Rights
from kith_protocol.keys import key_of, verified
from kith_protocol.tickets import Contact

MOST_RECIPIENTS = 100


class Exposure(Struct, frozen=True):
    """What a ticket opens: every document of the store, now and to come, but no earlier version of a note."""

    store: str
    documents: int | None  # not known for a friend's store
    notes: int | None
    sources: tuple[str, ...]


class Shared(Struct, frozen=True):
    ticket: str | None  # if there is only one
    tickets: dict[str, str]  # for each person; empty in a dry run
    to: str
    exposes: list[Exposure]
    depth: int
    mirror: bool
    expires_at: str | None
    lapses_at: str
    notices: list[str]


class Revoked(Struct, frozen=True):
    store: str
    cut_off: list[str]  # who can no longer read it, introduced peers among them
    tickets: int = 0  # unused ones that are now void
    pending: bool = False  # the origin has yet to hear of it, and will be tried again


def share(
    parts: Parts,
    stores: Sequence[str],
    to: str | Sequence[str],
    *,
    key: str | None = None,
    depth: int = 0,
    expires: str | None = None,
    mirror: bool = False,
    dry_run: bool = False,
) -> Shared:
    """Make a single-use ticket for each person, for one's own or friends' stores.

    `dry_run` only says what they would expose.
    """
    labels = _labels(to)
    holder = _holder(key, labels)
    rights = Rights(depth, mirror, now_ms() + parse_age(expires) if expires is not None else None)
    chosen = [_own_or_friends(parts, name) for name in listed(stores)]
    notices = prepare_contact(parts) if any(isinstance(each, OwnStore) for each in chosen) else []
    drafts = {label: inviting.draft_ticket(parts.book, parts.identity, chosen, holder, rights) for label in labels}
    with parts.book.writing():
        tickets = {
            label: "" if dry_run else inviting.issue(parts.book, draft, label) for label, draft in drafts.items()
        }
    invites = [offer.verified() for offer in drafts[labels[0]].offers]
    ends = min((each.rights.expires for each in invites if each.rights.expires), default=None)
    return Shared(
        ticket=tickets[labels[0]] if len(labels) == 1 else None,
        tickets=tickets,
        to=", ".join(labels),
        exposes=[exposure(parts, each) for each in chosen],
        depth=depth,
        mirror=mirror,
        expires_at=iso(ends) if ends else None,
        lapses_at=iso(invites[0].lapses),
        notices=notices,
    )


def join(parts: Parts, ticket: str, *, name: str | None = None) -> Joined:
    """Redeem a ticket. `name` is yours for the store's origin. One that is offline is tried again later."""
    return joining.join(parts.network, ticket, check_name(name) if name else "")


def leave(parts: Parts, store: str) -> Revoked:
    """Give up a friend's store, or a join that waits, and delete its mirror. Whoever you introduced loses access."""
    book = parts.book
    for id, waiting in waiting_joins(book).items():
        if waiting.store == store and not book.held.with_id(id):
            errands = revoking.abandon_joins(book, book.people.require(waiting.origin), id)
            return _tell(parts, store, Cut(errands=errands))
    remote = book.held.remote(store)
    parts.mirrors.delete(remote)
    return _tell(parts, store, revoking.leave(book, remote))


def revoke(parts: Parts, store: str, peer: str) -> Revoked:
    """End a peer's access at once, with its unused tickets and all whom it introduced."""
    if not peer:
        raise BadInputError("Name the peer whose access is to end. To end everyone's, use `kith unshare`.")
    return _end_access(parts, store, peer)


def unshare(parts: Parts, store: str) -> Revoked:
    """End everyone's access to a store; or for a friend's store, all of your introductions to it."""
    return _end_access(parts, store, None)


def grants(parts: Parts) -> Grants:
    """Who can read what, and through whom."""
    own = []
    for name in parts.catalogue.names():
        with contextlib.suppress(KithError):  # `status` reports a store that cannot be read
            own.append(parts.identify(parts.catalogue.require(name)))
    return overview(parts.book, own)


def exposure(parts: Parts, store: OwnStore | Remote) -> Exposure:
    if isinstance(store, Remote):
        return Exposure(store.name, None, None, ())
    with parts.catalogue.require(store.name).read() as snapshot:
        mounted = tuple(f"/{source.name}" for source in sources.all_sources(snapshot.db))
        return Exposure(store.name, snapshot.state.documents, versions.count(snapshot), mounted)


def prepare_contact(parts: Parts) -> list[str]:
    """Give this node's contact addresses for a ticket, and return notices about them.

    A node that has never served gives the addresses at which it would.
    """
    addresses = verified(parts.network.contact(), Contact).addresses
    if not addresses:
        serve = parts.config.serve
        fixed = (each for each in map(require_address, serve.listen) if each.port)
        addresses = serve.announce or tuple(dialable(fixed))
        parts.book.own.contact(parts.identity, addresses)
    if set(map(reach_of, addresses)) == {"machine"}:
        return ["This node listens only on loopback, so only this machine can use the ticket. See `kith doctor`."]
    return []


def _labels(to: str | Sequence[str]) -> list[str]:
    labels = listed([check_name(name) for name in listed(to)])
    if not 1 <= len(labels) <= MOST_RECIPIENTS:
        raise BadInputError(f"Name from 1 to {MOST_RECIPIENTS} people to share with.")
    return labels


def _holder(key: str | None, labels: list[str]) -> bytes | None:
    if key is None:
        return None
    if len(labels) > 1:
        raise BadInputError("A key binds one person's ticket. Share with each of them separately, or give no key.")
    try:
        return key_of(key.strip())
    except InvalidError:
        raise BadInputError(f"{key!r} is not a node's key. Your friend gets theirs from `kith id`.") from None


def _own_or_friends(parts: Parts, name: str) -> OwnStore | Remote:
    return parts.book.held.remote(name) if is_friends_store(name) else parts.identify(parts.catalogue.require(name))


def _end_access(parts: Parts, name: str, peer: str | None) -> Revoked:
    store = _own_or_friends(parts, name)
    if isinstance(store, Remote):
        return _tell(parts, name, revoking.withdraw_introductions(parts.book, store, peer))
    return _tell(parts, name, revoking.revoke(parts.book, store, peer))


def _tell(parts: Parts, store: str, cut: Cut) -> Revoked:
    return Revoked(store, cut.readers, cut.tickets, pending=not outbox.deliver(parts.network, cut.errands))
