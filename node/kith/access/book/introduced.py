"""Who reads a friend's store through this node, as its origin last said. These grants give no access here."""

from collections.abc import Iterable

from kith.access import rules
from kith.access.book.issued import Issued
from kith.access.book.transactions import Transactions
from kith.access.share_paths import Access, read_access
from kith_protocol.codec import encode


class Introduced:
    def __init__(self, sql: Transactions, issued: Issued) -> None:
        self._sql, self._issued = sql, issued

    def readers(self, store: bytes) -> list[Access]:
        """Without those whom this node has cut off since."""
        with self._sql.begin():
            paths = self._sql.column("SELECT share_path FROM introduced WHERE store = ?", store)
            return rules.live(map(read_access, paths), self._issued.is_ended)

    def replace(self, store: bytes, readers: Iterable[Access]) -> None:
        with self._sql.begin(write=True):
            self._sql.write("DELETE FROM introduced WHERE store = ?", store)
            rows = ((store, access.invites[-1], encode(access.links)) for access in readers)
            self._sql.write_each("INSERT INTO introduced VALUES (?, ?, ?)", rows)
