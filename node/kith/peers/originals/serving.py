"""Answers a reader's request for a piece of a file, at its origin or a keeper."""

from collections.abc import Sequence

from kith.access import rules
from kith.peers.network import Network
from kith.peers.originals import shelf
from kith.peers.originals.offering import locations_of
from kith.peers.originals.pieces import Location, PieceReader
from kith.peers.server.locating import authorise
from kith.store.content import documents
from kith_protocol import messages as wire
from kith_protocol.originals import file_of


def serve_piece(
    network: Network, reader: PieceReader, caller: bytes, request: wire.Fetch
) -> wire.Fetched | wire.Failure:
    served = authorise(network, caller, request.store)
    if not rules.may_fetch_originals(served.grants):
        return wire.Failure("refused")
    with served.store.read() as snapshot:
        stored = documents.find(snapshot, request.reference)
    if not stored or file_of(stored.record) != request.file:
        return wire.Failure("not-found")
    locations: Sequence[Location]
    if served.kept:
        locations = [shelf.path_of(network, request.store, request.file)]
    else:
        locations = locations_of(network, served.store, request.store, request.file)
    piece = reader.read(request.file, request.offset, locations)
    return wire.Failure("not-found") if piece is None else wire.Fetched(piece)
