"""The peers that this node knows."""

from collections.abc import Sequence

from msgspec import Struct, structs

from kith.access.book.own import Own
from kith.access.book.transactions import Transactions
from kith.access.names import free_name
from kith.errors import ConflictError, NotFoundError
from kith_protocol.keys import node_id, verified
from kith_protocol.tickets import Contact


class Peer(Struct, frozen=True):
    """A row of `peers`."""

    key: bytes
    name: str
    trust: float = 1.0
    muted: bool = False
    blocked: bool = False
    contact: bytes = b""  # signed
    nearby: str = ""  # addresses that mDNS or a ticket suggested, between spaces

    @property
    def is_silenced(self) -> bool:
        """Whether the user has asked to see nothing of its stores."""
        return bool(self.blocked or self.muted or not self.trust)

    @property
    def contact_seq(self) -> int:
        return verified(self.contact, Contact).seq if self.contact else 0

    @property
    def addresses(self) -> list[str]:
        announced = verified(self.contact, Contact).addresses if self.contact else ()
        return list(dict.fromkeys([*self.nearby.split(), *announced]))


COLUMNS = ", ".join(Peer.__struct_fields__)


class People:
    def __init__(self, sql: Transactions, own: Own) -> None:
        self._sql, self._own = sql, own

    def everyone(self) -> dict[bytes, Peer]:
        """By key, in order of name."""
        return {row[0]: Peer(*row) for row in self._sql.rows(f"SELECT {COLUMNS} FROM peers ORDER BY name")}

    def with_key(self, key: bytes) -> Peer | None:
        rows = self._sql.rows(f"SELECT {COLUMNS} FROM peers WHERE key = ?", key)
        return Peer(*rows[0]) if rows else None

    def blocked_keys(self) -> list[bytes]:
        return self._sql.column("SELECT key FROM peers WHERE blocked")

    def name_of(self, key: bytes) -> str:
        """The user's name for a key, or else its id."""
        peer = self.with_key(key)
        return peer.name if peer else node_id(key)

    def find(self, name: str) -> Peer | None:
        """By the user's name for it, or by its id."""
        return next((peer for peer in self.everyone().values() if name in (peer.name, node_id(peer.key))), None)

    def require(self, name: str) -> Peer:
        if peer := self.find(name):
            return peer
        raise NotFoundError(f"There is no peer named {name}. See `kith peer list`.")

    def save(self, peer: Peer) -> Peer:
        with self._sql.begin(write=True):
            if self._sql.value("SELECT 1 FROM peers WHERE name = ? AND key != ?", peer.name, peer.key):
                raise ConflictError(
                    f"Another peer is already named {peer.name}. Choose another name, or rename that one."
                )
            values = structs.astuple(peer)
            self._sql.write(f"REPLACE INTO peers ({COLUMNS}) VALUES ({', '.join('?' * len(values))})", *values)
        return peer

    def remove(self, key: bytes) -> None:
        self._sql.write("DELETE FROM peers WHERE key = ?", key)

    def meet(self, key: bytes, claimed: str, chosen: str = "") -> Peer:
        """A known peer keeps its name. A new one gets the user's choice, or else what it claims, if that is free."""
        with self._sql.begin(write=True):
            if peer := self.with_key(key):
                return peer
            taken = self._sql.column("SELECT name FROM peers")
            if not chosen:  # it must not pass for this node, or for someone whose ticket is still unused
                taken += [*self._sql.column("SELECT label FROM invites"), self._own.name()]
            return self.save(Peer(key, free_name(chosen or claimed, key, taken, chosen_by_user=bool(chosen))))

    def learn_contact(self, signed: bytes) -> None:
        """Keep a known peer's signed contact, if it is newer than the one held."""
        contact = verified(signed, Contact)
        with self._sql.begin(write=True):
            if (peer := self.with_key(contact.key)) and contact.seq > peer.contact_seq:
                # The first signed contact replaces what a ticket said.
                self.save(structs.replace(peer, contact=signed, nearby=peer.nearby if peer.contact else ""))

    def take_hint(self, key: bytes, addresses: Sequence[str]) -> Peer:
        """Keep the addresses that a ticket gives for a known peer, if any of them is new."""
        with self._sql.begin(write=True):
            peer = self.with_key(key)
            assert peer
            usable = [each for each in addresses if len(each.split()) == 1]
            return (
                peer
                if set(usable) <= set(peer.addresses)
                else self.save(structs.replace(peer, nearby=" ".join(usable)))
            )

    def set_nearby(self, key: bytes, addresses: list[str]) -> None:
        nearby = " ".join(addresses)
        if (peer := self.with_key(key)) and peer.nearby != nearby:
            self._sql.write("UPDATE peers SET nearby = ? WHERE key = ?", nearby, key)
