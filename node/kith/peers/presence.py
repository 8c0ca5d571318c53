"""Who is awake, and so how long a search waits for each peer's first sign of life."""

import contextlib
from collections.abc import Callable

from msgspec import structs

from kith.access.book import TrustBook
from kith.access.book.sightings import Sighting
from kith.errors import KithError
from kith.support.times import now_ms

_USUAL_SHARE = 0.07  # of the deadline: 0.35 s of the default 5
_LEAST_USUAL_SECONDS = 0.35
_LONG_SHARE = 0.3
_LONG_WAIT_EVERY_MS = 3_600_000  # so that a friend who has moved to a slow network is not taken to sleep for ever
_LEAST_SECONDS = 0.004
_STALE_MS = 60_000


class Presence:
    """Joins what this process has heard with what the trust book remembers."""

    def __init__(self, book: TrustBook, heard: Callable[[], dict[bytes, Sighting]]) -> None:
        self._book, self._heard = book, heard
        self._saved: dict[bytes, Sighting] = {}

    def of(self, key: bytes) -> Sighting:
        return self._book.sightings.of(key).merged(self._heard().get(key, Sighting()))

    def patience(self, key: bytes, deadline: float, spare: float = 0) -> float:
        """In seconds. A peer that was asleep is still dialled, but waited for only as long as it usually takes.

        `spare` is a wait too short for the user to notice beside the rest of the command.
        """
        sighting = self.of(key)
        expected = 2 * (sighting.delay_ms or 0) / 1000
        usual = max(_USUAL_SHARE * deadline, _LEAST_USUAL_SECONDS) + expected
        if not sighting.asleep:
            # Of a peer that has never been dialled, nothing says how far away it is.
            return usual if sighting.reached_at else max(usual, _LONG_SHARE * deadline)
        if abs(now_ms() - sighting.waited_at) > _LONG_WAIT_EVERY_MS:
            self.note(key, Sighting(waited_at=now_ms()))
            return max(usual, _LONG_SHARE * deadline)
        return min(expected + spare + _LEAST_SECONDS, usual)

    def save(self) -> None:
        """Write down what has changed. That a peer is still there is written only once a minute."""
        news = {key: each for key, each in self._heard().items() if _is_news(self._saved.get(key), each)}
        if news:
            with contextlib.suppress(KithError):  # a full disk must not fail a search
                self._book.sightings.add({key: self._with_first_wait(key, each) for key, each in news.items()})
            self._saved |= news

    def note(self, key: bytes, sighting: Sighting) -> None:
        with contextlib.suppress(KithError):
            self._book.sightings.add({key: sighting})

    def _with_first_wait(self, key: bytes, sighting: Sighting) -> Sighting:
        """The hour before the next long wait runs from when a peer falls asleep."""
        if sighting.asleep and not self._book.sightings.of(key).asleep:
            return structs.replace(sighting, waited_at=sighting.missed_at)
        return sighting


def _is_news(saved: Sighting | None, heard: Sighting) -> bool:
    if not saved or (saved.asleep, saved.reachable, saved.route) != (heard.asleep, heard.reachable, heard.route):
        return True
    return heard.seen_at - saved.seen_at > _STALE_MS
