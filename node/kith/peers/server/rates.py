"""How often a peer may ask. All keys without a grant share one allowance, since keys cost nothing to make."""

import threading
import time
from typing import NamedTuple

FRIEND_RATE, FRIEND_BURST = 200.0, 2000.0  # requests a second, and at once
STRANGER_RATE, STRANGER_BURST = 20.0, 100.0


class _Bucket(NamedTuple):
    tokens: float
    at: float


class Rates:
    """A token bucket for each friend, and one for all strangers."""

    def __init__(self) -> None:
        self._buckets: dict[bytes | None, _Bucket] = {}
        self._lock = threading.Lock()

    def allows(self, friend: bytes | None) -> bool:
        rate, burst = (FRIEND_RATE, FRIEND_BURST) if friend else (STRANGER_RATE, STRANGER_BURST)
        with self._lock:
            now = time.monotonic()
            left, then = self._buckets.get(friend, _Bucket(burst, now))
            left = min(burst, left + (now - then) * rate)
            allowed = left >= 1
            self._buckets[friend] = _Bucket(left - 1 if allowed else left, now)
            return allowed
