"""Errands: messages that must reach a peer some time. Each is written down before it is sent."""

from msgspec import Struct

from kith.access.book.people import Peer, People
from kith.access.book.transactions import Transactions
from kith.support.times import now_ms
from kith_protocol import messages as wire
from kith_protocol.codec import decode, encode
from kith_protocol.keys import node_id

Outgoing = wire.Redeem | wire.Withdraw | wire.Release


class Errand(Struct, frozen=True):
    to: bytes  # a peer's key
    message: Outgoing


class Outbox:
    def __init__(self, sql: Transactions, people: People) -> None:
        self._sql, self._people = sql, people

    def add(self, to: Peer, message: Outgoing, lapses: int | None = None) -> Errand:
        """The errand keeps the peer's contact, so that it is still delivered if the peer is removed."""
        self._sql.write(
            "REPLACE INTO errands VALUES (?, ?, ?, ?, ?)", to.key, encode(message), lapses, to.contact, to.nearby
        )
        return Errand(to.key, message)

    def waiting(self) -> list[Errand]:
        unlapsed = "SELECT origin, message FROM errands WHERE lapses IS NULL OR lapses > ? ORDER BY rowid"
        rows = self._sql.rows(unlapsed, now_ms())
        return [Errand(to, decode(message, Outgoing)) for to, message in rows]  # type: ignore[arg-type]

    def recipient(self, errand: Errand) -> Peer:
        if peer := self._people.with_key(errand.to):
            return peer
        rows = self._sql.rows("SELECT contact, nearby FROM errands WHERE origin = ? ORDER BY rowid DESC", errand.to)
        contact, nearby = rows[0] if rows else (b"", "")
        return Peer(errand.to, node_id(errand.to), contact=contact, nearby=nearby)

    def keep_contact(self, peer: Peer) -> None:
        """Call this before a peer is removed: it may have moved since its errands were written."""
        self._sql.write("UPDATE errands SET contact = ? WHERE origin = ?", peer.contact, peer.key)

    def drop(self, errand: Errand) -> None:
        """Lapsed errands go with it."""
        done = "DELETE FROM errands WHERE (origin, message) = (?, ?) OR lapses <= ?"
        self._sql.write(done, errand.to, encode(errand.message), now_ms())
