"""What this process has heard from each peer. Any thread may read it."""

import time

from msgspec import structs

from kith.access.book.sightings import Sighting
from kith.support.times import now_ms


class Lookout:
    def __init__(self) -> None:
        self._known: dict[bytes, Sighting] = {}
        self._stirred: dict[bytes, float] = {}

    def sightings(self) -> dict[bytes, Sighting]:
        return dict(self._known)

    def stirred(self, key: bytes) -> None:
        """A byte came from where the peer was dialled. That is reason to wait, though nothing is proved yet."""
        self._stirred[key] = time.monotonic()

    def stirred_since(self, key: bytes, moment: float) -> bool:
        return self._stirred.get(key, 0) >= moment

    def answered(self, key: bytes, route: str, delay: float | None = None) -> None:
        self._note(key, seen_at=now_ms(), reached_at=now_ms(), route=route)
        if delay is None:
            return
        # A peer that woke while it was being dialled is no further away than it was.
        known = self._known[key]
        woke_meanwhile = known.delay_ms is not None and known.missed_at > now_ms() - delay * 1000
        if not woke_meanwhile:
            self._note(key, delay_ms=round(delay * 1000))

    def called(self, key: bytes) -> None:
        self._note(key, seen_at=now_ms())

    def missed(self, key: bytes, *, silent: bool) -> None:
        self._note(key, missed_at=now_ms(), silent=silent)

    def _note(self, key: bytes, **changes: int | str) -> None:
        self._known[key] = structs.replace(self._known.get(key, Sighting()), **changes)
