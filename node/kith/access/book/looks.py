"""When the user last looked at what is new in each friend's store."""

from kith.access.book.transactions import Transactions
from kith_protocol.news import Since


class Looks:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def all(self) -> dict[bytes, Since]:
        """By store id."""
        return {store: Since(at, seq) for store, at, seq in self._sql.rows("SELECT store, at, seq FROM looks")}

    def add(self, looks: dict[bytes, Since]) -> None:
        self._sql.write_each(
            "INSERT INTO looks VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET at = ?2, seq = max(seq, ?3)",
            ((store, look.at, look.seq) for store, look in looks.items()),
        )
