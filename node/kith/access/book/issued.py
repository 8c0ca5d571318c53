"""The invites and grants that this node has signed, and which of them still hold."""

import functools
from collections.abc import Iterable

import apsw
from msgspec import Struct

from kith.support.times import now_ms
from kith_protocol.codec import decode, encode
from kith_protocol.grants import Hop, Invite, Link, SharePath, verified_path
from kith_protocol.keys import verified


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
    def precedence(self) -> tuple[int, int, bytes]:
        """Of several grants for one store, the shortest path is shown, and of those the newest."""
        return len(self.hops), -self.last.grant.granted, self.id


class Invitation(Struct, frozen=True):
    label: str
    signed: bytes
    invite: Invite
    redeemed: bool  # known only to the origin


@functools.lru_cache(maxsize=4096)
def access_from(share_path: bytes) -> Access:
    links: tuple[Link, ...] = decode(share_path, SharePath)
    hops = verified_path(links)
    return Access(hops[-1].grant.id, links, hops, tuple(hop.grant.invite for hop in hops))


def is_ended(db: apsw.Connection, invite: bytes) -> bool:
    return bool(db.execute("SELECT 1 FROM ended WHERE invite = ?", (invite,)).get)


def is_live(db: apsw.Connection, access: Access) -> bool:
    """Walks the grant's ancestors, which is what makes a revocation cascade."""
    return access.last.invite.rights.live_at(now_ms()) and not any(is_ended(db, each) for each in access.invites)


def _live(db: apsw.Connection, where: str, *bound: bytes) -> list[Access]:
    rows = db.execute(f"SELECT share_path FROM grants WHERE {where} AND invite NOT IN ended", bound).fetchall()
    found = (access_from(share_path) for (share_path,) in rows)
    return sorted((access for access in found if is_live(db, access)), key=lambda access: access.precedence)


def held_by(db: apsw.Connection, holder: bytes, store: bytes | None = None) -> list[Access]:
    return _live(db, "holder = ? AND store = ?", holder, store) if store else _live(db, "holder = ?", holder)


def readers(db: apsw.Connection, store: bytes) -> list[Access]:
    return _live(db, "store = ?", store)


def live_grant(db: apsw.Connection, id: bytes) -> Access | None:
    return next(iter(_live(db, "id = ?", id)), None)


def answer_to(db: apsw.Connection, invite: bytes) -> Access | None:
    share_path = db.execute("SELECT share_path FROM grants WHERE invite = ?", (invite,)).get
    return access_from(share_path) if share_path else None


def add_grant(db: apsw.Connection, links: tuple[Link, ...]) -> None:
    access = access_from(encode(links))
    row = access.id, access.invites[-1], access.last.invite.store, access.last.grant.holder, encode(links)
    db.execute("INSERT INTO grants VALUES (?, ?, ?, ?, ?)", row)


def add_invite(db: apsw.Connection, invite: Invite, label: str, signed: bytes) -> None:
    db.execute("INSERT INTO invites VALUES (?, ?, ?, ?)", (invite.id, invite.store, label, signed))


def label_of(db: apsw.Connection, invite: bytes) -> str | None:
    return db.execute("SELECT label FROM invites WHERE id = ?", (invite,)).get


def relabel(db: apsw.Connection, old: str, new: str) -> None:
    db.execute("UPDATE invites SET label = ? WHERE label = ?", (new, old))


def invitations(db: apsw.Connection, store: bytes | None = None) -> list[Invitation]:
    """Those that have not been ended."""
    rows = db.execute(
        """SELECT label, signed, id IN (SELECT invite FROM grants) FROM invites
           WHERE (?1 IS NULL OR store = ?1) AND id NOT IN ended ORDER BY rowid""",
        (store,),
    )
    return [Invitation(label, signed, verified(signed, Invite), bool(used)) for label, signed, used in rows]


def end(db: apsw.Connection, invites: Iterable[bytes]) -> None:
    db.executemany("INSERT OR IGNORE INTO ended VALUES (?)", [(id,) for id in invites])
