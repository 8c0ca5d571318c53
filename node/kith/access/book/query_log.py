"""What this node has asked of others. What others ask of it is never recorded."""

from msgspec import Struct

from kith.access.book.transactions import Transactions
from kith.support.times import iso, now_ms

_QUERIES_KEPT = 10_000


class Asked(Struct, frozen=True):
    at: str
    stores: list[str]
    query: str


class QueryLog:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def add(self, stores: list[str], query: str) -> None:
        with self._sql.begin(write=True):
            self._sql.write("INSERT INTO asked VALUES (?, ?, ?)", now_ms(), " ".join(stores), query)
            self._sql.write("DELETE FROM asked WHERE rowid <= last_insert_rowid() - ?", _QUERIES_KEPT)

    def latest(self, count: int) -> list[Asked]:
        """Newest first."""
        newest = "SELECT at, stores, query FROM asked ORDER BY rowid DESC LIMIT ?"
        rows = self._sql.rows(newest, min(max(count, 0), _QUERIES_KEPT))
        return [Asked(iso(at), stores.split(), query) for at, stores, query in rows]
