"""When each peer was last heard from, so that separate commands need not each find out that a friend is asleep."""

from msgspec import Struct, structs

from kith.access.book.transactions import Transactions


class Sighting(Struct, frozen=True):
    """Times are in ms since 1970, and 0 means never."""

    seen_at: int = 0  # it answered or called, and Noise proved its key
    reached_at: int = 0  # it answered
    route: str | None = None  # by which it last answered: `direct` or `relayed`
    delay_ms: int | None = None  # from dialling it to its first byte
    missed_at: int = 0  # it was given a fair time, and did not answer
    silent: bool = False  # that miss was a wait, rather than a refused connection
    waited_at: int = 0  # when it was last given longer than a search usually gives it
    capabilities: str = ""  # as its last hello named them, between spaces

    @property
    def asleep(self) -> bool:
        """Trying it again is likely to cost a wait."""
        return self.silent and self.missed_at > self.seen_at

    @property
    def reachable(self) -> bool | None:
        """As of the last try; None if there has been none."""
        return self.reached_at >= self.missed_at if self.reached_at or self.missed_at else None

    def merged(self, other: "Sighting") -> "Sighting":
        """The newer of each thing that the two know."""
        older, newer = sorted((self, other), key=lambda each: each.reached_at)
        missed = other if other.missed_at >= self.missed_at else self
        return Sighting(
            seen_at=max(self.seen_at, other.seen_at),
            reached_at=newer.reached_at,
            route=newer.route,
            delay_ms=older.delay_ms if newer.delay_ms is None else newer.delay_ms,
            missed_at=missed.missed_at,
            silent=missed.silent,
            waited_at=max(self.waited_at, other.waited_at),
            capabilities=other.capabilities or self.capabilities,
        )


_COLUMNS = ", ".join(Sighting.__struct_fields__)


class Sightings:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def of(self, key: bytes) -> Sighting:
        rows = self._sql.rows(f"SELECT {_COLUMNS} FROM sightings WHERE key = ?", key)
        return Sighting(*rows[0]) if rows else Sighting()

    def add(self, news: dict[bytes, Sighting]) -> None:
        with self._sql.begin(write=True):
            for key, sighting in news.items():
                values = key, *structs.astuple(self.of(key).merged(sighting))
                self._sql.write(
                    f"REPLACE INTO sightings (key, {_COLUMNS}) VALUES ({', '.join('?' * len(values))})", *values
                )
            self._sql.write("DELETE FROM sightings WHERE key NOT IN (SELECT key FROM peers)")
