"""Answers a friend's query with a store's best chunks, and the counts that the friend needs to rank them."""

import math
from itertools import chain, repeat

from kith.models.loading import load_card
from kith.models.names import NO_MODEL, is_ready
from kith.peers.keepers.copies import card_of
from kith.peers.network import Network
from kith.peers.server.locating import Served
from kith.search.nominate import Probe, depth_for, keyword_leg, nominate
from kith.search.query import Question, parse_query
from kith.search.query_vectors import Probes, scale_of
from kith.store.store import Snapshot
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.keys import verified
from kith_protocol.messages import MILLIONTHS
from kith_protocol.tickets import Contact


def nominated(network: Network, served: Served, snapshot: Snapshot, request: wire.Ask) -> wire.Nominated:
    """A keeper runs no model, so it matches meaning only if the request brings a vector."""
    state = snapshot.state
    question = Question(parse_query(request.query), request.mode, request.filters, request.limit)
    probes, vector = Probes(question, network.config.providers), request.vectors.get(state.fingerprint)
    has_model = bool(state.embedded) and state.model != NO_MODEL and is_ready(state.model)
    card = card_of(served.kept) if served.kept else load_card(state.model) if has_model else None
    if has_model and not vector:
        probes.start_for(state)
    leg = keyword_leg(snapshot, question, depth_for(request.limit))
    probe = None
    if vector and card and state.embedded:
        probe = Probe(vector, scale_of(card, question))
    elif has_model:
        probe = probes.for_store(state)[0]
    try:
        found = nominate(leg, probe)
    except ValueError:
        raise InvalidError("its vector is not of this model") from None
    # Row numbers would tell how many documents there have been.
    places = {document: place for place, document in enumerate(found.documents.tolist())}
    columns = (
        found.chunks,
        found.documents,
        found.text_keys,
        found.lengths,
        found.frequencies,
        found.cosines,
        found.literals,
    )
    candidates = tuple(
        wire.Candidate(
            chunk, places[document], key, length, bytes(counts), _millionths(cosine), min(literals, 128), own
        )
        for chunk, document, key, length, counts, cosine, literals, own in zip(
            *(each.tolist() for each in columns),
            chain(map(found.vector, range(depth_for(1).nominees)), repeat(b"")),
            strict=False,
        )
    )
    scale = found.scale and (found.scale.unrelated, found.scale.related, found.scale.weight)
    return wire.Nominated(
        grant=served.grants[0].id,
        contact=verified(network.contact(), Contact).seq,
        language=state.language,
        fingerprint=state.fingerprint,
        scale=tuple(_millionths(each) or 0 for each in scale) if scale else None,  # type: ignore[arg-type]
        embedded=round(state.coverage * MILLIONTHS),
        chunks=state.chunks,
        length=state.length,
        holding=tuple(found.statistics.holding.tolist()),
        candidates=candidates,
        keepers=network.book.keepers.seq(request.store),
    )


def _millionths(value: float) -> int | None:
    return round(min(max(value, -1), 1) * MILLIONTHS) if math.isfinite(value) else None
