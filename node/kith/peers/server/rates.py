"""How often a peer may ask. All keys without a grant share one allowance, since keys cost nothing to make."""

import threading
import time

FRIEND_RATE, FRIEND_BURST = 200.0, 2000.0  # requests a second, and at once
STRANGER_RATE, STRANGER_BURST = 20.0, 100.0


class Rates:
    def __init__(self) -> None:
        self._left: dict[bytes | None, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def allows(self, friend: bytes | None) -> bool:
        rate, burst = (FRIEND_RATE, FRIEND_BURST) if friend else (STRANGER_RATE, STRANGER_BURST)
        with self._lock:
            now = time.monotonic()
            left, then = self._left.get(friend, (burst, now))
            left = min(burst, left + (now - then) * rate)
            self._left[friend] = left - (left >= 1), now
            return left >= 1
