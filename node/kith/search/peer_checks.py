"""Keeps a peer that inflates its numbers from taking the whole page."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from msgspec import structs

from kith.models.card import Embedder
from kith.search.citations import Hit
from kith.search.nominate import Probe
from kith.search.nomination import Entry
from kith.search.query import Question
from kith.search.rank import Ranked, rank
from kith.search.respondent import Respondent
from kith.store.content.draft import embedding_input
from kith.store.vector_index.codebook import unit

_OTHERS_SHARE = 0.3
_COSINE_TOLERANCE = 0.03  # int8, and another processor's rounding


class PeerRespondent(Respondent, Protocol):
    model: tuple[Embedder, Probe] | None  # the peer's model, if this node has it too

    def reject(self, why: str) -> None: ...


def cosine_holds(model: tuple[Embedder, Probe], claimed: float, hit: Hit) -> bool:
    """Whether embedding the proved text gives the cosine that was claimed for it."""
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
    room = max(int(len(page) * _OTHERS_SHARE), min(len(page) - 1, 1))
    if sum(origins[ranked.entry] != holder for ranked in ranking_without[: len(page)]) > room:
        return ranking_without[:size]  # its statistics alone had won it the page
    if all(checkable[ranked.entry] or ranked.meaning is None for ranked in page):
        return ranking
    placed = [ranked for ranked in others if not ranked.weak][:room]
    kept = len(page) - len(placed)
    displaced = [ranked for ranked in ranking[kept:] if origins[ranked.entry] == holder]
    return [*page[:kept], *placed, *displaced][:size]
