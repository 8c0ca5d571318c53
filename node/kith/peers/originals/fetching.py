"""A reader's side: fetches a file into the home, and goes on from where it was cut off."""

import contextlib
import os
import shutil
import time
from collections import deque
from pathlib import Path

from kith.access import rules
from kith.access.book.held import Remote
from kith.errors import NotFoundError, RefusedError, UnavailableError
from kith.home.locks import turn
from kith.home.system.names import safe_file_name
from kith.peers.calls import Call, PeerError
from kith.peers.client.reading import dealing_with
from kith.peers.client.routing import Routing
from kith.peers.network import Network
from kith.peers.originals.pieces import Gathering, is_intact, patiently
from kith.support.progress import Progress
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import DocumentRecord
from kith_protocol.originals import PIECE_BYTES, File, file_of

_PIECES_IN_FLIGHT = 6
_SECONDS_FOR_A_PIECE = 60
_HASHED_BYTES_A_SECOND = 20e6  # a slow disk's: the whole file is checked before its first piece is sent
_KEPT_SECONDS = 30 * 86_400


def check_right(remote: Remote) -> None:
    if not remote.live:
        raise RefusedError(f"Your access to {remote.name} has ended. Ask for a new ticket.")
    if not rules.may_fetch_originals(remote.live):
        raise RefusedError(
            f"You may not fetch the files of {remote.name}, only their text. Ask for a ticket made with --originals."
        )


def place_for(network: Network, file: File, path: str) -> Path:
    """Where a fetched file lies. It keeps its name, as far as that is safe, so that the right program opens it."""
    return network.catalogue.home / "originals" / file.digest.hex()[:32] / safe_file_name(path.rpartition("/")[2])


def fetch_original(network: Network, remote: Remote, record: DocumentRecord, progress: Progress) -> tuple[Path, File]:
    """`record` must have been verified. Whatever is returned matches its digest."""
    with dealing_with(remote):
        if not (file := file_of(record)):
            raise NotFoundError(
                f"{remote.name} offers no original of {record.path}. Archives, mailboxes, web pages, what lies "
                "inside another file, and files with a part that is held back have none. "
                "If originals were allowed only lately, a mirror needs `kith sync` first."
            )
        target = place_for(network, file, record.path)
        if not is_intact(target, file):
            make_room(network, target, file, record.path)
            with turn(target.parent, "fetching", progress):
                if not is_intact(target, file):  # or another process has just fetched it
                    _Fetch(network, remote, record.path, Gathering(file, target), progress).run()
    os.utime(target.parent)
    return target, file


class _Fetch:
    def __init__(self, network: Network, remote: Remote, path: str, gathering: Gathering, progress: Progress) -> None:
        self._network, self._remote, self._path, self._progress = network, remote, path, progress
        self._gathering, self._file = gathering, gathering.file

    def run(self) -> None:
        resumed = self._gathering.offset() > 0
        try:
            self._gather()
        except InvalidError:
            if not resumed:
                raise
            self._gather()  # the fault may have been in what an earlier run left

    def _gather(self) -> None:
        """A lost connection is made again, for as long as each one brings something."""
        while True:
            start = self._gathering.offset()
            try:
                self._pull(start)
                return self._gathering.finish()
            except PeerError as error:
                if error.code or self._gathering.offset() == start:
                    raise

    def _pull(self, start: int) -> None:
        route = Routing(self._network, self._remote, self._network.config.peer_timeout_seconds).route()
        seconds = _SECONDS_FOR_A_PIECE + self._file.size / _HASHED_BYTES_A_SECOND

        def ask(offset: int) -> Call[wire.Fetched]:
            return route.call(wire.Fetch(self._remote.id, self._path, self._file, offset), wire.Fetched, seconds)

        def take(offset: int, call: Call[wire.Fetched]) -> None:
            first = [call]
            piece = patiently(lambda: (first.pop() if first else ask(offset)).reply()).data
            self._gathering.add(offset, piece)
            self._progress("fetching", offset + len(piece), self._file.size)

        flying: deque[tuple[int, Call[wire.Fetched]]] = deque()
        try:
            if not self._file.size:
                self._gathering.add(0, b"")
            for offset in range(start, self._file.size, PIECE_BYTES):
                flying.append((offset, ask(offset)))
                if (
                    offset == start or len(flying) == _PIECES_IN_FLIGHT
                ):  # the first goes alone, since it is the slow one
                    take(*flying.popleft())
            while flying:
                take(*flying.popleft())
        except PeerError as error:
            if error.code == "not-found":
                raise self._missing(route.keeper.name if route.keeper else "") from error
            if error.code == "refused":  # perhaps only the right to originals has ended; `locate` finds out which
                with contextlib.suppress(PeerError):
                    again = Routing(self._network, self._remote, _SECONDS_FOR_A_PIECE, always=True).route()
                    again.accept_grant(again.located.grant if again.located else b"")
            raise

    def _missing(self, keeper: str) -> UnavailableError:
        origin = self._remote.origin.name
        if keeper:
            return UnavailableError(
                f"{origin} is away, and {keeper} does not hold the file {self._path}. Try again later."
            )
        return UnavailableError(
            f"The file {self._path} has changed or gone since it was indexed, so {origin} does not send it. "
            "Try again once it has been indexed; if you mirror the store, after `kith sync`."
        )


def make_room(network: Network, target: Path, file: File, path: str) -> None:
    """Fetched files are a cache. The least recently used go, until the rest and the new one fit the limit."""
    limit, folder = network.config.original_limit_mb * 1_000_000, target.parent.parent
    if file.size > limit:
        raise UnavailableError(
            f"{path} is {file.size / 1e6:,.0f} MB, and the limit is {network.config.original_limit_mb:,}. "
            "Raise original_limit_mb in config.toml."
        )
    os.makedirs(folder, 0o700, exist_ok=True)
    room = limit - file.size
    others = [each for each in folder.iterdir() if each.is_dir() and each != target.parent]
    for each in sorted(others, key=lambda each: -each.stat().st_mtime):
        room -= sum(inner.stat().st_size for inner in each.iterdir())
        idle = time.time() - each.stat().st_mtime
        if idle > _KEPT_SECONDS or (room < 0 and idle > _SECONDS_FOR_A_PIECE and not _is_arriving(each)):
            shutil.rmtree(each, ignore_errors=True)


def _is_arriving(folder: Path) -> bool:
    return any(time.time() - each.stat().st_mtime < _SECONDS_FOR_A_PIECE for each in folder.glob(".*.part"))
