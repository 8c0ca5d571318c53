"""A keeper's side: it holds the files that a kept store names, in whatever room its origin's text leaves."""

from pathlib import Path

from kith.access.book.kept import Kept
from kith.peers.mirror.receiving import NoRoomError
from kith.peers.network import Network
from kith.peers.originals.pieces import Gathering
from kith.store.content import originals
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.originals import File

_LEAST_COST_BYTES = 4096  # what any file takes on a disk


def path_of(network: Network, store: bytes, file: File) -> Path:
    return network.kept.originals_of(store) / file.digest.hex()


def tidy(network: Network, kept: Kept, *, wanted: bool = True) -> list[File]:
    """Delete the files that no longer belong, and return those that do. The smallest have the first claim on room."""
    chosen, copy = [], network.kept.find(kept)
    if copy and wanted:
        with copy.read() as snapshot:
            named = originals.offered(snapshot)
        room = _room(network, kept)
        for file in sorted(named, key=lambda file: (file.size, file.digest)):
            room -= max(file.size, _LEAST_COST_BYTES)
            if room >= 0 and file.size:
                chosen.append(file)
    digests = {file.digest.hex() for file in chosen}
    for path in network.kept.originals_of(kept.store).glob("*"):
        if path.name.removeprefix(".").removesuffix(".part") not in digests:
            path.unlink(missing_ok=True)
    return chosen


class Shelf:
    """An origin may send only the files that its last `stock` was told are lacking."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._expected: dict[bytes, tuple[bytes, set[File]]] = {}  # by origin: of one store at a time

    def answer(self, caller: bytes, request: wire.Stock | wire.Deposit) -> wire.Message:
        kept = self._network.book.kept.find(request.store)
        if not kept or kept.origin != caller or kept.evicted:
            return wire.Failure("refused")
        return self._stock(kept, request) if isinstance(request, wire.Stock) else self._deposit(kept, request)

    def _stock(self, kept: Kept, request: wire.Stock) -> wire.Lacking:
        chosen = sorted(tidy(self._network, kept, wanted=request.offered), key=lambda file: file.digest)
        later = (self._gathering(kept, file) for file in chosen if file.digest > request.after)
        lacking = [each for each in later if not each.target.exists()][: wire.MOST_LACKING]
        self._expected[kept.origin] = kept.store, {each.file for each in lacking}
        return wire.Lacking(tuple((each.file, each.offset()) for each in lacking))

    def _deposit(self, kept: Kept, request: wire.Deposit) -> wire.Done:
        gathering = self._gathering(kept, request.file)
        if gathering.target.exists():  # the request was sent twice
            return wire.Done()
        store, files = self._expected.get(kept.origin, (b"", set()))
        if store != kept.store or request.file not in files:
            raise NoRoomError
        if request.offset > gathering.offset():
            raise InvalidError("it left a piece out")
        gathering.add(request.offset, request.data)
        if request.offset + len(request.data) == request.file.size:
            gathering.finish()
        return wire.Done()

    def _gathering(self, kept: Kept, file: File) -> Gathering:
        return Gathering(file, path_of(self._network, kept.store, file))


def _room(network: Network, kept: Kept) -> int:
    copies, copy = network.kept, network.kept.find(kept)
    others = [each for each in network.book.kept.all(kept.origin) if each.store != kept.store]
    held = sum(copies.originals_size(each.store) for each in others)
    return copies.room_for(kept.store, kept.origin) - (copy.used_bytes() if copy else 0) - held
