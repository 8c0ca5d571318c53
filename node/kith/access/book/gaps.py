"""The heads that restores have lost, from whose copies this node still takes its notes back."""

from msgspec import msgpack

from kith.access.book.transactions import Transactions
from kith.notes.recovery import Baseline
from kith_protocol.leases import MOST_GAPS, Gap


class Gaps:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def of(self, store: bytes) -> tuple[Gap, ...]:
        """Oldest restore first."""
        rows = self._sql.rows("SELECT low, high FROM gaps WHERE store = ? ORDER BY high DESC LIMIT ?", store, MOST_GAPS)
        return tuple(Gap(*row) for row in reversed(rows))

    def baseline(self, store: bytes, gap: Gap) -> Baseline:
        packed = self._sql.value("SELECT notes FROM gaps WHERE (store, high) = (?, ?)", store, gap.high)
        return msgpack.decode(packed, type=Baseline)

    def save(self, store: bytes, gap: Gap, baseline: Baseline) -> None:
        self._sql.write("REPLACE INTO gaps VALUES (?, ?, ?, ?)", store, gap.low, gap.high, msgpack.encode(baseline))
