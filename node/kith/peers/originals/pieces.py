"""Reads and gathers an original piece by piece, in bounded memory, and lets nothing but the signed bytes through."""

import contextlib
import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from kith.home.system.files import flush_to_disk, private_opener
from kith.ingest.sources.originals import open_regular
from kith.peers.calls import PeerError
from kith_protocol.cid import digest
from kith_protocol.errors import InvalidError
from kith_protocol.originals import PIECE_BYTES, File

Location = bytes | Path

T = TypeVar("T")

_FILES_REMEMBERED = 16
_MOST_WAITS = 50
_WAIT_SECONDS = 0.1


class PieceReader:
    """A file is hashed whole before its first piece leaves, and each piece is checked against that pass as it is read.

    So it does not matter what its path has become since, or becomes in the middle.
    """

    def __init__(self) -> None:
        self._digests: dict[File, list[bytes]] = {}
        self._lock = threading.Lock()

    def read(self, file: File, offset: int, locations: Iterable[Location]) -> bytes | None:
        """None if the bytes are at none of these places."""
        if offset % PIECE_BYTES or offset >= file.size:
            raise InvalidError("it asked for a piece that the file does not have")
        for location in locations:
            with contextlib.suppress(OSError), open_regular(location) as opened:
                if os.fstat(opened.fileno()).st_size == file.size and (digests := self._digests_of(file, location)):
                    opened.seek(offset)
                    if digest(piece := opened.read(PIECE_BYTES)) == digests[offset // PIECE_BYTES]:
                        return piece
        return None

    def _digests_of(self, file: File, location: Location) -> list[bytes] | None:
        if known := self._digests.get(file):
            return known
        whole, digests = hashlib.sha256(), []
        with open_regular(location) as opened:
            for _ in range(0, file.size, PIECE_BYTES):
                whole.update(piece := opened.read(PIECE_BYTES))
                digests.append(digest(piece))
        if whole.digest() != file.digest:
            return None
        with self._lock:
            self._digests = dict([*self._digests.items(), (file, digests)][-_FILES_REMEMBERED:])
        return digests


def patiently(send: Callable[[], T]) -> T:
    """On a fast link, pieces outrun the rate at which a peer may be asked. Then the next one waits its turn."""
    for _ in range(_MOST_WAITS):
        try:
            return send()
        except PeerError as error:
            if error.code != "busy":
                raise
            time.sleep(_WAIT_SECONDS)
    return send()


def is_intact(path: Path, file: File) -> bool:
    with contextlib.suppress(FileNotFoundError), open_regular(path) as opened:
        return hashlib.file_digest(opened, "sha256").digest() == file.digest
    return False


class Gathering:
    """An original on its way into a folder. It gets its real name only once all of it matches its digest."""

    def __init__(self, file: File, target: Path) -> None:
        self.file, self.target = file, target
        self.partial = target.with_name(f".{file.digest.hex()}.part")

    def offset(self) -> int:
        """From where to go on. A piece that was cut short is fetched again."""
        with contextlib.suppress(FileNotFoundError):
            size = min(self.partial.stat().st_size, self.file.size - 1)
            return max(size - size % PIECE_BYTES, 0)
        return 0

    def add(self, offset: int, piece: bytes) -> None:
        if len(piece) != min(PIECE_BYTES, self.file.size - offset):
            raise InvalidError("a piece of its file has the wrong size")
        os.makedirs(self.target.parent, 0o700, exist_ok=True)
        with open(self.partial, "ab", opener=private_opener) as partial:
            partial.truncate(offset)
            partial.write(piece)

    def finish(self) -> None:
        if not is_intact(self.partial, self.file):
            self.partial.unlink(missing_ok=True)
            raise InvalidError("its file is not what was signed")
        with open(self.partial, "ab") as partial:
            flush_to_disk(partial)
        os.replace(self.partial, self.target)
