"""Works through a store's waiting scans. Each result is saved at once, so the work resumes wherever it was cut off.

Recognised text joins its document when the file is read again, so it passes every rule that other text does.
"""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress

from kith.errors import KithError
from kith.home.locks import turn
from kith.ingest.extract.formats import ending_of, format_of
from kith.ingest.ocr.recognising import Original, Recogniser, Result
from kith.ingest.pipeline.mailboxes import known_messages
from kith.ingest.sources.changes import file_name
from kith.ingest.sources.layout import Place
from kith.ingest.sources.names import location_of
from kith.store.content import scans, sources
from kith.store.content.scans import File, Recognition
from kith.store.content.sources import Source
from kith.store.store import Store
from kith.support.progress import Progress

STAGE = "recognising"

_SECONDS_BETWEEN_READINGS = 20


class Stage:
    """One run of OCR on a store. `read_again` is given the places whose text has been recognised."""

    def __init__(
        self, store: Store, others: Sequence[Store], providers: Sequence[str], read_again: Callable[[list[Place]], None]
    ) -> None:
        self.recognised = 0  # pages and images that were looked at
        self._store, self._providers, self._read_again = store, providers, read_again
        self._others = others
        self._next_reading = time.monotonic() + _SECONDS_BETWEEN_READINGS

    def run(self, places: Sequence[Place] | None, progress: Progress, patience: float = math.inf) -> bool:
        """Recognise what waits in these places, or anywhere. Returns whether `patience`, in seconds, ran out first."""
        deadline, cut_short = time.monotonic() + patience, False
        with closing(self._results(self._waiting(places), progress)) as results:
            for key, found in results:
                with self._store.write() as snapshot:
                    scans.save(snapshot.db, key, found)
                self.recognised += 1
                if cut_short := time.monotonic() > deadline:
                    break
                if time.monotonic() > self._next_reading:
                    self._take_in()
        self._take_in()
        return cut_short

    def _results(self, waiting: dict[File, int], progress: Progress) -> Generator[Result, None, None]:
        """Processes take turns, a file each. Each result is yielded during the turn, to be saved before it ends."""
        done, total = 0, sum(waiting.values())
        donors = [store for store in self._others if _has_recognitions(store)] if waiting else []
        with closing(Recogniser(self._providers)) as recogniser:
            for file, count in waiting.items():
                progress(STAGE, done, total)
                with turn(self._store.path, STAGE, progress):
                    for within, result in enumerate(self._recognise(file, recogniser, donors), 1):
                        yield result
                        progress(STAGE, done + min(within, count), total)
                done += count

    def _waiting(self, places: Sequence[Place] | None) -> dict[File, int]:
        """How many scans wait in each file. Documents come before images, most of which are photos."""
        with self._store.read() as snapshot:
            waiting = scans.waiting_files(snapshot.db)
        if places is not None:
            named = {File(place.source, place.part) for place in places}
            waiting = {file: count for file, count in waiting.items() if not named.isdisjoint(_folders_of(file))}
        return {file: waiting[file] for file in sorted(waiting, key=lambda file: (_is_image(file), file))}

    def _recognise(self, file: File, recogniser: Recogniser, donors: Sequence[Store]) -> Iterator[Result]:
        with self._store.read() as snapshot:  # another process may have read them while this one waited its turn
            keys, source = scans.waiting_keys(snapshot.db, file), sources.find(snapshot.db, file.source)
            known = known_messages(snapshot.db, file, but_for=scans.waiting_paths(snapshot.db, file))
        if not source or not source.ocr:
            return
        for donor in donors:
            copies = _recognised_in(donor, keys)
            keys -= copies.keys()
            yield from copies.items()
        if keys and (original := _original(source, file)):
            yield from recogniser.recognise(original._replace(known=known), keys)

    def _take_in(self) -> None:
        """The files are marked as changed first, so any later pass reads them if this one is cut off."""
        began = time.monotonic()
        with self._store.read() as snapshot:
            ready = scans.any_read(snapshot.db)
        if ready:
            with self._store.write() as snapshot:
                files = scans.take_read(snapshot.db)
            self._read_again([Place(*file) for file in files])
        # A large mailbox takes long to read, which must not crowd out the recognising.
        self._next_reading = time.monotonic() + max(_SECONDS_BETWEEN_READINGS, 10 * (time.monotonic() - began))


def _folders_of(file: File) -> list[File]:
    """The file, and each folder above it up to its source's top."""
    names = file.name.split("/")
    return [File(file.source, "/".join(names[:depth])) for depth in range(len(names) + 1)]


def _is_image(file: File) -> bool:
    format = format_of(ending_of(file.name))
    return bool(format and format.module == "image")


def _has_recognitions(store: Store) -> bool:
    with suppress(KithError), store.read() as snapshot:
        return scans.any_recognitions(snapshot.db)
    return False


def _recognised_in(store: Store, keys: set[bytes]) -> dict[bytes, Recognition]:
    """What another store of this home has read of the same content. Its failures are not taken over."""
    with suppress(KithError), store.read() as snapshot:
        return {key: found for key, found in scans.recognitions(snapshot.db, keys).items() if not found.reason}
    return {}


def _original(source: Source, file: File) -> Original | None:
    """None for an address that does not answer now. Its scans go on waiting, as do those of a missing drive."""
    if source.kind != "url":
        return Original(file_name(source, file.name), location_of(source.location, file.name))
    from kith.ingest.sources.fetch import Fetcher, FetchError
    from kith.ingest.sources.web import as_file

    try:
        name, data = as_file(Fetcher().get(source.location.decode()))
    except FetchError:
        return None
    return Original(name, data=data)
