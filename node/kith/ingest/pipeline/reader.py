"""Reads files. Parsers run in a kept child process, so that one that crashes or hangs costs only its file."""

import contextlib
import io
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import IO, cast

from msgspec import Struct, msgpack

from kith.ingest.extract import extract, needs_parser
from kith.ingest.extract.result import Extracted, Skipped
from kith.ingest.extract.scans import viewing
from kith.ingest.pipeline.pictures import Picture, Wanted, viewer_for

SECONDS_FOR_A_FILE = 60.0
SECONDS_FOR_A_MEGABYTE = 3.0
MOST_MEMORY_BYTES = 3 << 30


class _Job(Struct):
    name: str
    location: bytes
    data: bytes | None
    wanted: Wanted | None = None  # scans to draw, in place of documents


class _Found(Struct):
    """With none of these, the file is done."""

    document: Extracted | None = None
    skipped: Skipped | None = None
    picture: Picture | None = None


def _extract(job: _Job) -> Iterator[Extracted | Skipped]:
    try:
        with open(job.location, "rb") if job.data is None else io.BytesIO(job.data) as file:
            yield from extract(job.name, file)
    except OSError as error:
        yield Skipped("unreadable", error.strerror or "")


def _send(pipe: IO[bytes], value: Struct) -> None:
    data = msgpack.encode(value)
    pipe.write(len(data).to_bytes(4))
    pipe.write(data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    size = int.from_bytes(pipe.read(4))
    data = pipe.read(size)
    return data if len(data) == size else b""


class Reader:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._deadline: float | None = None

    def read(self, name: str, location: bytes = b"", data: bytes | None = None) -> Iterator[Extracted | Skipped]:
        """The documents in the file at `location`, or in `data`. `name` tells the format."""
        job = _Job(name, location, data)
        return cast(Iterator[Extracted | Skipped], self._in_child(job)) if needs_parser(name) else _extract(job)

    def draw(self, name: str, location: bytes, data: bytes | None, wanted: Wanted) -> Iterator[Picture | Skipped]:
        """The wanted scans of a file. A `Skipped` comes last, if the parser crashed or hung."""
        return cast(Iterator[Picture | Skipped], self._in_child(_Job(name, location, data, wanted)))

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            with contextlib.suppress(OSError):
                child.communicate()

    def _in_child(self, job: _Job) -> Iterator[Extracted | Skipped | Picture]:
        child, done = self._child or self._start(), False
        assert child.stdin and child.stdout
        try:
            size = os.path.getsize(job.location) if job.data is None else len(job.data)
            _send(child.stdin, job)
            while not done:
                self._deadline = deadline = time.monotonic() + SECONDS_FOR_A_FILE + SECONDS_FOR_A_MEGABYTE * size / 1e6
                reply, self._deadline = _receive(child.stdout), None
                if not reply:
                    late = time.monotonic() > deadline
                    yield Skipped("timeout", "its parser hung") if late else Skipped("crashed", "its parser crashed")
                    return
                found = msgpack.decode(reply, type=_Found)
                if each := found.document or found.skipped or found.picture:
                    yield each
                done = not each
        except OSError as error:
            yield Skipped("unreadable", error.strerror or "")
        finally:
            if not done:
                self.close()

    def _start(self) -> "subprocess.Popen[bytes]":
        # -P: the folder that the user stands in may hold anything, and must not be on the module path.
        command = [sys.executable, "-P", "-m", "kith.ingest.pipeline.reader"]
        self._child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        threading.Thread(target=self._watch, args=(self._child,), daemon=True).start()
        return self._child

    def _watch(self, child: "subprocess.Popen[bytes]") -> None:
        while self._child is child:
            if (deadline := self._deadline) and time.monotonic() > deadline:
                child.kill()
            time.sleep(0.1)


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # parsers print
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with contextlib.suppress(ValueError, OSError):  # a tighter limit may be set already
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_BYTES, MOST_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while request := _receive(sys.stdin.buffer):
        job = msgpack.decode(request, type=_Job)
        if job.wanted:
            with viewing(viewer_for(job.wanted, lambda picture: _send(replies, _Found(picture=picture)))):
                deque(_extract(job), maxlen=0)
        else:
            for found in _extract(job):
                _send(replies, _Found(found, None) if isinstance(found, Extracted) else _Found(None, found))
        _send(replies, _Found())


if __name__ == "__main__":
    _serve()
