"""What this process has heard from each peer. It imports nothing heavy, and any thread may read it."""

import time

from msgspec import Struct, structs

from kith.support.times import now_ms


class Sighting(Struct, frozen=True):
    """Times are in ms since 1970, and 0 means never."""

    seen_at: int = 0  # it answered or called, and Noise proved its key
    reached_at: int = 0  # it answered
    missed_at: int = 0  # it was tried, and gave no sign of life
    route: str | None = None  # by which it last answered: `direct` or `relayed`
    delay_ms: int | None = None  # from dialling it to its first byte


class Sightings:
    def __init__(self) -> None:
        self._known: dict[bytes, Sighting] = {}
        self._stirred: dict[bytes, float] = {}

    def all(self) -> dict[bytes, Sighting]:
        return dict(self._known)

    def stirred(self, key: bytes) -> None:
        """A byte came from where the peer was dialled. That is reason to wait, though nothing is proved yet."""
        self._stirred[key] = time.monotonic()

    def stirred_since(self, key: bytes, moment: float) -> bool:
        return self._stirred.get(key, 0) >= moment

    def answered(self, key: bytes, route: str, delay: float | None = None) -> None:
        self._note(key, seen_at=now_ms(), reached_at=now_ms(), missed_at=0, route=route)
        if delay is not None:
            self._note(key, delay_ms=round(delay * 1000))

    def called(self, key: bytes) -> None:
        self._note(key, seen_at=now_ms())

    def missed(self, key: bytes) -> None:
        self._note(key, missed_at=now_ms())

    def _note(self, key: bytes, **changes: int | str) -> None:
        self._known[key] = structs.replace(self._known.get(key, Sighting()), **changes)
