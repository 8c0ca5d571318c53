"""An origin's side of a lease: what it signs for its keepers, and what it makes of the readers whom they admit."""

import hmac
from collections.abc import Iterable

from msgspec import Struct

from kith.access import admission, rules
from kith.access.book import TrustBook
from kith.access.book.leases import Leased
from kith.access.book.outbox import Errand
from kith.access.book.people import Peer
from kith.access.share_paths import Access, access_of
from kith.errors import BadInputError
from kith.support.times import now_ms
from kith_protocol import messages as wire
from kith_protocol.codec import encode
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Invite
from kith_protocol.keys import Identity, verified
from kith_protocol.leases import (
    MOST_KEEPERS,
    Ending,
    Keepers,
    Lease,
    Withdrawal,
    roster_digest,
    seal_roster,
    veil_key,
)
from kith_protocol.manifest import Head, store_id


class RosterIds(Struct, frozen=True):
    """Who may read a store, by ids alone: enough to tell whether a keeper is up to date."""

    salt: bytes
    grants: list[bytes]
    ended: list[bytes]
    blocked: list[bytes]  # veiled

    @property
    def digest(self) -> bytes:
        return roster_digest(self.salt, self.grants, self.ended, self.blocked)

    @property
    def denials(self) -> bytes:
        """Changes only when someone has lost access."""
        return roster_digest(self.salt, (), self.ended, self.blocked)


def roster_ids(book: TrustBook, identity: Identity, store: bytes) -> RosterIds:
    salt = hmac.digest(identity.seed, b"kith roster salt" + store, "sha256")
    with book.reading():
        blocked = [veil_key(salt, key) for key in book.people.blocked_keys()]
        return RosterIds(salt, book.issued.grant_ids(store), book.issued.ended_ids(store), blocked)


def encoded_roster(book: TrustBook, identity: Identity, ids: RosterIds) -> bytes:
    with book.reading():
        paths = tuple(access.links for id in ids.grants if (access := book.issued.grant(id)))
    endings = tuple(identity.sign(Ending(identity.key, id)) for id in ids.ended)
    return encode(wire.Roster(ids.salt, paths, endings, tuple(ids.blocked)))


def sign_lease(book: TrustBook, identity: Identity, leased: Leased, head: Head) -> tuple[bytes, RosterIds]:
    """Numbered in the transaction that reads the roster, so a higher seq never seals an older one."""
    with book.writing():
        ids, seq, now = roster_ids(book, identity, leased.store), book.own.next_seq(), now_ms()
        lease = Lease(
            origin=identity.key,
            nonce=leased.nonce,
            keeper=leased.keeper,
            seq=seq,
            head=head.id,
            head_seq=head.seq,
            readers=seal_roster(ids.digest, seq),
            issued=now,
            ends=now + rules.LEASE_LIFE_MS,
            lost=book.gaps.of(leased.store),
        )
    return identity.sign(lease), ids


def lease(book: TrustBook, identity: Identity, keeper: Peer, nonce: bytes, name: str) -> Leased:
    """Write down that a keeper is to hold a store, and name it to the store's readers."""
    leased = Leased(store_id(identity.key, nonce), keeper.key, nonce, name)
    with book.writing():
        book.leases.add(leased)
        if len(book.leases.all(store=leased.store)) > MOST_KEEPERS:
            raise BadInputError(f"A store can have {MOST_KEEPERS} keepers. Remove one from {name} first.")
        book.outbox.drop(Errand(keeper.key, wire.Release(leased.store)))
        sign_keepers(book, identity, nonce)
    return leased


def lease_parts(book: TrustBook, identity: Identity, parent: bytes) -> list[Leased]:
    """Lease a store's shared parts to the keepers that hold all of it already. Returns the new leases."""
    with book.writing():
        keepers = [peer for each in book.leases.all(store=parent) if (peer := book.people.with_key(each.keeper))]
        return [
            lease(book, identity, keeper, part.nonce, part.name)
            for part in book.shared_parts.of(parent)
            for keeper in keepers
            if not book.leases.all(store=part.id, keeper=keeper.key)
        ]


def release(book: TrustBook, identity: Identity, leases: Iterable[Leased]) -> list[Errand]:
    """End leases. Each keeper is told until it has heard, or until its lease would have ended anyway."""
    errands = []
    with book.writing():
        for leased in leases:
            book.leases.remove(leased)
            sign_keepers(book, identity, leased.nonce)
            if keeper := book.people.with_key(leased.keeper):
                errands.append(book.outbox.add(keeper, wire.Release(leased.store), now_ms() + rules.LEASE_LIFE_MS))
    return errands


def sign_keepers(book: TrustBook, identity: Identity, nonce: bytes, *, afresh: bool = False) -> bytes:
    """A store's signed list of keepers, signed again if they or their addresses have changed."""
    store = store_id(identity.key, nonce)
    with book.writing():
        keepers = (book.people.with_key(each.keeper) for each in book.leases.all(store=store))
        contacts, signed = tuple(each.contact for each in keepers if each), book.keepers.signed(store)
        if afresh or not signed or verified(signed, Keepers).contacts != contacts:
            seq = book.own.next_seq(above=book.keepers.seq(store))
            signed = identity.sign(Keepers(identity.key, nonce, seq, contacts))
            book.keepers.learn(signed)
    return signed


def has_unheard_denial(book: TrustBook, identity: Identity, leased: Leased) -> bool:
    """Whether a keeper may still be serving someone whose access has ended."""
    ids = roster_ids(book, identity, leased.store)
    return bool(ids.ended or ids.blocked) and leased.denials != ids.denials


def take_withdrawals(book: TrustBook, identity: Identity, caller: bytes, invites: Iterable[bytes]) -> list[bytes]:
    """End those invites that the caller may. Returns the keys of the keepers that have yet to hear of that."""
    stores = {verified(each, Invite).store for each in invites if admission.withdraw(book, caller, each)}
    leases = (leased for store in stores for leased in book.leases.all(store=store))
    releases = {wire.Release(store) for store in stores}
    unheard = {each.keeper for each in leases if has_unheard_denial(book, identity, each)}
    return sorted(unheard | {each.to for each in book.outbox.waiting() if each.message in releases})


def take_report(book: TrustBook, identity: Identity, store: bytes, report: wire.Renewed) -> None:
    """Take in what a keeper holds and the roster lacked. Raises InvalidError, and changes nothing, if it is false."""
    with book.writing():
        for signed in report.endings:
            if (ending := verified(signed, Ending)).origin != identity.key:
                raise InvalidError("it reported an ending that this node did not sign")
            book.issued.end_ids([ending.ended], store)
        for links in report.share_paths:
            if (access := access_of(links)).first_invite.store != store:
                raise InvalidError("it reported a reader of another store")
            adopt(book, identity.key, access)
        for signed in report.withdrawals:
            withdrawal = verified(signed, Withdrawal)
            admission.withdraw(book, withdrawal.key, withdrawal.invite)


def adopt(book: TrustBook, own_key: bytes, access: Access) -> None:
    """Record each grant on a path that the book lacks. One that must not hold is recorded too, and ended."""
    if access.first_invite.origin != own_key:
        raise InvalidError("its share path is for another node's store")
    with book.writing():
        for each in access.lineage():
            if book.issued.grant(each.id):
                continue
            holds = _deserves_to_hold(book, each)
            book.issued.add_grant(each)
            if holds:
                book.people.meet(each.holder, each.last.grant.holder_name, book.issued.label_of(each.invites[-1]) or "")
            else:
                book.issued.end_ids([each.id], each.first_invite.store)


def is_forgotten(book: TrustBook, access: Access) -> bool:
    """Whether a path has a ticket or grant of this node's that the book lacks, as after the restore of an old backup.

    It may have been revoked since that backup, so it cannot be honoured on its holder's word.
    """
    first = access.invites[0]
    if book.issued.label_of(first) is None and not book.issued.answers_to(first):
        return True
    return any(not hop.grant.lease and not book.issued.grant(hop.grant.id) for hop in access.hops)


def _deserves_to_hold(book: TrustBook, access: Access) -> bool:
    """Of two holders of one ticket, the one that the origin knew of first wins."""
    blocked, issued = book.people.blocked_keys(), book.issued
    if access.holder == access.first_invite.origin or access.holder in blocked or access.last.grant.signer in blocked:
        return False
    if earlier := issued.answers_to(access.invites[-1]):
        return earlier[0].holder == access.holder and not issued.is_ended(earlier[0].id)
    if len(access.hops) == 1:
        return True
    store = access.first_invite.store
    came_after_any_cutoff = access.last.grant.granted > book.leases.cut_off_at(access.holder, store)
    return came_after_any_cutoff and rules.may_introduce_more(access, issued.readers(store))
