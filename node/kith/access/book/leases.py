"""This node's stores at keepers, and what each keeper was last known to hold."""

from msgspec import Struct, structs

from kith.access.book.transactions import Transactions
from kith.support.times import now_ms


class Leased(Struct, frozen=True):
    """One store at one keeper."""

    store: bytes
    keeper: bytes
    nonce: bytes
    name: str  # the store's
    ends: int = 0  # of the last lease that the keeper took; 0 before the first
    heard_at: int | None = None
    roster: bytes = b""  # the digest of the roster that it holds
    denials: bytes = b""  # and of that roster's endings and blocks alone
    head_seq: int = 0  # of its copy
    embedded: int = 0  # how many vectors the copy has
    vectors_seq: int = 0  # the copy had every vector when its seq was this
    size: int = 0
    room: int = 0  # the keeper's limit for all of this node's stores, in bytes
    problem: str = ""  # why the last push failed


_COLUMNS = ", ".join(Leased.__struct_fields__)


class Leases:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def all(self, *, store: bytes | None = None, keeper: bytes | None = None) -> list[Leased]:
        chosen = "(?1 IS NULL OR store = ?1) AND (?2 IS NULL OR keeper = ?2)"
        rows = self._sql.rows(f"SELECT {_COLUMNS} FROM leases WHERE {chosen} ORDER BY name, rowid", store, keeper)
        return [Leased(*row) for row in rows]

    def fresh(self, leased: Leased) -> Leased | None:
        """The row as it is now. None if it has been removed."""
        return next(iter(self.all(store=leased.store, keeper=leased.keeper)), None)

    def add(self, leased: Leased) -> None:
        values = structs.astuple(leased)
        self._sql.write(f"INSERT OR IGNORE INTO leases ({_COLUMNS}) VALUES ({', '.join('?' * len(values))})", *values)

    def update(self, leased: Leased, **fields: bytes | int | str) -> None:
        """A lease that was removed meanwhile stays removed."""
        assignments = ", ".join(f"{name} = ?" for name in fields)
        self._sql.write(
            f"UPDATE leases SET {assignments} WHERE (store, keeper) = (?, ?)",
            *(*fields.values(), leased.store, leased.keeper),
        )

    def remove(self, leased: Leased) -> None:
        self._sql.write("DELETE FROM leases WHERE (store, keeper) = (?, ?)", leased.store, leased.keeper)

    def note_cutoff(self, holder: bytes, store: bytes = b"") -> None:
        """Of one store, or of all."""
        self._sql.write("REPLACE INTO cutoffs VALUES (?, ?, ?)", holder, store, now_ms())

    def cut_off_at(self, holder: bytes, store: bytes) -> int:
        """0 if never."""
        return self._sql.value("SELECT max(at) FROM cutoffs WHERE holder = ? AND store IN (?, x'')", holder, store) or 0
