"""Invites, grants, and the share path that they make. What makes a path valid is decided here alone."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from kith_protocol.codec import Digest, Extensible, Key, Moment, Name
from kith_protocol.errors import InvalidError
from kith_protocol.keys import Statement, verified
from kith_protocol.leases import Lease

MOST_DEPTH = 3


class Rights(Extensible, frozen=True):
    depth: Annotated[int, Meta(ge=0, le=MOST_DEPTH)]  # how many more times it may be passed on
    mirror: bool
    expires: Moment | None
    originals: bool = False  # the files themselves, which hold more than their text

    def live_at(self, now: int) -> bool:
        return self.expires is None or now < self.expires


class Invite(Statement, frozen=True):
    context = b"kith/1 invite"

    origin: Key
    store: Digest
    store_name: Name
    issuer: Key
    issuer_name: Name  # what the issuer calls itself
    parent: Digest | None  # the id of the issuer's own grant; none for the origin
    holder: Key | None  # the only key that may redeem it, if it is bound
    rights: Rights
    lapses: Moment  # it must be redeemed before this
    lock: Digest  # of a secret that only the ticket holds, since invites are shown in every proof

    @property
    def signer(self) -> bytes:
        return self.issuer


class Grant(Statement, frozen=True):
    context = b"kith/1 grant"

    origin: Key
    invite: Digest
    holder: Key
    holder_name: Name  # what the holder calls itself
    granted: Moment
    lease: bytes = b""  # signed; if there is one, its keeper made this grant

    @property
    def signer(self) -> bytes:
        return verified(self.lease, Lease).keeper if self.lease else self.origin


class Link(Struct, frozen=True, array_like=True):
    """One hop, as it travels: a signed invite and the signed grant that answered it."""

    invite: bytes
    grant: bytes


SharePath = Annotated[tuple[Link, ...], Meta(max_length=MOST_DEPTH + 1)]


class Hop(Struct, frozen=True):
    invite: Invite
    grant: Grant


def check_invite(invite: Invite, parent: Hop | None) -> None:
    """That its issuer had the right to make it. `parent` is the hop by which the issuer reads the store."""
    if parent is None:
        if invite.parent is not None or invite.issuer != invite.origin:
            raise InvalidError("its first invite is not from the store's origin")
        return
    held, given = parent.invite.rights, invite.rights
    if invite.parent != parent.grant.id or invite.issuer != parent.grant.holder:
        raise InvalidError("an invite is not from the holder of the grant before it")
    if (invite.origin, invite.store) != (parent.invite.origin, parent.invite.store):
        raise InvalidError("an invite is for another store than the grant before it")
    if given.depth >= held.depth:
        raise InvalidError("an invite goes deeper than its issuer may share")
    if given.mirror and not held.mirror:
        raise InvalidError("an invite allows mirroring, which its issuer may not do")
    if given.originals and not held.originals:
        raise InvalidError("an invite allows fetching originals, which its issuer may not do")
    if held.expires is not None and (given.expires is None or given.expires > held.expires):
        raise InvalidError("an invite outlasts its issuer's own access")


def check_grant(grant: Grant, invite: Invite) -> None:
    if (grant.origin, grant.invite) != (invite.origin, invite.id):
        raise InvalidError("a grant does not answer its invite")
    if invite.holder not in (None, grant.holder):
        raise InvalidError("an invite is bound to another key")
    if grant.granted >= invite.lapses or not invite.rights.live_at(grant.granted):
        raise InvalidError("an invite was redeemed after it lapsed")
    if grant.lease:
        lease = verified(grant.lease, Lease)
        if (lease.origin, lease.store) != (invite.origin, invite.store):
            raise InvalidError("a keeper's grant rests on a lease of another store")
        if grant.granted >= lease.ends:
            raise InvalidError("a keeper made a grant after its lease had ended")


def verified_path(links: Sequence[Link]) -> list[Hop]:
    """The hops from the origin outward. Whether they have been revoked since, only the origin knows."""
    hops: list[Hop] = []
    for link in links:
        hop = Hop(verified(link.invite, Invite), verified(link.grant, Grant))
        check_invite(hop.invite, hops[-1] if hops else None)
        check_grant(hop.grant, hop.invite)
        hops.append(hop)
    return hops
