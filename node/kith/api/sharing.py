"""Giving, taking and ending access to stores."""

import contextlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct, structs

from kith.access import inviting, leasing, revoking
from kith.access.book.derived import SharedPart
from kith.access.book.held import Remote
from kith.access.book.outbox import Errand
from kith.access.inviting import OwnStore
from kith.access.names import check_name, is_friends_store
from kith.access.overview import Grants, Unheard, kept_names, overview, waiting_joins
from kith.access.revoking import Cut
from kith.api import shared_parts
from kith.api.parts import Parts, listed
from kith.api.secrets import Secrets
from kith.errors import BadInputError, KithError, NotFoundError
from kith.peers.addresses import dialable, reach_of, require_address
from kith.peers.client import joining, outbox
from kith.peers.client.joining import Joined
from kith.peers.client.reviewing import review_all
from kith.peers.keepers import rounds
from kith.peers.originals.offering import sign_offered
from kith.peers.server.ports import contact_addresses, planned_address
from kith.store.content import sources, versions
from kith.support.progress import quiet
from kith.support.times import iso, now_ms, parse_age
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Rights
from kith_protocol.keys import key_of, verified
from kith_protocol.tickets import Contact

MOST_RECIPIENTS = 100
CHECK_SHARE = 0.4  # of the deadline for a search, which is all that a listing waits for a peer


class Exposure(Struct, frozen=True):
    """What a ticket opens: every document of the store, now and to come, but no earlier version of a note."""

    store: str
    documents: int | None  # not known for a friend's store
    notes: int | None
    sources: tuple[str, ...]
    part_of: str | None = None  # for a part of a store, which: `notes:/garden`, or `notes, tagged roses`


class Shared(Struct, frozen=True):
    ticket: str | None  # if there is only one
    tickets: dict[str, str]  # for each person; empty in a dry run
    to: str
    exposes: list[Exposure]
    depth: int
    mirror: bool
    originals: bool
    expires_at: str | None
    lapses_at: str
    notices: list[str]


class Revoked(Struct, frozen=True):
    store: str
    cut_off: list[str]  # whose access is ended, introduced peers among them; see `pending`
    tickets: int = 0  # unused ones that are now void
    pending: bool = False  # the origin or a keeper has yet to hear of it, and will be tried again
    unheard: list[str] = []  # the keepers of one's own store through which they can still read it


def share(
    parts: Parts,
    stores: Sequence[str],
    to: str | Sequence[str],
    *,
    tag: str | None = None,
    name: str | None = None,
    key: str | None = None,
    depth: int = 0,
    expires: str | None = None,
    mirror: bool = False,
    originals: bool = False,
    dry_run: bool = False,
    yes: bool = False,
) -> Shared:
    """Make a single-use ticket for each person, for one's own or friends' stores.

    `notes:/garden` shares one folder, and `tag` only what has that tag. Friends see such a part as a store of its
    own, under `name`. `originals` lets them fetch the files themselves. `dry_run` only says what would be exposed.
    `yes` agrees to share any passwords.
    """
    labels = _labels(to)
    holder = _holder(key, labels)
    rights = Rights(depth, mirror, now_ms() + parse_age(expires) if expires is not None else None, originals)
    targets = _targets(parts, listed(stores), tag, name)
    chosen = [OwnStore(each.id, each.name) if isinstance(each, SharedPart) else each for each in targets]
    notices = prepare_contact(parts) if any(isinstance(each, OwnStore) for each in chosen) else []
    drafts = {label: inviting.draft_ticket(parts.book, parts.identity, chosen, holder, rights) for label in labels}
    secrets = Secrets(parts, [each for each in targets if not isinstance(each, Remote)])
    if not dry_run:
        secrets.require_consent(labels, yes)
        secrets.withhold_private()
    leases = []
    for part in targets:
        if isinstance(part, SharedPart) and not dry_run:
            shared_parts.publish_part(parts, part)
            leases += leasing.lease_parts(parts.book, parts.identity, part.parent)
    if leases:  # the tickets must name the parts' keepers
        notices += [report.error for report in rounds.push_all(parts.network, leases, quiet) if report.error]
        drafts = {label: inviting.draft_ticket(parts.book, parts.identity, chosen, holder, rights) for label in labels}
    with parts.book.writing():
        tickets = {
            label: "" if dry_run else inviting.issue(parts.book, draft, label) for label, draft in drafts.items()
        }
    notices += secrets.notices()
    if originals:
        notices += _offer_originals(parts, targets, dry_run)
    invites = [offer.verified() for offer in drafts[labels[0]].offers]
    ends = min((each.rights.expires for each in invites if each.rights.expires), default=None)
    return Shared(
        ticket=tickets[labels[0]] if len(labels) == 1 else None,
        tickets=tickets,
        to=", ".join(labels),
        exposes=[exposure(parts, each) for each in targets],
        depth=depth,
        mirror=mirror,
        originals=originals,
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


def grants(parts: Parts, *, check: bool = False) -> Grants:
    """Who can read what, and through whom. `check` first asks origins and keepers what has changed."""
    if check:
        catch_up(parts)
    own = []
    for name in parts.catalogue.names():
        with contextlib.suppress(KithError):  # `status` reports a store that cannot be read
            own.append(parts.identify(parts.catalogue.require(name)))
    book = parts.book
    return structs.replace(
        overview(book, own),
        unheard=_unheard(parts, [*own, *(OwnStore(each.id, each.name) for each in book.shared_parts.all())]),
        kept=kept_names(book),
        empty_parts=shared_parts.empty_parts(parts),
    )


def _unheard(parts: Parts, stores: list[OwnStore]) -> list[Unheard]:
    """The keepers of these stores that have yet to hear of a revocation, or of their own removal."""
    book, found = parts.book, []
    waiting = book.outbox.waiting()
    for store in stores:
        leases = book.leases.all(store=store.id)
        keys = {each.keeper for each in leases if leasing.has_unheard_denial(book, parts.identity, each)}
        keys |= {each.to for each in waiting if each.message == wire.Release(store.id)}
        found += [Unheard(store.name, name) for name in sorted(map(book.people.name_of, keys))]
    return found


def catch_up(parts: Parts) -> None:
    """Hear from origins and keepers who has joined, and who has been cut off, since this node last asked."""
    network, seconds = parts.network, CHECK_SHARE * parts.config.peer_timeout_seconds
    with ThreadPoolExecutor(1) as beside:
        renewed = beside.submit(rounds.renew_all, network, parts.book.leases.all())
        outbox.run_errands(network, seconds, hurried=True)
        review_all(network, seconds)
        renewed.result()


def exposure(parts: Parts, store: OwnStore | Remote | SharedPart) -> Exposure:
    if isinstance(store, SharedPart):
        return Exposure(store.name, *shared_parts.count_documents(parts, store), (), store.described)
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
        planned = (planned_address(parts.network, require_address(each)) for each in serve.listen)
        addresses = tuple(contact_addresses(serve, dialable(planned)))
        parts.book.own.contact(parts.identity, addresses)
    if set(map(reach_of, addresses)) == {"machine"}:
        return ["This node listens only on loopback, so only this machine can use the ticket. See `kith doctor`."]
    return []


def _offer_originals(parts: Parts, targets: list[OwnStore | Remote | SharedPart], dry_run: bool) -> list[str]:
    """Sign the files' digests, and send the files to any keepers. Returns notices."""
    own = [each for each in targets if not isinstance(each, Remote)]
    leases = [leased for each in own for leased in parts.book.leases.all(store=each.id)]
    notices = [
        "Files hold more than their text: comments, tracked changes, hidden sheets, blind copies, places in photos, "
        "and all of any file that kith cannot read. Archives and mailboxes are not offered."
    ]
    if keepers := sorted({parts.book.people.name_of(each.keeper) for each in leases}):
        notices.append(f"The files are sent to your keepers too: {', '.join(keepers)}.")
    if not dry_run:
        for name in {each.parent_name if isinstance(each, SharedPart) else each.name for each in own}:
            sign_offered(parts.network, parts.catalogue.require(name), quiet)
        notices += [report.error for report in rounds.push_all(parts.network, leases, quiet) if report.error]
    return notices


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


def _targets(
    parts: Parts, stores: list[str], tag: str | None, name: str | None
) -> list[OwnStore | Remote | SharedPart]:
    if tag is not None and not tag.strip().lstrip("#"):
        raise BadInputError("The tag is empty. Name one, or leave --tag out to share without it.")
    found: list[OwnStore | Remote | SharedPart] = []
    for store, folder in dict.fromkeys(shared_parts.split_target(parts, each) for each in stores):
        if folder or tag:
            found.append(shared_parts.plan_part(parts, store, folder, tag or "", name))
        elif name is not None:
            raise BadInputError("--name is for a part of a store. Give a folder, as in notes:/garden, or a --tag.")
        elif is_friends_store(store):
            found.append(parts.book.held.remote(store))
        elif not parts.catalogue.find(store) and (part := parts.book.shared_parts.named(store)):
            found.append(part)
        else:
            found.append(parts.identify(parts.catalogue.require(store)))
    if len({each.name for each in found}) < len(found):
        raise BadInputError("Two of those would have the same name. Share each by itself, with a --name.")
    return found


def _end_access(parts: Parts, name: str, peer: str | None) -> Revoked:
    """For one's own store, access to its shared parts ends too."""
    store, folder = shared_parts.split_target(parts, name)
    if is_friends_store(store):
        return _tell(parts, name, revoking.withdraw_introductions(parts.book, parts.book.held.remote(name), peer))
    meant = shared_parts.parts_meant(parts, name)
    stores = [OwnStore(each.id, each.name) for each in meant]
    if folder and not meant:
        raise NotFoundError(f"{name} is not shared by itself. See `kith grants`.")
    if not folder and (not meant or parts.catalogue.find(store)):
        stores.append(parts.identify(parts.catalogue.require(store)))
    ended = _revoke_each(parts, stores, peer)
    if peer and len(ended) < len(stores):  # a keeper may have admitted that peer since it was last heard from
        unknown = [each for each in stores if each.id not in ended]
        rounds.renew_all(parts.network, [one for each in unknown for one in parts.book.leases.all(store=each.id)])
        ended |= _revoke_each(parts, unknown, peer)
    if peer and not ended:
        raise NotFoundError(f"{peer} has no access to {name}, and no ticket for it. See `kith grants`.")
    heard = make_known(parts, [], ended)
    if peer and (known := parts.book.people.find(peer)) and (late := _still_read_by(parts, stores, known.key)):
        # The keepers have just reported that someone else had introduced this peer too.
        ended |= {id: ended.get(id, frozenset()) | more for id, more in _revoke_each(parts, late, peer).items()}
        heard = make_known(parts, [], ended)
    cuts = [revoking.describe(parts.book, id, invites) for id, invites in ended.items()]
    unheard = sorted({each.keeper for each in _unheard(parts, [store for store in stores if store.id in ended])})
    shared_parts.drop_unread(parts, meant)
    cut_off = sorted({reader for cut in cuts for reader in cut.readers})
    return Revoked(name, cut_off, sum(cut.tickets for cut in cuts), pending=not heard, unheard=unheard)


def _revoke_each(parts: Parts, stores: list[OwnStore], peer: str | None) -> dict[bytes, frozenset[bytes]]:
    """The invites that were ended, for each store to which the peer had any access."""
    ended = {}
    with parts.book.writing():
        for store in stores:
            with contextlib.suppress(NotFoundError):
                ended[store.id] = revoking.revoke(parts.book, store, peer).ended
    return ended


def _still_read_by(parts: Parts, stores: list[OwnStore], key: bytes) -> list[OwnStore]:
    return [store for store in stores if parts.book.issued.held_by(key, store.id)]


def make_known(parts: Parts, errands: Sequence[Errand], stores: Iterable[bytes]) -> bool:
    """Tell origins, and the keepers of these own stores, that access has ended. Says whether all have heard."""
    delivered = outbox.deliver(parts.network, errands)
    return rounds.tell_denials(parts.network, set(stores)) and delivered


def _tell(parts: Parts, store: str, cut: Cut) -> Revoked:
    return Revoked(store, cut.readers, cut.tickets, pending=not make_known(parts, cut.errands, ()))
