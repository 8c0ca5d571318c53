"""Keeps a search from showing what its files no longer say, even with no daemon.

This does no more than the daemon would do unasked: it reads the files that the rules admit, in the stores that are
being searched. It fetches no URL and agrees to nothing. A friend's search never comes here, and touches no file.
"""

import contextlib
import time
from collections.abc import Callable, Sequence
from functools import partial

from msgspec import structs

from kith.api.indexing import read_places
from kith.api.parts import Parts
from kith.api.stores import embed_waiting
from kith.errors import ConflictError, KithError
from kith.home.daemon_file import find_daemon
from kith.ingest.sources.layout import Place
from kith.ingest.staleness import FEW_FILES, MOST_FILES, Backlog, StaleFile, Stock, stale_files, stock_of
from kith.models.names import is_ready
from kith.search.results import Citation, Copy, SearchResult
from kith.store.content import documents
from kith.store.store import Store
from kith.support.progress import quiet
from kith.support.times import now_ms

_MOST_FILES_READ = 200  # by a search, besides its hits' files
_MOST_BYTES_READ = 16 << 20
_MOST_CHUNKS_EMBEDDED = 128
_MOST_SEARCHES = 4  # each may bring up further stale hits
PATIENCE_SECONDS = 2  # for another process that is indexing
_AGES = (("day", 86_400_000), ("hour", 3_600_000), ("minute", 60_000), ("second", 1000))


def search_afresh(parts: Parts, stores: Sequence[Store], embed: bool, run: Callable[[], SearchResult]) -> SearchResult:
    """Run a search of these own stores, among others, so that each of its hits is what its file now holds."""
    freshness = _Freshness(parts, stores, embed)
    freshness.look_for_changes()
    result = run()
    for _ in range(_MOST_SEARCHES - 1):
        if not freshness.read_again(freshness.stale_hits(result)):
            break
        result = run()
    else:
        freshness.leave_out(freshness.stale_hits(result), "too many hits have; `kith index` catches up")
    if not freshness.notices:
        return result
    citations = [
        structs.replace(each, also_in=tuple(filter(freshness.may_show, each.also_in)))
        for each in filter(freshness.may_show, result.citations)
    ]
    return structs.replace(result, citations=citations, notices=(*result.notices, *dict.fromkeys(freshness.notices)))


def refresh_document(parts: Parts, store: Store, id: str) -> None:
    """Read a document's file again if it has changed. If that cannot be done now, the stored text stands."""
    with store.read() as snapshot:
        stored = documents.with_id(snapshot, id)
    if stored and stored.source:
        freshness = _Freshness(parts, [store], embed=False)
        freshness.read_again(freshness.stale({store.name: [stored.record.path]}))


class _Freshness:
    def __init__(self, parts: Parts, stores: Sequence[Store], embed: bool) -> None:
        self.notices: list[str] = []
        self._left_out: set[tuple[str, str]] = set()  # hits, by store and path
        self._parts, self._embed = parts, embed
        self._stocks: dict[Store, Stock] = {}
        self._current: set[Store] = set()  # all of whose files have just been looked at
        for store in stores:
            with contextlib.suppress(KithError):  # the search itself reports a damaged store
                if (stock := store.polled(stock_of)).read:
                    self._stocks[store] = stock

    def look_for_changes(self) -> None:
        """Smallest store first, for as long as looking is cheap."""
        room, looks = MOST_FILES, self._parts.looks
        files = sum(stock.files for stock in self._stocks.values())
        large = files > FEW_FILES
        if large and find_daemon(self._parts.home):
            return
        for store, stock in sorted(self._stocks.items(), key=lambda pair: pair[1].files):
            room -= stock.files
            if room < 0:
                self._say_age(store, "has too many files to look for changes in each search")
            elif not large or looks.is_due(store):
                self._catch_up(store, looks.look(store, stock, self._is_shared(store), files))

    def may_show(self, hit: Citation | Copy) -> bool:
        return (hit.store, hit.path) not in self._left_out

    def stale_hits(self, result: SearchResult) -> dict[Store, list[StaleFile]]:
        paths: dict[str, list[str]] = {}
        for citation in result.citations:
            hits: list[Citation | Copy] = [citation, *citation.also_in]
            for hit in filter(self.may_show, hits):
                paths.setdefault(hit.store, []).append(hit.path)
        return self.stale(paths)

    def stale(self, paths: dict[str, list[str]]) -> dict[Store, list[StaleFile]]:
        unsure = (store for store in self._stocks if store.name in paths and store not in self._current)
        return {
            store: stale_files(store, self._stocks[store], paths[store.name], partial(self._is_shared, store))
            for store in unsure
        }

    def read_again(self, stale: dict[Store, list[StaleFile]]) -> bool:
        """Returns whether anything was read."""
        read = False
        for store, files in stale.items():
            # A large file that has only grown is a log or a mailbox, most likely, and its hit is still in it.
            growing = [file for file in files if file.grown and file.size > _MOST_BYTES_READ]
            self.notices += [
                f"{_shown(store, file)} has grown since it was read. Run `kith index`." for file in growing
            ]
            if due := [file for file in files if file not in growing]:
                failure = self._read(store, [file.place for file in due])
                self.leave_out({store: due if failure else []}, failure)
                read |= not failure
        return read

    def leave_out(self, stale: dict[Store, list[StaleFile]], why: str) -> None:
        for store, files in stale.items():
            for file in files:
                self._left_out |= {(store.name, path) for path in file.paths}
                self.notices.append(f"{_shown(store, file)} has changed and is left out, since {why}.")

    def _is_shared(self, store: Store) -> bool:
        return bool(self._parts.readers(store.name))

    def _catch_up(self, store: Store, backlog: Backlog) -> None:
        if not backlog.complete:
            self._say_age(store, "has too many files to look for changes in each search")
        elif backlog.files > _MOST_FILES_READ or backlog.bytes > _MOST_BYTES_READ:
            self._say_age(store, f"is behind on {backlog.files:,} of its files")
        elif backlog.places and (failure := self._read(store, backlog.places)):
            self._say_age(store, f"is behind on {backlog.files:,} of its files, and {failure}")
        else:
            self._current.add(store)

    def _read(self, store: Store, places: list[Place]) -> str:
        """Returns why the places could not be read; empty if they were."""
        deadline = time.monotonic() + PATIENCE_SECONDS

        def impatient(stage: str, done: int, total: int) -> None:
            if stage == "waiting" and time.monotonic() > deadline:
                raise ConflictError("Another kith process is indexing.")

        try:
            self.notices += read_places(self._parts, store, places, impatient).notices
            state = store.state()
            if self._embed and 0 < state.unembedded <= _MOST_CHUNKS_EMBEDDED and is_ready(state.model):
                embed_waiting(self._parts, store, quiet)
        except ConflictError:
            return "another kith process is indexing"
        except (KithError, OSError):
            return "the store cannot be written"
        return ""

    def _say_age(self, store: Store, trouble: str) -> None:
        if self._parts.looks.watched or find_daemon(self._parts.home):
            return
        read_at = min(source.read_at for source in self._stocks[store].read) or store.state().seq
        self.notices.append(
            f"{store.name} was indexed {_ago(read_at)}, and {trouble}. Run `kith index`, or keep `kith serve` running."
        )


def _shown(store: Store, file: StaleFile) -> str:
    return f"{store.name}:/{file.place.source}/{file.place.part}".rstrip("/")


def _ago(moment: int) -> str:
    age = now_ms() - moment
    unit, length = next((each for each in _AGES if age >= 2 * each[1]), _AGES[-1])
    return f"{age // length} {unit}s ago" if age >= 2 * length else "a moment ago"
