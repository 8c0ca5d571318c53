"""Decides whether a caller may read a store here, and from which file: this node's own, or a copy that it keeps."""

from msgspec import Struct

from kith.access import keeping, leasing, rules
from kith.access.book.kept import Kept
from kith.access.share_paths import Access, access_of
from kith.errors import RefusedError, UnavailableError
from kith.peers.network import Network
from kith.peers.server.derived import published
from kith.store.store import Store
from kith_protocol import messages as wire
from kith_protocol.leases import Ending


class Served(Struct, frozen=True):
    """A store that a caller may read."""

    store: Store
    grants: list[Access]  # the caller's live ones, best first
    kept: Kept | None = None


def authorise(network: Network, caller: bytes, id: bytes) -> Served:
    """Raises RefusedError alike for an unknown store and a forbidden one."""
    if kept := network.book.kept.find(id):
        return _authorise_kept(network, caller, kept)
    if not (grants := network.book.issued.held_by(caller, id)):
        raise RefusedError
    if not (store := published(network, id, grants[0].first_invite.store_name)):
        raise UnavailableError
    return Served(store, grants)


def locate(network: Network, caller: bytes, request: wire.Locate) -> wire.Located | wire.Failure:
    shown = [access_of(links) for links in request.share_paths]
    shown = [each for each in shown if each.holder == caller and each.first_invite.store == request.store]
    if kept := network.book.kept.find(request.store):
        return _locate_kept(network, caller, kept, shown)
    book, own_key, forgotten = network.book, network.identity.key, False
    for access in rules.live(shown, book.issued.is_ended):
        if access.first_invite.origin != own_key or book.issued.grant(access.id):
            continue
        if leasing.is_forgotten(book, access):
            forgotten = True
        else:
            leasing.adopt(book, own_key, access)
    if forgotten and not book.issued.held_by(caller, request.store):
        return wire.Failure("forgotten", lost=book.gaps.of(request.store))
    own = (access for access in shown if access.first_invite.origin == own_key)
    ended = dict.fromkeys(id for access in own for id in access.ids if book.issued.is_ended(id))
    endings = tuple(network.identity.sign(Ending(own_key, id)) for id in ended)
    try:
        served = authorise(network, caller, request.store)
    except RefusedError:
        return wire.Failure("refused", endings)
    keepers, lost = book.keepers.signed(request.store), book.gaps.of(request.store)
    return wire.Located(served.grants[0].id, served.store.state().head, keepers, endings=endings, lost=lost)


def _authorise_kept(network: Network, caller: bytes, kept: Kept) -> Served:
    grants = network.book.kept.roll(kept.store).held_by(caller)
    if not grants or not kept.is_leased or kept.is_blocked(caller):
        raise RefusedError
    copy = network.kept.find(kept)
    if not copy or not kept.lease_for(copy.state().seq):
        raise UnavailableError
    return Served(copy, grants, kept)


def _locate_kept(network: Network, caller: bytes, kept: Kept, shown: list[Access]) -> wire.Located | wire.Failure:
    roll = network.book.kept.roll(kept.store)
    endings = tuple(dict.fromkeys(signed for access in shown for id in access.ids if (signed := roll.ending(id))))
    for access in rules.live(shown, roll.is_ended) if kept.is_leased else ():
        if access.first_invite.origin == kept.origin:
            keeping.take_newer_grants(network.book, kept, access)
    try:
        served = _authorise_kept(network, caller, kept)
    except RefusedError:
        return wire.Failure("refused", endings)
    state = served.store.state()
    return wire.Located(served.grants[0].id, state.head, kept.keepers, kept.lease_for(state.seq), endings)
