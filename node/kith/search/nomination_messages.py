"""A nomination as it travels between peers: written by the origin, and read with suspicion by the asker."""

import math
from typing import TypedDict

import numpy as np

from kith.search.nominate import KeywordLeg
from kith.search.nomination import Evidence, Nomination, Scale, Statistics
from kith.search.query import Question
from kith.store.content import chunks
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.messages import MILLIONTHS
from kith_protocol.queries import has_verbatim, may_stand_for
from kith_protocol.terms import fold_bytes

_AVERAGE_LENGTH = 20, 1000  # in terms; no honest store is far outside this
_ROWS_WITH_VECTORS = 30  # feedback looks only at the best
_NARROWEST_SCALE = 0.03
_MOST_WITNESSES_READ = 64


class NominatedFields(TypedDict):
    """The part of `Nominated` that comes from the search."""

    language: str
    fingerprint: str
    scale: tuple[int, int, int] | None
    embedded: int
    chunks: int
    length: int
    holding: tuple[int, ...]
    candidates: tuple[wire.Candidate, ...]
    guesses: tuple[tuple[str, ...], ...]
    in_row: tuple[int, int]
    complete: tuple[int, int]


def write_nomination(leg: KeywordLeg, found: Nomination) -> NominatedFields:
    state, statistics, scale = leg.snapshot.state, found.statistics, found.scale
    # Row numbers would tell how many documents there have been.
    places = {document: place for place, document in enumerate(found.documents.tolist())}
    vectors = found.vectors(range(min(len(found.chunks), _ROWS_WITH_VECTORS)))
    candidates = tuple(
        wire.Candidate(
            int(found.chunks[row]),
            places[int(found.documents[row])],
            int(found.text_keys[row]),
            int(found.lengths[row]),
            bytes(found.frequencies[row].tolist()),
            None if math.isnan(found.cosines[row]) else _millionths(found.cosines[row]),
            min(int(found.literals[row]), 128),
            vectors[row] if row < len(vectors) else b"",
            _write_evidence(leg, found, row),
        )
        for row in range(min(len(found.chunks), wire.MOST_CANDIDATES))
    )
    return NominatedFields(
        language=state.language,
        fingerprint=state.fingerprint,
        scale=(_millionths(scale.unrelated), _millionths(scale.related), _millionths(scale.weight)) if scale else None,
        embedded=_millionths(state.coverage),
        chunks=statistics.chunks,
        length=statistics.length,
        holding=tuple(statistics.holding.tolist()),
        candidates=candidates,
        guesses=found.guesses,
        in_row=statistics.in_row,
        complete=statistics.complete,
    )


def _write_evidence(leg: KeywordLeg, found: Nomination, row: int) -> wire.Evidence | None:
    evidence = found.evidence
    named, in_row, size = evidence.named[row].tolist(), evidence.in_row[row].tolist(), int(evidence.sizes[row])
    if not any(named) and not any(in_row) and not size:
        return None
    if not size:
        return wire.Evidence(tuple(named), tuple(in_row), 0, (), (), ())
    spread, verbatim = evidence.spread[row].tolist(), evidence.verbatim[row].tolist()
    shown = [int(found.chunks[row])]  # the candidate, then its witnesses
    for at in evidence.spread[row].nonzero()[0].tolist():
        witness, verbatim[at] = _witness(leg, at, shown, verbatim[at])
        if witness not in shown:
            shown.append(witness)
    return wire.Evidence(tuple(named), tuple(in_row), size, tuple(spread), tuple(verbatim), tuple(shown[1:]))


def _witness(leg: KeywordLeg, term: int, shown: list[int], verbatim: bool) -> tuple[int, bool]:
    """A chunk of the same document that holds the term, one of those shown if possible; and whether it is verbatim."""
    holders, documents = leg.matches.lists[term].ids, leg.columns.document
    own = sorted(holders[documents.take(holders) == documents[shown[0]]].tolist(), key=lambda id: id not in shown)
    for id in own[:_MOST_WITNESSES_READ] if verbatim else ():
        (text,) = chunks.texts(leg.snapshot, [id])
        if has_verbatim(leg.question.query.terms[term], leg.matches.guesses[term], fold_bytes(text)):
            return id, True
    return own[0], False


def _millionths(value: float) -> int:
    return round(float(min(max(value, -1), 1)) * MILLIONTHS)


def read_nomination(question: Question, reply: wire.Nominated, own_scale: Scale | None) -> Nomination:
    """`own_scale` is this node's measure of the peer's model, if it has that model."""
    _check_shape(question, reply)
    terms, found = len(question.query.terms), reply.candidates
    scale = None
    if reply.scale and question.mode != "keyword":
        unrelated, related, weight = (each / MILLIONTHS for each in reply.scale)
        scale = own_scale or Scale(unrelated, max(related, unrelated + _NARROWEST_SCALE), max(weight, 0))
    length = min(max(reply.length, _AVERAGE_LENGTH[0] * reply.chunks), _AVERAGE_LENGTH[1] * reply.chunks)
    holding = np.minimum(np.array(reply.holding, np.intp), reply.chunks)
    cosines = [each.cosine / MILLIONTHS if scale and each.cosine is not None else np.nan for each in found]
    evidence = Evidence.none(len(found), terms)
    for row, each in enumerate(found):
        if each.evidence and question.mode != "semantic":
            evidence.named[row], evidence.in_row[row] = each.evidence.named, each.evidence.in_row
            if each.evidence.size:
                evidence.sizes[row], evidence.spread[row] = each.evidence.size, each.evidence.spread
                evidence.verbatim[row] = each.evidence.verbatim
    return Nomination(
        Statistics(reply.chunks, length, holding, reply.in_row, reply.complete),
        scale,
        reply.guesses or ((),) * terms,
        np.array([each.chunk for each in found], np.intp),
        np.array([each.document for each in found], np.intp),
        np.array([each.text_key for each in found], np.intp),
        np.array([each.length for each in found], np.intp),
        np.array([list(each.frequencies) for each in found], np.intp).reshape(len(found), terms),
        np.array(cosines, np.float64),
        np.array([each.literals for each in found], np.intp),
        evidence,
        reply.fingerprint,
        lambda rows: [found[row].vector if scale else b"" for row in rows],
    )


def _check_shape(question: Question, reply: wire.Nominated) -> None:
    terms, found = question.query.terms, reply.candidates
    widths = {len(reply.holding), len(reply.guesses or terms), *(len(each.frequencies) for each in found)}
    for evidence in (each.evidence for each in found if each.evidence and each.evidence.size):
        widths |= {len(evidence.spread), len(evidence.verbatim)}
    if widths != {len(terms)}:
        raise InvalidError("it counted other terms than the query has")
    if len({each.chunk for each in found}) < len(found):
        raise InvalidError("it offered one passage as several")
    if not all(may_stand_for(term, guess) for term, own in zip(terms, reply.guesses, strict=False) for guess in own):
        raise InvalidError("it put other words in the place of the query's")
