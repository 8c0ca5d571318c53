"""A grant as the trust book sees it: verified, with the share path that leads to it."""

import functools

from msgspec import Struct

from kith_protocol.codec import decode, encode
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Hop, Invite, Link, Rights, SharePath, verified_path


class Access(Struct, frozen=True):
    """One grant, with the share path that leads to it."""

    id: bytes
    links: tuple[Link, ...]
    hops: list[Hop]
    invites: tuple[bytes, ...]  # the id of each hop's
    ids: tuple[bytes, ...]  # of every invite and grant on the path: the end of any of them is the end of this

    @property
    def last(self) -> Hop:
        return self.hops[-1]

    @property
    def holder(self) -> bytes:
        return self.last.grant.holder

    @property
    def rights(self) -> Rights:
        return self.last.invite.rights

    @property
    def first_invite(self) -> Invite:
        """The origin's own, and so the one to believe about the store's name."""
        return self.hops[0].invite

    @property
    def is_leased(self) -> bool:
        """Whether a keeper signed any grant on the path."""
        return any(hop.grant.lease for hop in self.hops)

    def lineage(self) -> list["Access"]:
        """Each grant on the path, from the origin outward."""
        return [access_of(self.links[:length]) for length in range(1, len(self.links) + 1)]

    @property
    def precedence(self) -> tuple[int, int, bytes]:
        """Of several grants for one store, the shortest path is shown, and of those the newest."""
        return len(self.hops), -self.last.grant.granted, self.id


@functools.lru_cache(maxsize=4096)
def read_access(share_path: bytes) -> Access:
    """From an encoded share path, as the book stores it."""
    links: tuple[Link, ...] = decode(share_path, SharePath)
    hops = verified_path(links)
    if not hops:
        raise InvalidError("its share path is empty")
    invites, grants = tuple(hop.grant.invite for hop in hops), tuple(hop.grant.id for hop in hops)
    return Access(grants[-1], links, hops, invites, invites + grants)


def access_of(links: tuple[Link, ...]) -> Access:
    return read_access(encode(links))
