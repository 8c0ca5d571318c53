"""Reads files. Parsers run in a kept child process, so that one that crashes or hangs costs only its file."""

import io
import os
from collections import deque
from collections.abc import Iterator
from typing import cast

from msgspec import Struct, msgpack

from kith.home.system.child import Child, ChildError, Parent
from kith.home.system.disk import is_only_in_the_cloud, openable
from kith.home.system.links import open_without_links
from kith.ingest.extract import extract, needs_parser
from kith.ingest.extract.result import Extracted, Ledger, Skipped
from kith.ingest.extract.scans import viewing
from kith.ingest.pipeline.pictures import Picture, Wanted, viewer_for

SECONDS_FOR_A_FILE = 60.0
SECONDS_FOR_A_MEGABYTE = 6.0  # a megabyte of a zipped workbook is some 200,000 cells
MOST_MEMORY_BYTES = 3 << 30
_FAULTS = {
    "crashed": "its parser crashed",
    "timeout": "its parser hung",
    "too-large": "reading it takes too much memory",
}


class _Job(Struct):
    name: str
    location: bytes
    data: bytes | None
    wanted: Wanted | None = None  # scans to draw, in place of documents
    known: dict[str, str] | None = None  # as in a `Ledger`


class _Found(Struct):
    """With none of these, the file is done."""

    document: Extracted | None = None
    skipped: Skipped | None = None
    picture: Picture | None = None
    digests: dict[str, str] | None = None  # for a `Ledger` to note


def _extract(job: _Job, ledger: Ledger | None = None) -> Iterator[Extracted | Skipped]:
    try:
        if job.data is None and is_only_in_the_cloud(job.location):
            yield Skipped("unreadable", "it is only in the cloud, and indexing downloads nothing")
            return
        with open_without_links(job.location) if job.data is None else io.BytesIO(job.data) as file:
            yield from extract(job.name, file, ledger)
    except OSError as error:
        yield Skipped("unreadable", error.strerror or "")


def read_here(name: str, location: bytes) -> Iterator[Extracted | Skipped]:
    """In this very process, which must be one that may crash."""
    return _extract(_Job(name, location, None))


class Reader:
    def __init__(self) -> None:
        self._child = Child(__name__, MOST_MEMORY_BYTES)

    def read(
        self, name: str, location: bytes = b"", data: bytes | None = None, ledger: Ledger | None = None
    ) -> Iterator[Extracted | Skipped]:
        """The documents in the file at `location`, or in `data`. `name` tells the format."""
        job = _Job(name, location, data, known=ledger.known if ledger else None)
        return cast(Iterator[Extracted | Skipped], self._in_child(job, ledger)) if needs_parser(name) else _extract(job)

    def draw(
        self, name: str, location: bytes, data: bytes | None, known: dict[str, str] | None, wanted: Wanted
    ) -> Iterator[Picture | Skipped]:
        """The wanted scans of a file. A `Skipped` comes last, if the parser crashed or hung."""
        return cast(Iterator[Picture | Skipped], self._in_child(_Job(name, location, data, wanted, known)))

    def close(self) -> None:
        self._child.close()

    def _in_child(self, job: _Job, ledger: Ledger | None = None) -> Iterator[Extracted | Skipped | Picture]:
        done = False
        try:
            size = os.path.getsize(openable(job.location)) if job.data is None else len(job.data)
            self._child.send(msgpack.encode(job))
            while not done:
                reply = self._child.receive(SECONDS_FOR_A_FILE + SECONDS_FOR_A_MEGABYTE * size / 1e6)
                found = msgpack.decode(reply, type=_Found)
                if each := found.document or found.skipped or found.picture:
                    yield each
                elif ledger and found.digests is not None:
                    ledger.note(found.digests)
                else:
                    done = True
        except ChildError as error:
            yield Skipped(error.fault, _FAULTS[error.fault])
        except OSError as error:
            yield Skipped("unreadable", error.strerror or "")
        finally:
            if not done:
                self.close()


def _serve() -> None:
    parent = Parent()

    def send(found: _Found) -> None:
        parent.send(msgpack.encode(found))

    for request in parent.requests():
        job = msgpack.decode(request, type=_Job)
        if job.wanted:
            with viewing(viewer_for(job.wanted, lambda picture: send(_Found(picture=picture)))):
                deque(_extract(job, Ledger(job.known or {})), maxlen=0)
        else:
            ledger = None if job.known is None else Ledger(job.known, lambda digests: send(_Found(digests=digests)))
            for found in _extract(job, ledger):
                send(_Found(document=found) if isinstance(found, Extracted) else _Found(skipped=found))
        send(_Found())


if __name__ == "__main__":
    _serve()
