"""Ranks the nominations, and fetches the passages that won. It ranks again without a store that then fails or lies."""

import math
from collections.abc import Sequence

from msgspec import Struct

from kith.search import peer_checks
from kith.search.citations import Hit
from kith.search.nomination import Entry, Place
from kith.search.peer_checks import PeerRespondent
from kith.search.query import Question
from kith.search.rank import Ranked
from kith.search.respondent import Respondent

_Fetched = dict[int, Hit | None]  # one store's passages by chunk id; None for one that is gone


class Found(Struct):
    ranked: Ranked
    respondent: Respondent
    entry: Entry
    hit: Hit
    copies: tuple[Hit, ...]
    rerank: float | None = None

    @property
    def score(self) -> float:
        return self.ranked.fused + (self.rerank or 0)


def settle(question: Question, local: Sequence[Respondent], remote: Sequence[PeerRespondent], size: int) -> list[Found]:
    """The best `size` hits. A peer is asked a third time only if another has had to be left out."""
    peers = {id(peer): peer for peer in remote}
    fetched: dict[int, _Fetched] = {id(each): {} for each in (*local, *remote)}
    while True:
        live = [each for each in (*local, *remote) if each.entry]
        entries = [each.entry for each in live if each.entry]
        origins = [each.lineage.origin.id if id(each) in peers else None for each in live]
        checkable = [id(each) not in peers or bool(peers[id(each)].model) for each in live]
        ranking = peer_checks.fair_ranking(question, entries, origins, checkable, size)
        hits = _fetch(ranking, live, entries, [fetched[id(each)] for each in live])
        found = [
            Found(each, live[each.entry], entries[each.entry], hit, tuple(filter(None, map(hits.get, each.copies))))
            for each in ranking
            if (hit := hits.get(Place(each.entry, each.row)))
        ]
        if holder := peer_checks.monopolist(ranking[: question.limit], origins, entries):
            # Where one of its passages has been deleted meanwhile, another store's has moved up onto the page.
            own = [each for each in found[: question.limit] if origins[each.ranked.entry] == holder]
            if suspect := min(own, key=lambda each: each.ranked.keyword, default=None):
                _check_cosine(peers[id(suspect.respondent)], suspect)
        if all(each.entry for each in live):
            return found


def _fetch(
    ranking: list[Ranked], live: Sequence[Respondent], entries: Sequence[Entry], fetched: list[_Fetched]
) -> dict[Place, Hit]:
    """The ranked passages and their copies. All peers are asked before any is waited for."""
    places = [place for ranked in ranking for place in (Place(ranked.entry, ranked.row), *ranked.copies)]
    chunks = {place: int(entries[place.entry].nomination.chunks[place.row]) for place in places}
    missing: dict[int, list[int]] = {}
    for (at, _), chunk in chunks.items():
        if chunk not in fetched[at]:
            missing.setdefault(at, []).append(chunk)
    for at, wanted in missing.items():
        live[at].request(wanted)
    for at, wanted in missing.items():
        fetched[at] |= dict.fromkeys(wanted) | live[at].hits(wanted)
    return {place: hit for place, chunk in chunks.items() if (hit := fetched[place.entry][chunk])}


def _check_cosine(peer: PeerRespondent, suspect: Found) -> None:
    """A peer's counts have all been checked, so only a cosine can be inflated: most likely where keywords say least."""
    claimed = suspect.entry.nomination.cosines[suspect.ranked.row]
    if peer.model and not math.isnan(claimed) and not peer_checks.cosine_holds(peer.model, claimed, suspect.hit):
        peer.reject("the similarity that it claimed is not that of its text")
