"""Keeps stores up to date from inside a process that is not the daemon, such as `kith mcp`."""

import logging
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from kith.api.indexing import read_places
from kith.api.node import Node
from kith.api.stores import embed_waiting
from kith.daemon.jobs import CancelledError
from kith.daemon.recognising import Recognising
from kith.daemon.watching import Watcher
from kith.errors import KithError, RemovedError
from kith.home.daemon_file import find_daemon
from kith.ingest.sources.layout import Place
from kith.store.store import Store

_RETRY_SECONDS = 10
_STOP_SECONDS = 2

log = logging.getLogger(__name__)


@contextmanager
def keep_up(node: Node, stores: Collection[str] = ()) -> Iterator[None]:
    """Watch, read, embed and recognise the files of these own stores, or of all, whenever no daemon does.

    It fetches no URL, answers no peer, and lets nothing in that waits for the owner's consent.
    """
    upkeep = _Upkeep(node, stores)
    threads = [
        threading.Thread(target=upkeep.repeat, args=(work,), daemon=True) for work in (upkeep.watch, upkeep.embed)
    ]
    for thread in threads:
        thread.start()
    node.parts.looks.watched = True
    try:
        yield
    finally:
        node.parts.looks.watched = False
        upkeep.stop()
        for thread in threads:
            thread.join(_STOP_SECONDS)


class _Upkeep:
    def __init__(self, node: Node, names: Collection[str]) -> None:
        self._parts, self._names = node.parts, names
        self._stopping, self._fresh_text = threading.Event(), threading.Event()
        self._recognising = Recognising(node.parts)

    def stop(self) -> None:
        self._stopping.set()
        self._fresh_text.set()

    def repeat(self, work: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                work()
            except CancelledError:
                return
            except RemovedError:
                self._fresh_text.set()  # the other stores have yet to have their turn
            except Exception as error:  # the thread must outlive a full disk, and a fault in kith
                log.error("%s", error, exc_info=not isinstance(error, KithError))
                self._stopping.wait(_RETRY_SECONDS)

    def watch(self) -> None:
        Watcher(self._stores, self._read, self._stopping).run()

    def embed(self) -> None:
        self._fresh_text.wait()
        self._fresh_text.clear()
        for store in self._stores():
            embed_waiting(self._parts, store, self._progress)
        for store in self._stores():
            if self._recognising.take_turn(store, self._progress):
                self._fresh_text.set()

    def _stores(self) -> list[Store]:
        catalogue = self._parts.catalogue
        if self._stopping.is_set() or find_daemon(self._parts.home):
            return []
        names = (name for name in catalogue.names() if not self._names or name in self._names)
        return [store for name in names if (store := catalogue.find(name))]

    def _read(self, store: Store, places: list[Place]) -> None:
        try:
            read_places(self._parts, store, places, self._progress)
        except RemovedError:
            return
        except KithError as error:
            log.warning("%s", error)
        self._fresh_text.set()

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise CancelledError
