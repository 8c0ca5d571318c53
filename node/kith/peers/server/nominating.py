"""Answers a friend's query with a store's best chunks, and the counts that the friend needs to rank them."""

from kith.models.loading import load_card
from kith.models.names import NO_MODEL, is_ready
from kith.peers.keepers.copies import card_of
from kith.peers.network import Network
from kith.peers.server.locating import Served
from kith.search.nominate import Probe, depth_for_peer, keyword_leg, nominate
from kith.search.nomination_messages import write_nomination
from kith.search.query import Question, parse_query
from kith.search.query_vectors import Probes, scale_of
from kith.store.store import Snapshot
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.keys import verified
from kith_protocol.tickets import Contact


def nominated(network: Network, served: Served, snapshot: Snapshot, request: wire.Ask) -> wire.Nominated:
    """A keeper runs no model, so it matches meaning only if the request brings a vector."""
    state = snapshot.state
    question = Question(parse_query(request.query), request.mode, request.filters, request.limit, request.documents)
    probes, vector = Probes(question, network.config.providers), request.vectors.get(state.fingerprint)
    has_model = bool(state.embedded) and state.model != NO_MODEL and is_ready(state.model)
    card = card_of(served.kept) if served.kept else load_card(state.model) if has_model else None
    if has_model and not vector:
        probes.start_for(state)
    leg = keyword_leg(snapshot, question, depth_for_peer(request.limit))
    probe = None
    if vector and card and state.embedded:
        if len(vector) != card.dimensions:
            raise InvalidError("its vector is not of this model")
        probe = Probe(vector, scale_of(card, question))
    elif has_model:
        probe = probes.for_store(state)[0]
    return wire.Nominated(
        grant=served.grants[0].id,
        contact=verified(network.contact(), Contact).seq,
        keepers=network.book.keepers.seq(request.store),
        **write_nomination(leg, nominate(leg, probe)),
    )
