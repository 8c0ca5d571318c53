"""An origin sends a keeper the files that it lacks, so that they can be fetched while the origin sleeps."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from kith.peers.network import Network
from kith.peers.originals.offering import locations_of, offers_originals
from kith.peers.originals.pieces import PieceReader, patiently
from kith.store.content import originals
from kith.store.store import Store
from kith.support.progress import Progress
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.originals import PIECE_BYTES

M = TypeVar("M", bound=wire.Message)


class Send(Protocol):
    def __call__(self, request: wire.Message, kind: type[M], /) -> M: ...


def stock_keeper(network: Network, store: Store, id: bytes, send: Send, progress: Progress) -> int:
    """Returns how many bytes were sent. Once nobody may fetch the files, the keeper is told to delete them."""
    with store.read() as snapshot:
        named = set(originals.offered(snapshot))
    if not named:
        return 0
    offered, after, sent, reader = offers_originals(network.book, id), b"", 0, PieceReader()
    while lacking := send(wire.Stock(id, offered, after), wire.Lacking).files:
        for file, start in lacking:
            if not offered or file.digest <= after:
                raise InvalidError("it asked for a file that it was not offered")
            after, locations = file.digest, locations_of(network, store, id, file) if file in named else []
            for offset in range(start, file.size if locations else 0, PIECE_BYTES):
                if (piece := reader.read(file, offset, locations)) is None:
                    break  # it has changed; the next index signs what it has become
                progress("sending originals", offset, file.size)
                patiently(_sending(send, wire.Deposit(id, file, offset, piece)))
                sent += len(piece)
    return sent


def _sending(send: Send, request: wire.Deposit) -> Callable[[], wire.Done]:
    return lambda: send(request, wire.Done)
