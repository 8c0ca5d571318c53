"""Keeps a peer that inflates its numbers from taking the whole page."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from msgspec import structs

from kith.models.card import Embedder
from kith.search.citations import Hit
from kith.search.nominate import Probe
from kith.search.query import Question, count_literals, holds_phrases
from kith.search.rank import Entry, Nomination, Ranked, rank
from kith.search.respondent import Respondent
from kith.store.content.draft import embedding_input, key_of
from kith.store.vector_index.codebook import unit
from kith_protocol.terms import analyser_for

_OTHERS_SHARE = 0.3
_COSINE_TOLERANCE = 0.03  # int8, and another processor's rounding


class PeerRespondent(Respondent, Protocol):
    model: tuple[Embedder, Probe] | None  # the peer's model, if this node has it too

    def reject(self, why: str) -> None: ...


def claims_hold(question: Question, language: str, nomination: Nomination, row: int, hit: Hit) -> bool:
    """Whether the verified text bears out the counts that ranked it."""
    analyser, query = analyser_for(language), question.query
    terms, length, _ = analyser.analyse_chunk(hit.document, hit.chunk, hit.passage.chunk.index)
    counts, spaced = Counter(terms.split()), f" {terms} "
    for term, claimed in zip(query.terms, nomination.frequencies[row].tolist(), strict=True):
        stems = " ".join(map(analyser.stem, term))
        if claimed > (counts[stems] if len(term) == 1 else f" {stems} " in spaced):
            return False
    return bool(
        nomination.lengths[row] >= length
        and nomination.text_keys[row] == key_of(hit.chunk.text)
        and (not nomination.literals[row] or nomination.literals[row] <= count_literals(query, hit.chunk.text.decode()))
        and (not query.required or holds_phrases(query, hit.chunk.text))
    )


def cosine_holds(model: tuple[Embedder, Probe], claimed: float, hit: Hit) -> bool:
    embedder, probe = model
    vector = embedder.embed_passages([embedding_input(hit.document.title, hit.chunk)])[0]
    return not claimed > float(vector @ unit(np.frombuffer(probe.vector, np.int8))) + _COSINE_TOLERANCE


def monopolist(page: Sequence[Ranked], origins: Sequence[str | None], entries: Sequence[Entry]) -> str | None:
    """The peer that has the whole page while another store has candidates. `origins` is None for a store on disk."""
    holders = {origins[ranked.entry] for ranked in page}
    if len(holders) != 1 or (holder := holders.pop()) is None:
        return None
    rivals = any(
        origin != holder and len(entry.nomination.chunks) for origin, entry in zip(origins, entries, strict=True)
    )
    return holder if rivals else None


def fair_ranking(
    question: Question, entries: Sequence[Entry], origins: Sequence[str | None], checkable: Sequence[bool], size: int
) -> list[Ranked]:
    """The usual ranking, unless one peer has the whole page on numbers that cannot be checked."""
    ranking = rank(question, entries, size)
    page = ranking[: question.limit]
    if not (holder := monopolist(page, origins, entries)):
        return ranking
    doubted = [
        structs.replace(each, pooled=each.pooled and origin != holder)
        for each, origin in zip(entries, origins, strict=True)
    ]
    ranking_without = rank(question, doubted, sum(len(entry.nomination.chunks) for entry in entries))
    others = [ranked for ranked in ranking_without if origins[ranked.entry] != holder]
    room = max(int(len(page) * _OTHERS_SHARE), len(page) > 1)
    if sum(origins[ranked.entry] != holder for ranked in ranking_without[: len(page)]) > room:
        return ranking_without[:size]  # its statistics alone had won it the page
    if all(checkable[ranked.entry] or ranked.meaning is None for ranked in page):
        return ranking
    placed = [ranked for ranked in others if not ranked.weak][:room]
    return page[: len(page) - len(placed)] + placed
