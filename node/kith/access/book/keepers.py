"""Which keepers each store has, by its origin's word, and which of them the user refuses to ask."""

from kith.access.book.own import Own
from kith.access.book.people import Peer, People
from kith.access.book.transactions import Transactions
from kith_protocol.keys import node_id, verified
from kith_protocol.leases import Keepers
from kith_protocol.tickets import Contact


class KeeperLists:
    def __init__(self, sql: Transactions, own: Own, people: People) -> None:
        self._sql, self._own, self._people = sql, own, people

    def signed(self, store: bytes) -> bytes:
        """Empty if the store is not known ever to have had a keeper."""
        return self._sql.value("SELECT signed FROM keeper_lists WHERE store = ?", store) or b""

    def seq(self, store: bytes) -> int:
        return self._sql.value("SELECT seq FROM keeper_lists WHERE store = ?", store) or 0

    def of(self, store: bytes) -> list[Peer]:
        """A store's keepers, refused ones too. This node may be among them."""
        if not (signed := self.signed(store)):
            return []
        found = []
        for contact in verified(signed, Keepers).contacts:
            key = verified(contact, Contact).key
            name = "you" if key == self._own.key() else node_id(key)
            found.append(self._people.with_key(key) or Peer(key, name, contact=contact))
        return found

    def learn(self, signed: bytes) -> None:
        """Keep a list if it is newer than the one held, and meet the keepers on it."""
        keepers = verified(signed, Keepers)
        if keepers.seq <= self.seq(keepers.store):
            return
        with self._sql.begin(write=True):
            self._sql.write(
                """INSERT INTO keeper_lists VALUES (?, ?, ?) ON CONFLICT (store)
                   DO UPDATE SET seq = excluded.seq, signed = excluded.signed WHERE excluded.seq > seq""",
                *(keepers.store, keepers.seq, signed),
            )
            for each in keepers.contacts:
                if (contact := verified(each, Contact)).key != self._own.key():
                    self._people.meet(contact.key, contact.name)
                    self._people.learn_contact(each)

    def refused(self) -> set[bytes]:
        return set(self._sql.column("SELECT key FROM refused_keepers"))

    def refuse(self, key: bytes) -> None:
        self._sql.write("INSERT OR IGNORE INTO refused_keepers VALUES (?)", key)

    def allow(self, key: bytes) -> None:
        self._sql.write("DELETE FROM refused_keepers WHERE key = ?", key)

    def tell_of(self, store: bytes, keepers: list[Peer]) -> list[Peer]:
        """Those of which the user has not been told yet. The caller must now do so."""
        told = self._sql.column("SELECT key FROM told_keepers WHERE store = ?", store) if keepers else []
        if untold := [keeper for keeper in keepers if keeper.key not in told]:
            rows = ((store, keeper.key) for keeper in untold)
            self._sql.write_each("INSERT OR IGNORE INTO told_keepers VALUES (?, ?)", rows)
        return untold
