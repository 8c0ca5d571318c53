"""As a keeper: the origins that this node has invited, the stores that it keeps for them, and who may read those."""

from collections.abc import Collection, Iterable

from msgspec import Struct, structs

from kith.access import rules
from kith.access.book.transactions import Transactions
from kith.access.share_paths import Access, read_access
from kith.support.times import now_ms
from kith_protocol.codec import encode
from kith_protocol.keys import verified
from kith_protocol.leases import Lease, veil_key

_ROLL_TABLES = ("kept_grants", "kept_endings", "kept_withdrawals")


class Tenant(Struct, frozen=True):
    """A ticket for an origin, and the origin once it has redeemed it."""

    lock: bytes  # the digest of the ticket's secret
    label: str
    room: int  # in bytes
    lapses: int
    key: bytes | None = None

    def is_for(self, key: bytes | None, label: str) -> bool:
        """Until it is redeemed, a ticket is known only by its label. A void one is for nobody."""
        if self.key:
            return self.key == key
        return self.lapses > 0 and self.label == label


class Kept(Struct, frozen=True):
    store: bytes
    origin: bytes
    name: str
    lease: bytes  # the newest, signed
    earlier_lease: bytes  # the newest whose head the copy had reached when `lease` came
    heard_at: int
    keepers: bytes  # the origin's signed list
    model: bytes  # an encoded `messages.Model`, or empty
    roster: bytes  # the digest of the latest
    salt: bytes
    blocked: bytes  # veiled keys, joined
    evicted: bool = False  # the user has removed it, so its origin may not push it again

    @property
    def ends(self) -> int:
        """By this node's own clock too, in case the origin's is ahead."""
        return min(verified(self.lease, Lease).ends, self.heard_at + rules.LEASE_LIFE_MS)

    @property
    def is_leased(self) -> bool:
        return not self.evicted and now_ms() < self.ends

    def lease_for(self, copy_seq: int) -> bytes:
        """The newest lease under which a copy of this seq may be served. Empty if there is none."""
        usable = (each for each in (self.lease, self.earlier_lease) if each)
        return next((each for each in usable if verified(each, Lease).head_seq <= copy_seq), b"")

    def is_blocked(self, key: bytes) -> bool:
        return veil_key(self.salt, key) in (self.blocked[at : at + 32] for at in range(0, len(self.blocked), 32))


class Unreported(Struct, frozen=True):
    """Some of what a keeper holds and the origin's latest roster lacks."""

    grants: list[Access]
    endings: list[bytes]
    withdrawals: list[bytes]

    def __bool__(self) -> bool:
        return bool(self.grants or self.endings or self.withdrawals)


class KeptRoll:
    """Who may read one kept store. It is apart from this node's own grants, which no origin may touch."""

    def __init__(self, sql: Transactions, store: bytes) -> None:
        self._sql, self._store = sql, store

    def is_ended(self, id: bytes) -> bool:
        withdrawn = "SELECT 1 FROM kept_withdrawals WHERE (store, id) = (?, ?)"
        return bool(self.ending(id) or self._sql.value(withdrawn, self._store, id))

    def ending(self, id: bytes) -> bytes | None:
        """The origin's signed word that this has ended."""
        return self._sql.value("SELECT signed FROM kept_endings WHERE (store, id) = (?, ?)", self._store, id)

    def grant(self, id: bytes) -> Access | None:
        return next(iter(self._grants("id = ?", id)), None)

    def answers_to(self, invite: bytes) -> list[Access]:
        return self._grants("invite = ?", invite)

    def held_by(self, holder: bytes) -> list[Access]:
        return rules.live(self._grants("holder = ?", holder), self.is_ended)

    def readers(self, store: bytes) -> list[Access]:
        return rules.live(self._grants("store = ?", store), self.is_ended)

    def add_grant(self, access: Access) -> None:
        row = self._store, access.id, access.invites[-1], access.holder, encode(access.links)
        self._sql.write("INSERT OR IGNORE INTO kept_grants VALUES (?, ?, ?, ?, ?, 0)", *row)

    def add_withdrawal(self, id: bytes, invite: bytes, signed: bytes) -> None:
        self._sql.write("INSERT OR IGNORE INTO kept_withdrawals VALUES (?, ?, ?, ?)", self._store, id, invite, signed)

    def take_roster(self, grants: Collection[Access], endings: dict[bytes, bytes]) -> None:
        """Nothing is forgotten, so an older roster revives nobody. `endings` are by the id that each ends."""
        with self._sql.begin(write=True):
            for access in grants:
                self.add_grant(access)
            rows = ((self._store, id, signed) for id, signed in endings.items())
            self._sql.write_each("INSERT OR IGNORE INTO kept_endings VALUES (?, ?, ?, 0)", rows)
            self._mark_reported("kept_grants", (access.id for access in grants))
            self._mark_reported("kept_endings", endings)
            self._sql.write(
                """DELETE FROM kept_withdrawals WHERE store = ?1 AND EXISTS (SELECT 1 FROM kept_endings AS e
                   WHERE e.store = ?1 AND e.id IN (kept_withdrawals.id, kept_withdrawals.invite))""",
                self._store,
            )

    def unreported(self, most: int) -> Unreported:
        """Endings come before the grants that they may end, and grants before the withdrawals that rest on them."""
        with self._sql.begin():
            endings = self._first("signed FROM kept_endings WHERE NOT reported AND", most)
            paths = self._first("share_path FROM kept_grants WHERE NOT reported AND", most)
            withdrawals = self._first("signed FROM kept_withdrawals WHERE", most)
        if len(endings) == most:
            return Unreported([], endings, [])
        return Unreported(list(map(read_access, paths)), endings, [] if len(paths) == most else withdrawals)

    def size(self) -> int:
        """In bytes. It counts against the origin's room."""
        return sum(
            self._sql.value(f"SELECT coalesce(sum(length({column})), 0) FROM {table} WHERE store = ?", self._store)
            for table, column in zip(_ROLL_TABLES, ("share_path", "signed", "signed"), strict=True)
        )

    def _first(self, what_and_where: str, most: int) -> list[bytes]:
        return self._sql.column(f"SELECT {what_and_where} store = ? ORDER BY rowid LIMIT ?", self._store, most)

    def _grants(self, where: str, bound: bytes) -> list[Access]:
        chosen = f"SELECT share_path FROM kept_grants WHERE store = ? AND {where} ORDER BY rowid"
        return list(map(read_access, self._sql.column(chosen, self._store, bound)))

    def _mark_reported(self, table: str, ids: Iterable[bytes]) -> None:
        self._sql.write(f"UPDATE {table} SET reported = 0 WHERE store = ?", self._store)
        marked = f"UPDATE {table} SET reported = 1 WHERE (store, id) = (?, ?)"
        self._sql.write_each(marked, ((self._store, id) for id in ids))


class KeptStores:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def tenants(self) -> list[Tenant]:
        """Oldest first."""
        return [Tenant(*row) for row in self._sql.rows("SELECT * FROM tenants ORDER BY rowid")]

    def tenant(self, key: bytes) -> Tenant | None:
        rows = self._sql.rows("SELECT * FROM tenants WHERE key = ?", key)
        return Tenant(*rows[0]) if rows else None

    def save_tenant(self, tenant: Tenant) -> None:
        self._sql.write("REPLACE INTO tenants VALUES (?, ?, ?, ?, ?)", *structs.astuple(tenant))

    def void(self, tenant: Tenant) -> None:
        """The row stays, so that a restore cannot bring the tenancy back."""
        self.save_tenant(structs.replace(tenant, key=None, lapses=0))

    def find(self, store: bytes) -> Kept | None:
        rows = self._sql.rows("SELECT * FROM kept WHERE store = ?", store)
        return Kept(*rows[0]) if rows else None

    def all(self, origin: bytes | None = None) -> list[Kept]:
        """Evicted ones too."""
        rows = self._sql.rows("SELECT * FROM kept WHERE ?1 IS NULL OR origin = ?1 ORDER BY name", origin)
        return [Kept(*row) for row in rows]

    def save(self, kept: Kept) -> None:
        values = structs.astuple(kept)
        self._sql.write(f"REPLACE INTO kept VALUES ({', '.join('?' * len(values))})", *values)

    def remove(self, store: bytes) -> None:
        with self._sql.begin(write=True):
            for table in ("kept", *_ROLL_TABLES):
                self._sql.write(f"DELETE FROM {table} WHERE store = ?", store)

    def roll(self, store: bytes) -> KeptRoll:
        return KeptRoll(self._sql, store)

    def serves(self, key: bytes) -> bool:
        """Whether a key is a tenant, or may read some kept store."""
        stores = self._sql.column("SELECT DISTINCT store FROM kept_grants WHERE holder = ?", key)
        return any(self.roll(store).held_by(key) for store in stores) or self.tenant(key) is not None
