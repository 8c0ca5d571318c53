"""Reads, cuts and analyses files on the other cores, ahead of the one thread that writes them to the store."""

import functools
import gc
import queue
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from msgspec import Struct, msgpack, structs

from kith.home.system.child import Child, ChildError, Parent
from kith.home.system.processes import core_count
from kith.ingest.extract.result import Extracted, Skipped
from kith.ingest.extract.sensitivity import is_private
from kith.ingest.pipeline import credentials, reader
from kith.ingest.pipeline.drafting import draft_of
from kith.ingest.pipeline.passwords import stated_passwords
from kith.store.content.draft import Draft
from kith.store.keyword_index.writing import TermMaker
from kith_protocol.manifest import MOST_PATH_CHARACTERS

WORTHWHILE_BYTES = 2_000_000  # less is done before a helper has started
_MOST_HELPERS = 4  # more would only wait for the writer
_BATCH_BYTES = 400_000
BATCH_FILES = 100
_BATCHES_AHEAD = 16  # enough to keep the helpers busy while the writer commits
_MOST_BYTES = 4_000_000  # of a file, and of a batch's text; what is larger is read in its turn, a document at a time


class Wanted(Struct, frozen=True):
    name: str  # tells the format
    location: bytes
    size: int
    path: str  # in the store, if it may be drafted ahead: it is new there, and cannot have to wait
    modified: int


class Prepared(Struct, frozen=True):
    documents: list[Extracted]
    skipped: list[Skipped]
    draft: Draft | None  # of the file itself, if it is one document; its text is left out, being that document's

    def found(self) -> Iterator[Extracted | Skipped]:
        yield from self.documents
        yield from self.skipped


class _Batch(Struct, frozen=True):
    language: str
    files: list[Wanted]


def read_ahead(files: Sequence[Wanted], language: str) -> Generator[Prepared | None, None, None]:
    """One answer for each file, in order. None leaves that file to the caller, as when a parser has crashed."""
    count = min(core_count(), _MOST_HELPERS)
    if count < 2 or len(files) < 2 or sum(each.size for each in files if each.size <= _MOST_BYTES) < WORTHWHILE_BYTES:
        yield from (None for _ in files)
        return
    with closing(_Helpers(count)) as helpers:
        ahead: deque[Future[list[Prepared | None]]] = deque()
        for batch in _batches(files):
            ahead.append(helpers.threads.submit(helpers.prepare, _Batch(language, batch)))
            if len(ahead) >= _BATCHES_AHEAD:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()


def _batches(files: Sequence[Wanted]) -> Iterator[list[Wanted]]:
    batch, size = list[Wanted](), 0
    for file in files:
        batch.append(file)
        size += file.size
        if size >= _BATCH_BYTES or len(batch) == BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Helpers:
    def __init__(self, count: int) -> None:
        self.threads = ThreadPoolExecutor(count, "reading")
        self._children = [Child(__name__, reader.MOST_MEMORY_BYTES) for _ in range(count)]
        self._idle: queue.SimpleQueue[Child] = queue.SimpleQueue()
        for child in self._children:
            self._idle.put(child)

    def prepare(self, batch: _Batch) -> list[Prepared | None]:
        child = self._idle.get()
        try:
            child.send(msgpack.encode(batch))
            return msgpack.decode(child.receive(reader.SECONDS_FOR_A_FILE), type=list[Prepared | None])
        except ChildError:
            return [None] * len(batch.files)
        finally:
            self._idle.put(child)

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        for child in self._children:  # so that no thread goes on waiting for one
            if process := child.process:
                process.kill()
        self.threads.shutdown()
        for child in self._children:
            child.close()


def _prepare(batch: _Batch, maker: TermMaker) -> Iterator[Prepared | None]:
    room = _MOST_BYTES
    for file in batch.files:
        found = _read(file, room) if file.size <= _MOST_BYTES else None
        if found is None:
            yield None
            continue
        documents = [each for each in found if isinstance(each, Extracted)]
        room -= sum(len(each.text) for each in documents)
        draft = _draft(file, documents[0], maker) if len(documents) == 1 else None
        yield Prepared(documents, [each for each in found if isinstance(each, Skipped)], draft)


def _read(file: Wanted, room: int) -> list[Extracted | Skipped] | None:
    """None if it holds more text than there is room for."""
    found = []
    for each in reader.read_here(file.name, file.location):
        found.append(each)
        room -= len(each.text) if isinstance(each, Extracted) else 0
        if room < 0:
            return None
    return found


def _draft(file: Wanted, found: Extracted, maker: TermMaker) -> Draft | None:
    """Only for a document that is sure to be saved, since later ones count on the words that it brings."""
    if not 0 < len(file.path) <= MOST_PATH_CHARACTERS or found.member or found.scans:
        return None
    name = file.name.rpartition("/")[2]
    if credentials.judge_name(name) or credentials.judge_text(name, found.text, found.type):
        return None
    if stated_passwords(found.text) or is_private(found.metadata):  # in a shared store it waits
        return None
    draft = draft_of(file.path, found, file.modified)
    return structs.replace(draft, text=b"", terms=maker.terms_of(draft.record, draft.chunks))


def _serve() -> None:
    parent = Parent()
    gc.set_threshold(100_000)  # a parser's many small objects would set off one collection after another
    maker_for = functools.cache(TermMaker)
    for request in parent.requests():
        batch = msgpack.decode(request, type=_Batch)
        parent.send(msgpack.encode(list(_prepare(batch, maker_for(batch.language)))))
        gc.collect(1)  # a few objects that refer to each other can hold megabytes of a parsed document


if __name__ == "__main__":
    _serve()
