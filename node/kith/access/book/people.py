"""The peers that this node knows, and its own name and contact."""

import getpass
from typing import Any

import apsw
from msgspec import Struct, structs

from kith.access.book.names import free_name, tidied
from kith.errors import ConflictError, NotFoundError
from kith_protocol.keys import node_id, verified
from kith_protocol.tickets import Contact


class Peer(Struct, frozen=True):
    key: bytes
    name: str
    trust: float = 1.0
    muted: bool = False
    blocked: bool = False
    contact: bytes = b""  # signed
    nearby: str = ""

    @property
    def contact_seq(self) -> int:
        return verified(self.contact, Contact).seq if self.contact else 0

    @property
    def addresses(self) -> list[str]:
        announced = verified(self.contact, Contact).addresses if self.contact else ()
        return list(dict.fromkeys([*self.nearby.split(), *announced]))


def setting(db: apsw.Connection, name: str) -> Any:
    return db.execute("SELECT value FROM settings WHERE name = ?", (name,)).get


def put_setting(db: apsw.Connection, name: str, value: str | bytes) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))


def own_name(db: apsw.Connection) -> str:
    try:
        return setting(db, "name") or tidied(getpass.getuser()) or "kith"
    except (KeyError, OSError):  # a user id with no name, as in a container
        return "kith"


def everyone(db: apsw.Connection) -> dict[bytes, Peer]:
    return {row[0]: Peer(*row) for row in db.execute("SELECT * FROM peers ORDER BY name")}


def with_key(db: apsw.Connection, key: bytes) -> Peer | None:
    row = db.execute("SELECT * FROM peers WHERE key = ?", (key,)).get
    return Peer(*row) if row else None


def find(db: apsw.Connection, name: str) -> Peer | None:
    """By the user's name for it, or by its id."""
    return next((peer for peer in everyone(db).values() if name in (peer.name, node_id(peer.key))), None)


def require(db: apsw.Connection, name: str) -> Peer:
    if peer := find(db, name):
        return peer
    raise NotFoundError(f"There is no peer named {name}. See `kith peer list`.")


def save(db: apsw.Connection, peer: Peer) -> Peer:
    if db.execute("SELECT 1 FROM peers WHERE name = ? AND key != ?", (peer.name, peer.key)).get:
        raise ConflictError(f"Another peer is already named {peer.name}. Choose another name, or rename that one.")
    db.execute("REPLACE INTO peers VALUES (?, ?, ?, ?, ?, ?, ?)", structs.astuple(peer))
    return peer


def remove(db: apsw.Connection, key: bytes) -> None:
    db.execute("DELETE FROM peers WHERE key = ?", (key,))
    db.execute("DELETE FROM errands WHERE origin = ?", (key,))


def unclaimed_name(db: apsw.Connection, key: bytes, claimed: str) -> str:
    """The names on tickets that have not been used yet are taken too."""
    taken = [name for (name,) in db.execute("SELECT name FROM peers UNION SELECT label FROM invites")]
    return free_name(claimed, key, [*taken, own_name(db)], chosen_by_user=False)


def meet(db: apsw.Connection, key: bytes, claimed: str, chosen: str = "") -> Peer:
    """A known peer keeps its name. A new one gets the user's choice, or else what it claims, if that is free."""
    if peer := with_key(db, key):
        return peer
    taken = (peer.name for peer in everyone(db).values())
    name = free_name(chosen, key, taken, chosen_by_user=True) if chosen else unclaimed_name(db, key, claimed)
    return save(db, Peer(key, name))


def learn_contact(db: apsw.Connection, signed: bytes) -> None:
    contact = verified(signed, Contact)
    if (peer := with_key(db, contact.key)) and contact.seq > peer.contact_seq:
        save(db, structs.replace(peer, contact=signed))
