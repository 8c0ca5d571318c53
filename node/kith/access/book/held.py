"""Friends' stores that this node may read, and the grants by which it reads them."""

from typing import NamedTuple

from msgspec import Struct

from kith.access import rules
from kith.access.book.people import Peer, People
from kith.access.book.transactions import Transactions
from kith.access.names import tidied
from kith.access.share_paths import Access, read_access
from kith.errors import NotFoundError
from kith.search.citations import Lineage
from kith.search.results import Person, Served
from kith_protocol.codec import encode
from kith_protocol.errors import InvalidError
from kith_protocol.keys import node_id
from kith_protocol.manifest import Head, check_succession, verified_head


class Seen(NamedTuple):
    """The newest head that this node has seen of a store."""

    seq: int
    root: bytes


class Remote(Struct, frozen=True):
    """A friend's store."""

    id: bytes
    name: str  # as `alice/notes`
    origin: Peer
    mirror_wanted: bool
    grants: list[Access]  # best first
    live: list[Access]  # those not known to have been refused or to have expired
    people: dict[bytes, Peer]

    @property
    def best(self) -> Access:
        return (self.live or self.grants)[0]

    @property
    def hops(self) -> int:
        return len(self.best.hops) - 1

    @property
    def may_mirror(self) -> bool:
        return rules.may_mirror(self.live)

    @property
    def mirrored(self) -> bool:
        """A copy that has outlived the right to it does not count, so nothing reads it."""
        return self.mirror_wanted and self.may_mirror

    def lineage(self, served: Served, access: Access | None = None) -> Lineage:
        access = access or self.best
        via = tuple(self.person(hop.invite.issuer) for hop in access.hops[1:])
        return Lineage(self.name, self.person(self.origin.key), served, via, access.links, self.origin.trust)

    def person(self, key: bytes) -> Person:
        return Person(node_id(key), self.people[key].name if key in self.people else f"peer-{key.hex()[:6]}")


class Held:
    def __init__(self, sql: Transactions, people: People) -> None:
        self._sql, self._people = sql, people

    def remotes(self) -> list[Remote]:
        """In order of name."""
        with self._sql.begin():
            stores = self._sql.rows("SELECT store, origin, name, mirrored FROM remotes")
            if not stores:
                return []
            known = self._people.everyone()
            rows = self._sql.rows("SELECT store, share_path, refused FROM held")
        grants: dict[bytes, list[Access]] = {}
        refused = set()
        for store, share_path, is_refused in rows:
            access = read_access(share_path)
            grants.setdefault(store, []).append(access)
            if is_refused:
                refused.add(access.id)
        found = []
        for store, origin, name, mirrored in stores:
            every = sorted(grants[store], key=lambda access: access.precedence)
            live = [access for access in every if access.id not in refused and not rules.has_expired(access)]
            peer = known[origin]
            found.append(Remote(store, f"{peer.name}/{name}", peer, bool(mirrored), every, live, known))
        return sorted(found, key=lambda remote: remote.name)

    def remote(self, name: str) -> Remote:
        if remote := next((each for each in self.remotes() if each.name == name), None):
            return remote
        raise NotFoundError(f"No friend shares a store named {name} with you. See `kith store list`.")

    def with_id(self, store: bytes) -> Remote | None:
        return next((each for each in self.remotes() if each.id == store), None)

    def has_origin(self, key: bytes) -> bool:
        shared = "SELECT 1 FROM remotes JOIN held USING (store) WHERE origin = ? AND NOT refused LIMIT 1"
        return bool(self._sql.value(shared, key))

    def hold(self, access: Access) -> None:
        """Keep a new grant. A store that was removed and made again takes the name over from the old one."""
        origin, store = access.first_invite.origin, access.first_invite.store
        name = tidied(access.first_invite.store_name, 64) or "store"
        with self._sql.begin(write=True):
            if self._sql.value("SELECT origin FROM remotes WHERE store = ?", store) not in (None, origin):
                raise InvalidError("it claims another node's store")
            self._sql.write(
                """UPDATE remotes SET name = name || '-' || lower(hex(substr(store, 1, 3)))
                   WHERE (origin, name) = (?, ?) AND store != ?""",
                *(origin, name, store),
            )
            self._sql.write(
                "INSERT OR IGNORE INTO remotes (store, origin, name, seq, root, mirrored) VALUES (?, ?, ?, 0, x'', 0)",
                *(store, origin, name),
            )
            self._sql.write(
                "REPLACE INTO held VALUES (?, ?, ?, 0, ?)", access.id, store, encode(access.links), access.is_leased
            )

    def drop(self, store: bytes) -> None:
        with self._sql.begin(write=True):
            self._sql.write("DELETE FROM remotes WHERE store = ?", store)
            self._sql.write("DELETE FROM held WHERE store = ?", store)

    def want_mirror(self, store: bytes, wanted: bool) -> None:
        self._sql.write("UPDATE remotes SET mirrored = ? WHERE store = ?", wanted, store)

    def wanted_mirrors(self) -> list[bytes]:
        return self._sql.column("SELECT store FROM remotes WHERE mirrored")

    def newest_seen(self, store: bytes) -> Seen:
        """Read this before asking: an answer may overtake an earlier one, and that is no rollback."""
        rows = self._sql.rows("SELECT seq, root FROM remotes WHERE store = ?", store)
        return Seen(*rows[0]) if rows else Seen(0, b"")

    def accept_head(self, remote: Remote, signed: bytes, seen: Seen) -> Head:
        """Check that a head is of this store and follows the one seen, and remember it."""
        head = verified_head(signed)
        if (head.origin, head.store) != (remote.origin.key, remote.id):
            raise InvalidError("its manifest is of another store")
        check_succession(seen.seq, seen.root, head)
        if head.seq > seen.seq:
            newer = "UPDATE remotes SET seq = ?1, root = ?2 WHERE store = ?3 AND seq < ?1"
            self._sql.write(newer, head.seq, head.root, head.store)
        return head

    def accept_grant(self, remote: Remote, id: bytes) -> Access:
        """The origin names the best grant that still holds, so any better one has been revoked."""
        ids = [access.id for access in remote.grants]
        if id not in ids:  # joined by another process just now, or lost with a restore
            return remote.best
        place = ids.index(id)
        if not remote.live or remote.live[0].id != id:
            with self._sql.begin(write=True):
                self.mark_refused(remote.grants[:place])
                self._sql.write("UPDATE held SET refused = 0 WHERE id = ?", id)
        return remote.grants[place]

    def mark_refused(self, grants: list[Access]) -> None:
        self._sql.write_each("UPDATE held SET refused = 1 WHERE id = ?", ((access.id,) for access in grants))
