"""Friends' stores that this node may read, the errands that wait for their origins, and what it has asked of them."""

import apsw
from msgspec import Struct

from kith.access.book import people
from kith.access.book.issued import Access, access_from
from kith.access.book.names import tidied
from kith.access.book.people import Peer
from kith.search.citations import Lineage
from kith.search.results import Person, Served
from kith.support.times import now_ms
from kith_protocol.codec import encode
from kith_protocol.grants import Link
from kith_protocol.keys import node_id
from kith_protocol.manifest import Head

_QUERIES_KEPT = 10_000


class Remote(Struct, frozen=True):
    id: bytes
    name: str  # as `alice/notes`
    origin: Peer
    mirrored: bool
    grants: list[Access]  # best first
    live: list[Access]  # those not known to have been refused or to have expired
    people: dict[bytes, Peer]

    @property
    def hops(self) -> int:
        return len((self.live or self.grants)[0].hops) - 1

    def lineage(self, served: Served, access: Access | None = None) -> Lineage:
        access = access or (self.live or self.grants)[0]
        via = tuple(self._person(hop.invite.issuer) for hop in access.hops[1:])
        return Lineage(self.name, self._person(self.origin.key), served, via, access.links, self.origin.trust)

    def _person(self, key: bytes) -> Person:
        return Person(node_id(key), self.people[key].name if key in self.people else f"peer-{key.hex()[:6]}")


def remotes(db: apsw.Connection) -> list[Remote]:
    rows = db.execute("SELECT store, origin, name, mirrored FROM remotes").fetchall()
    known, now, found = people.everyone(db) if rows else {}, now_ms(), []
    grants: dict[bytes, list[tuple[Access, int]]] = {}
    for store, share_path, refused in db.execute("SELECT store, share_path, refused FROM held") if rows else ():
        grants.setdefault(store, []).append((access_from(share_path), refused))
    for store, origin, name, mirrored in rows:
        own = sorted(grants[store], key=lambda pair: pair[0].precedence)
        live = [access for access, refused in own if not refused and access.last.invite.rights.live_at(now)]
        every = [access for access, _ in own]
        found.append(Remote(store, f"{known[origin].name}/{name}", known[origin], bool(mirrored), every, live, known))
    return sorted(found, key=lambda remote: remote.name)


def hold(db: apsw.Connection, links: tuple[Link, ...]) -> None:
    access = access_from(encode(links))
    first = access.hops[0].invite
    name = tidied(first.store_name, 64) or "store"
    # A store that was removed and made again takes the name over from the old one.
    old = """UPDATE remotes SET name = name || '-' || lower(hex(substr(store, 1, 3)))
             WHERE (origin, name) = (?, ?) AND store != ?"""
    db.execute(old, (first.origin, name, first.store))
    db.execute("INSERT OR IGNORE INTO remotes VALUES (?, ?, ?, 0, x'', 0)", (first.store, first.origin, name))
    db.execute("REPLACE INTO held VALUES (?, ?, ?, 0)", (access.id, first.store, encode(links)))


def owner_of(db: apsw.Connection, store: bytes) -> bytes | None:
    return db.execute("SELECT origin FROM remotes WHERE store = ?", (store,)).get


def has_origin(db: apsw.Connection, key: bytes) -> bool:
    shared = "SELECT 1 FROM remotes JOIN held USING (store) WHERE origin = ? AND NOT refused LIMIT 1"
    return bool(db.execute(shared, (key,)).get)


def mark_refused(db: apsw.Connection, grants: dict[bytes, bool]) -> None:
    db.executemany("UPDATE held SET refused = ? WHERE id = ?", [(refused, id) for id, refused in grants.items()])


def set_mirrored(db: apsw.Connection, store: bytes, mirrored: bool) -> None:
    db.execute("UPDATE remotes SET mirrored = ? WHERE store = ?", (mirrored, store))


def drop(db: apsw.Connection, store: bytes) -> None:
    db.execute("DELETE FROM remotes WHERE store = ?", (store,))
    db.execute("DELETE FROM held WHERE store = ?", (store,))


def newest_seen(db: apsw.Connection, store: bytes) -> tuple[int, bytes]:
    return db.execute("SELECT seq, root FROM remotes WHERE store = ?", (store,)).get or (0, b"")


def see(db: apsw.Connection, head: Head) -> None:
    db.execute(
        "UPDATE remotes SET seq = ?1, root = ?2 WHERE store = ?3 AND seq < ?1", (head.seq, head.root, head.store)
    )


def add_errand(db: apsw.Connection, origin: bytes, message: bytes, lapses: int | None) -> None:
    db.execute("INSERT OR IGNORE INTO errands VALUES (?, ?, ?)", (origin, message, lapses))


def errands(db: apsw.Connection) -> list[tuple[bytes, bytes]]:
    return list(db.execute("SELECT origin, message FROM errands WHERE lapses IS NULL OR lapses > ?", (now_ms(),)))


def drop_errand(db: apsw.Connection, origin: bytes, message: bytes) -> None:
    db.execute("DELETE FROM errands WHERE (origin, message) = (?, ?) OR lapses <= ?", (origin, message, now_ms()))


def log_query(db: apsw.Connection, stores: list[str], query: str) -> None:
    db.execute("INSERT INTO asked VALUES (?, ?, ?)", (now_ms(), " ".join(stores), query))
    db.execute("DELETE FROM asked WHERE rowid <= last_insert_rowid() - ?", (_QUERIES_KEPT,))


def logged_queries(db: apsw.Connection, count: int) -> list[tuple[int, str, str]]:
    return list(db.execute("SELECT * FROM asked ORDER BY rowid DESC LIMIT ?", (count,)))
