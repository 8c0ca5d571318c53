"""Runs OCR unasked, on each store whose text and vectors are up to date."""

import logging
import time
from pathlib import Path

from kith.api.indexing import recognise_places
from kith.api.parts import Parts
from kith.daemon.jobs import CancelledError
from kith.errors import KithError
from kith.home.locks import turn
from kith.ingest.indexing import IndexReport
from kith.store.content import scans
from kith.store.store import Snapshot, Store
from kith.support.progress import Progress

_TURN_SECONDS = 60  # for one store, before the next has its turn
_RETRY_SECONDS = 300  # for scans that could not be reached, as on an unplugged drive

log = logging.getLogger(__name__)


def _unfinished(snapshot: Snapshot) -> int:
    return scans.count_unfinished(snapshot.db)


class Recognising:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._stuck: dict[Path, tuple[int, float]] = {}  # how many scans were left, and when to try them again

    def take_turn(self, store: Store, progress: Progress) -> bool:
        """Returns whether it read anything, which is then for the caller to embed."""
        try:
            unfinished = store.polled(_unfinished)
            left, retry_at = self._stuck.get(store.path, (0, 0))
            if not unfinished or (unfinished == left and time.monotonic() < retry_at):
                return False
            with turn(store.path, "reading", progress):
                pass  # text comes first
            self._stuck[store.path] = unfinished, time.monotonic() + _RETRY_SECONDS
            report = IndexReport()
            recognise_places(self._parts, store, None, report, False, progress, _TURN_SECONDS)
            if report.recognised:
                del self._stuck[store.path]
            for notice in report.notices:
                log.warning("%s", notice)
            return bool(report.recognised)
        except CancelledError:
            self._stuck.pop(store.path, None)
        except KithError as error:
            log.warning("%s", error)
        return False
