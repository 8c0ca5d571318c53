"""What a running daemon does unasked: answers peers, indexes, refreshes feeds, syncs mirrors and keepers."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator

from kith.api.folder_stores import expire_unused
from kith.api.indexing import read_places
from kith.api.mirrors import finish_syncs, start_syncs
from kith.api.node import Node
from kith.daemon.jobs import CancelledError, Jobs
from kith.daemon.pushing import Pusher
from kith.daemon.recognising import Recognising
from kith.daemon.watching import Watcher
from kith.errors import KithError, ModelError, RemovedError
from kith.home.config import ServeConfig
from kith.ingest.pipeline.embedding import embed_store, needs_embedding
from kith.ingest.sources.layout import Place
from kith.models.loading import load_embedder
from kith.models.names import is_ready
from kith.peers.client.outbox import run_errands
from kith.peers.server import derived
from kith.peers.server.hosting import Hosting
from kith.store.content import sources
from kith.store.content.sources import Source
from kith.store.store import Snapshot, Store
from kith.support.progress import Progress
from kith.support.times import now_ms

_RETRY_SECONDS = 300
_LONGEST_GREETING_PAUSE_SECONDS = 20

log = logging.getLogger("kith")


def _sources_of(snapshot: Snapshot) -> list[Source]:
    return sources.all_sources(snapshot.db)


class Service:
    def __init__(self, node: Node, config: ServeConfig) -> None:
        self._node, self._network, self._config = node, node.parts.network, config
        self.jobs = Jobs()
        self.hosting = Hosting(self._network, config)
        self._stopping, self._fresh_text = threading.Event(), threading.Event()
        self._due: dict[object, float] = {}
        self._errand_pause = self._greeting_pause = 1.0
        self._pusher = Pusher(self._network, config.sync_seconds, self._progress)
        self._recognising = Recognising(node.parts)
        self._threads = [
            threading.Thread(target=self._repeat, args=(work, pause), name=work.__name__, daemon=True)
            for work, pause in (
                (self._watch, 0.2),
                (self._embed, 0),
                (self._recognise, 1),
                (self._refresh, 1),
                (self._expire, 3600),
                (self._follow_network, 1),
                (self._keep_in_touch, 1),
                (self._sync, 1),
                (self._pusher.tend, 0.5),
                (self._follow_parts, 1),
            )
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._fresh_text.set()
        self.jobs.close()
        self.hosting.close()
        self._network.dialler.hang_up()
        deadline = time.monotonic() + 5
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _repeat(self, work: Callable[[], None], pause: float) -> None:
        while not self._stopping.is_set():
            try:
                work()
            except Exception as error:
                if not self._stopping.is_set():
                    log.error("%s", error, exc_info=not isinstance(error, KithError))
                    self._stopping.wait(10)
            self._stopping.wait(pause)

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise CancelledError

    def _until_paused(self, store: Store) -> Progress:
        def progress(stage: str, done: int, total: int) -> None:
            if self._stopping.is_set() or store.name in self.jobs.paused:
                raise CancelledError

        return progress

    def _is_due(self, work: object, every: float) -> bool:
        if due := self._due.get(work, 0) <= time.monotonic():
            self._due[work] = time.monotonic() + every
        return due

    def _stores(self) -> Iterator[Store]:
        catalogue = self._network.catalogue
        return filter(None, (catalogue.find(name) for name in catalogue.names() if name not in self.jobs.paused))

    def _sources(self) -> Iterator[tuple[Store, Source]]:
        for store in self._stores():
            with contextlib.suppress(KithError):
                yield from ((store, source) for source in store.polled(_sources_of))

    def _read(self, store: Store, places: list[Place]) -> None:
        try:
            read_places(self._node.parts, store, places, self._until_paused(store))
        except (CancelledError, RemovedError):
            return
        except KithError as error:
            log.warning("%s", error)
        self._fresh_text.set()

    def _watch(self) -> None:
        Watcher(self._stores, self._read, self._stopping).run()

    def _embed(self) -> None:
        mirrors = filter(None, map(self._network.mirrors.find, self._network.book.held.remotes()))
        for store in [*self._stores(), *mirrors]:
            if self._due.get(store.path, 0) <= time.monotonic():
                try:
                    if (state := store.polled_state()).embedded and is_ready(state.model):
                        load_embedder(state.model, self._node.config.providers)  # warm for the first search
                    if not needs_embedding(state):
                        continue
                    embed_store(store, self._node.config.providers, self._until_paused(store), patience=2)
                    if 0 < store.state().unembedded < state.unembedded:
                        self._fresh_text.set()
                except (CancelledError, RemovedError):
                    continue
                except KithError as error:
                    log.warning("%s", error)
                    pause = _RETRY_SECONDS if isinstance(error, ModelError) else _RETRY_SECONDS / 10
                    self._due[store.path] = time.monotonic() + pause
        self._fresh_text.wait(2)
        self._fresh_text.clear()

    def _recognise(self) -> None:
        """OCR waits for a store's vectors, unless its model is failing."""
        for store in self._stores():
            with contextlib.suppress(KithError):  # `_embed` reports a store that cannot be read
                failing = self._due.get(store.path, 0) > time.monotonic()
                settled = failing or not needs_embedding(store.polled_state())
                if settled and self._recognising.take_turn(store, self._until_paused(store)):
                    self._fresh_text.set()

    def _expire(self) -> None:
        for notice in expire_unused(self._node.parts):
            log.warning("%s", notice)

    def _refresh(self) -> None:
        for store, source in list(self._sources()):
            if source.kind == "url" and source.due_at <= now_ms() and self._is_due((store.path, source.name), 1):
                self._read(store, [Place(source.name)])

    def _follow_network(self) -> None:
        """After sleep, or on another network, all that is done with friends from time to time is due at once."""
        if self.hosting.refresh():
            self._errand_pause = self._greeting_pause = 1
            self._due.update(dict.fromkeys(("greet", "greet missing", "errands", "sync"), 0))
            self._pusher.renew_now()

    def _keep_in_touch(self) -> None:
        if self._is_due("greet", 3600):
            self.hosting.greet()
        elif self._is_due("greet missing", self._greeting_pause):  # soon at first: a network takes a while to come up
            self._greeting_pause = min(2 * self._greeting_pause, _LONGEST_GREETING_PAUSE_SECONDS)
            if self.hosting.greet_missing():
                self._due.update(dict.fromkeys(("errands", "sync"), 0))
        self._network.mirrors.delete_lapsed(self._network.book.held.remotes())
        if not self._network.book.outbox.waiting():
            self._errand_pause = 1
        elif self._is_due("errands", self._errand_pause):
            self._errand_pause = min(self._errand_pause * 1.3, _RETRY_SECONDS)
            run_errands(self._network, self._node.config.peer_timeout_seconds)

    def _follow_parts(self) -> None:
        derived.follow_all(self._network)

    def _sync(self) -> None:
        parts = self._node.parts
        if self._is_due("sync", self._config.sync_seconds) and parts.book.held.wanted_mirrors():
            for report in finish_syncs(parts, start_syncs(parts), False, self._progress):
                if report.error:
                    log.info("%s", report.error)
            self._fresh_text.set()
