"""A grant as the trust book sees it: verified, with the share path that leads to it."""

import functools

from msgspec import Struct

from kith_protocol.codec import decode, encode
from kith_protocol.grants import Hop, Invite, Link, Rights, SharePath, verified_path


class Access(Struct, frozen=True):
    """One grant, with the share path that leads to it."""

    id: bytes
    links: tuple[Link, ...]
    hops: list[Hop]
    invites: tuple[bytes, ...]  # the id of each hop's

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
    def precedence(self) -> tuple[int, int, bytes]:
        """Of several grants for one store, the shortest path is shown, and of those the newest."""
        return len(self.hops), -self.last.grant.granted, self.id


@functools.lru_cache(maxsize=4096)
def read_access(share_path: bytes) -> Access:
    """From an encoded share path, as the book stores it."""
    links: tuple[Link, ...] = decode(share_path, SharePath)
    hops = verified_path(links)
    return Access(hops[-1].grant.id, links, hops, tuple(hop.grant.invite for hop in hops))


def access_of(links: tuple[Link, ...]) -> Access:
    return read_access(encode(links))
