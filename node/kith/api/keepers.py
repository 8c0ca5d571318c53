"""Keepers, from all three sides: the node that stays on, the origin that leases to it, and the reader that asks it."""

import re
from collections.abc import Sequence

from msgspec import Struct, structs

from kith.access import keeping, leasing
from kith.access.book.derived import SharedPart
from kith.access.book.kept import Kept
from kith.access.book.leases import Leased
from kith.access.book.people import Peer
from kith.access.names import check_name, tidied
from kith.api.parts import Parts, listed
from kith.api.people import known_or_keyed
from kith.api.secrets import Secrets
from kith.api.sharing import Exposure, exposure, prepare_contact
from kith.errors import BadInputError, NotFoundError, RefusedError, UnavailableError
from kith.peers.calls import PeerError
from kith.peers.client import outbox
from kith.peers.client.routing import usable_keepers
from kith.peers.keepers import rounds
from kith.peers.keepers.pushing import PushReport
from kith.peers.server.derived import published
from kith.search.results import Person
from kith.store.store import Store
from kith.support.progress import Progress, quiet
from kith.support.times import iso, now_ms
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.keys import node_id, verified
from kith_protocol.tickets import Contact, KeeperTicket, read_keeper_ticket

_SIZE = re.compile(r"([0-9]{1,16}(?:\.[0-9]+)?) ?(?:([kmgt])(i?))?b?")
_MOST_ROOM = 10**15


class KeeperInvite(Struct, frozen=True):
    ticket: str
    to: str
    limit: int  # in bytes
    lapses_at: str
    notices: list[str]


class KeeperAdded(Struct, frozen=True):
    keeper: Person
    exposes: list[Exposure]
    pushed: list[PushReport]  # empty in a dry run
    notices: list[str]


class LeaseInfo(Struct, frozen=True):
    """One of this node's stores at a keeper."""

    store: str
    keeper: Person
    bytes: int
    limit: int  # for all of this node's stores there
    heard_at: str | None
    expires_at: str | None  # the keeper answers nobody after this, unless it has heard again
    behind: bool  # its copy is older than the store
    pending: bool  # it has yet to hear that someone has lost access
    problem: str


class KeptInfo(Struct, frozen=True):
    """A store that this node keeps."""

    store: str
    origin: Person
    documents: int | None  # none until its first push is whole
    readers: int
    bytes: int
    limit: int  # for all of that origin's stores
    heard_at: str
    expires_at: str


class InvitedOrigin(Struct, frozen=True):
    name: str
    limit: int
    lapses_at: str | None  # none once it has redeemed its ticket


class FriendsKeeper(Struct, frozen=True):
    """A keeper of a friend's store."""

    store: str
    keeper: Person
    refused: bool


class KeeperList(Struct, frozen=True):
    keepers: list[LeaseInfo]  # who keeps this node's stores
    kept: list[KeptInfo]  # what this node keeps
    invited: list[InvitedOrigin]  # origins that have nothing here yet
    friends: list[FriendsKeeper]


class KeeperRemoved(Struct, frozen=True):
    peer: str
    stores: list[str]
    pending: bool = False  # the keeper has yet to hear, and answers until it does or its lease ends


def keeper_invite(parts: Parts, name: str, *, limit: str | int = "4GB") -> KeeperInvite:
    """On a node that stays on: make a single-use ticket by which `name` can have stores kept here, within `limit`."""
    label, room = check_name(name), _room(limit)
    notices = prepare_contact(parts)
    ticket, tenant = keeping.invite(parts.book, parts.identity, label, room)
    notices.append(f"This node will hold the stores that {label} adds, and will see their readers and what they ask.")
    return KeeperInvite(ticket, label, room, iso(tenant.lapses), notices)


def keeper_add(
    parts: Parts,
    ticket: str,
    stores: Sequence[str],
    *,
    name: str | None = None,
    dry_run: bool = False,
    yes: bool = False,
    progress: Progress = quiet,
) -> KeeperAdded:
    """Lease stores to a keeper and push them. It can then read them, and sees their readers' queries.

    `ticket` may also be the name of a keeper that already has one of your stores. `name` is yours for a new one.
    `yes` agrees to its reading any passwords.
    """
    if not (own := [_store_or_part(parts, each) for each in listed(stores)]):
        raise BadInputError("Name at least one store to keep.")
    chosen = check_name(name) if name else ""
    offer = None if parts.book.people.find(ticket) else _read_ticket(parts, ticket)
    keeper = _as_peer(parts, offer, chosen) if offer else _existing_keeper(parts, ticket)
    if keeper.blocked:
        raise RefusedError(f"You have blocked {keeper.name}. Run `kith peer unblock` first.")
    targets = [each if isinstance(each, SharedPart) else parts.identify(each) for each in own]
    secrets, pushed = Secrets(parts, targets), []
    if not dry_run:
        secrets.require_consent([keeper.name], yes)
        progress("pushing", 0, 0)
        keeper = _enrol(parts, offer, keeper, chosen) if offer else keeper
        prepare_contact(parts)
        secrets.withhold_private()
        with parts.book.writing():
            leases = []
            for each in own:
                nonce = each.nonce if isinstance(each, SharedPart) else each.state().nonce
                leases.append(leasing.lease(parts.book, parts.identity, keeper, nonce, each.name))
                leases += leasing.lease_parts(parts.book, parts.identity, leases[-1].store)
        pushed = _first_push(parts, leases, progress)
    notice = (
        f"{keeper.name} can read all that is or will be in {', '.join(each.name for each in own)}, "
        "and sees who reads there and what they ask. It cannot change any of it."
    )
    exposes = [exposure(parts, each) for each in targets]
    return KeeperAdded(
        Person(node_id(keeper.key), keeper.name), exposes, pushed, [notice, *secrets.notices(too_late=not dry_run)]
    )


def keeper_list(parts: Parts) -> KeeperList:
    """Who keeps your stores, what you keep for others, and who keeps your friends' stores."""
    book, now = parts.book, now_ms()
    kept = [each for each in book.kept.all() if not each.evicted]
    invited = [
        InvitedOrigin(book.people.name_of(each.key), each.room, None)
        if each.key
        else InvitedOrigin(each.label, each.room, iso(each.lapses))
        for each in book.kept.tenants()
        if (each.key or now < each.lapses) and each.key not in {one.origin for one in kept}
    ]
    friends = []
    for remote in book.held.remotes():
        usable = usable_keepers(parts.network, remote.id)
        for keeper in book.keepers.of(remote.id):
            friends.append(FriendsKeeper(remote.name, Person(node_id(keeper.key), keeper.name), keeper not in usable))
    return KeeperList(leases_of(parts), [_describe_kept(parts, each) for each in kept], invited, friends)


def keeper_remove(parts: Parts, peer: str, store: str | None = None) -> KeeperRemoved:
    """End the keeping of one store, or of all, between this node and a peer, from either side. The copy is deleted."""
    book, known = parts.book, parts.book.people.find(peer)
    key, name = (known.key, known.name) if known else (None, peer)
    names = {store, *(part.name for part in book.shared_parts.all() if part.parent_name == store)}
    leases = [each for each in book.leases.all(keeper=key) if key and (store is None or each.name in names)]
    kept = [each for each in book.kept.all(key) if key and not each.evicted]
    kept = [each for each in kept if store in (None, each.name, f"{name}/{each.name}")]
    invited = any(each.is_for(key, name) for each in book.kept.tenants())
    if not leases and not kept and (store or not invited):
        raise NotFoundError(
            f"Neither of you keeps {store or 'a store'} for the other. See `kith keeper list`. "
            "To stop asking a friend's keeper, run `kith keeper refuse`."
        )
    rounds.renew_all(parts.network, leases)  # to hear of the readers whom it has admitted
    with book.writing():
        errands = leasing.release(book, parts.identity, leases)
        if store is None:
            keeping.end_tenancy(book, key, name)
        for each in kept if store else ():
            keeping.evict(book, each)
    parts.network.kept.delete_unkept()
    pending = not outbox.deliver(parts.network, errands)
    rounds.publish_keepers(parts.network, [each.store for each in leases])
    return KeeperRemoved(name, [*(each.name for each in leases), *(f"{name}/{each.name}" for each in kept)], pending)


def keeper_refuse(parts: Parts, peer: str, *, refused: bool = True) -> KeeperList:
    """Never ask this keeper about a friend's store, so that it sees none of your queries. `refused=False` undoes it."""
    key = known_or_keyed(parts, peer).key
    if refused:
        parts.book.keepers.refuse(key)
    else:
        parts.book.keepers.allow(key)
    return keeper_list(parts)


def leases_of(parts: Parts) -> list[LeaseInfo]:
    return [_describe_lease(parts, each) for each in parts.book.leases.all()]


def _describe_lease(parts: Parts, leased: Leased) -> LeaseInfo:
    try:
        store = published(parts.network, leased.store, leased.name)
        behind = store is not None and store.state().seq != leased.head_seq
    except UnavailableError:  # the store's own line in `status` says why
        behind = False
    return LeaseInfo(
        store=leased.name,
        keeper=parts.name_for(leased.keeper),
        bytes=leased.size,
        limit=leased.room,
        heard_at=iso(leased.heard_at) if leased.heard_at else None,
        expires_at=iso(leased.ends) if leased.ends else None,
        behind=behind,
        pending=leasing.has_unheard_denial(parts.book, parts.identity, leased),
        problem=leased.problem,
    )


def _describe_kept(parts: Parts, kept: Kept) -> KeptInfo:
    origin = parts.name_for(kept.origin)
    copy = parts.network.kept.find(kept)
    tenant = parts.book.kept.tenant(kept.origin)
    return KeptInfo(
        store=f"{origin.name}/{kept.name}",
        origin=origin,
        documents=copy.state().documents if copy else None,
        readers=len({access.holder for access in parts.book.kept.roll(kept.store).readers(kept.store)}),
        bytes=parts.network.kept.size(kept),
        limit=tenant.room if tenant else 0,
        heard_at=iso(kept.heard_at),
        expires_at=iso(kept.ends),
    )


def _store_or_part(parts: Parts, name: str) -> Store | SharedPart:
    part = parts.book.shared_parts.named(name)
    return part if part and not parts.catalogue.find(name) else parts.own_store(name)


def _room(limit: str | int) -> int:
    """A size such as `4GB` or `512MiB`, in bytes."""
    if found := _SIZE.fullmatch(str(limit).strip().lower()):
        power = "kmgt".index(found[2]) + 1 if found[2] else 0
        if 0 < (size := round(float(found[1]) * (1024 if found[3] else 1000) ** power)) <= _MOST_ROOM:
            return size
    raise BadInputError(f"{limit!r} is not a limit. Write a size such as 500MB or 4GB.")


def _read_ticket(parts: Parts, text: str) -> KeeperTicket:
    try:
        ticket = read_keeper_ticket(text)
    except InvalidError as error:
        raise BadInputError(
            f"That is not a keeper's whole ticket: {error}. One is made there with `kith keeper invite`."
        ) from error
    if verified(ticket.contact, Contact).key == parts.identity.key:
        raise BadInputError("That ticket is this node's own. Use it on the node whose stores are to be kept.")
    return ticket


def _as_peer(parts: Parts, ticket: KeeperTicket, chosen: str) -> Peer:
    """The keeper that a ticket names, which is not written down until it has accepted the ticket."""
    contact = verified(ticket.contact, Contact)
    known = parts.book.people.with_key(contact.key)
    if known and known.contact_seq >= contact.seq:
        return known
    return structs.replace(known or Peer(contact.key, chosen or tidied(contact.name)), contact=ticket.contact)


def _existing_keeper(parts: Parts, name: str) -> Peer:
    keeper = parts.book.people.require(name)
    if not parts.book.leases.all(keeper=keeper.key):
        raise BadInputError(f"{name} keeps none of your stores yet. Ask it for a ticket from `kith keeper invite`.")
    return keeper


def _enrol(parts: Parts, ticket: KeeperTicket, keeper: Peer, chosen: str) -> Peer:
    seconds, people = 2 * parts.config.peer_timeout_seconds, parts.book.people
    try:
        parts.dialler.call(keeper, wire.Enrol(ticket.secret), wire.Done, seconds).reply()
    except PeerError as error:
        if error.code == "refused":
            raise RefusedError("The keeper refused the ticket: it has been used, voided or has lapsed.") from error
        raise error.about(keeper.name) from error
    with parts.book.writing():
        people.meet(keeper.key, verified(ticket.contact, Contact).name, chosen)
        people.learn_contact(ticket.contact)
        return people.with_key(keeper.key) or keeper


def _first_push(parts: Parts, leases: list[Leased], progress: Progress) -> list[PushReport]:
    """A store that has never fitted is not left leased, since its readers would ask the keeper in vain."""
    reports = rounds.push_all(parts.network, leases, progress, recover=True)
    unfit = [each for each in leases if each.name in (report.store for report in reports if report.full)]
    unfit = [each for each in filter(None, map(parts.book.leases.fresh, unfit)) if not each.head_seq]
    outbox.deliver(parts.network, leasing.release(parts.book, parts.identity, unfit))
    rounds.publish_keepers(parts.network, [each.store for each in leases])
    if failed := [report for report in reports if report.error]:
        kept = [report.store for report in reports if not report.error]
        done = f" It does keep {', '.join(kept)}." if kept else ""
        retry = "" if len(unfit) == len(failed) else " `kith sync` tries again."
        raise UnavailableError(" ".join(report.error for report in failed) + done + retry)
    return reports
