"""Takes a store's best chunks by one measure, from enough documents to fill a page."""

import numpy as np
from numpy.typing import NDArray

from kith.search.query import Question
from kith.search.scoring import repeats_of
from kith.store.content import chunks
from kith.store.keyword_index.columns import Columns, Mask, columns
from kith.store.keyword_index.postings import Ids
from kith.store.store import Snapshot
from kith_protocol.queries import holds_phrases

Scores = NDArray[np.float32]  # BM25, by chunk id

_SPREAD_ROUNDS = 4
_MOST_TEXTS_CHECKED = 2000
_GROUP = 32  # chunks; it divides the length of every array that is indexed by chunk id


def best_by_keyword(snapshot: Snapshot, question: Question, scores: Scores, allowed: Mask | None, wanted: int) -> Ids:
    scores = scores if allowed is None else scores * allowed
    if not question.query.required and (floor := _floor_of_best(scores, wanted)):
        ids = (scores >= floor).nonzero()[0]
        best = ids.take(_highest(scores.take(ids), wanted))
        if _variety(columns(snapshot), best) >= question.limit:
            return best
    ids = (scores > 0).nonzero()[0]
    return best_of(snapshot, question, ids, scores.take(ids), wanted)


def _floor_of_best(scores: Scores, wanted: int) -> float:
    """A score that the best `wanted` chunks all reach, or 0. It rules nearly all others out in one pass."""
    if len(scores) <= _GROUP * wanted:
        return 0
    best_in_group = scores.reshape(_GROUP, -1).max(axis=0)
    return np.partition(best_in_group, -wanted)[-wanted]


def best_of(snapshot: Snapshot, question: Question, ids: Ids, scores: NDArray[np.number], wanted: int) -> Ids:
    """The best chunks; and if those come from too few documents or texts to fill a page, the best of the others."""
    held = columns(snapshot)
    if question.query.required:
        ids, scores = _word_for_word(snapshot, question, ids, scores, held, wanted)
    found, variety = [], 0
    for _ in range(_SPREAD_ROUNDS):
        if len(ids) <= wanted:
            found.append(ids)
            break
        found.append(best := ids.take(_highest(scores, wanted)))
        variety += _variety(held, best)
        if variety >= question.limit:
            break
        taken = np.isin(held.document.take(ids), held.document.take(best))
        taken |= np.isin(held.text_key.take(ids), held.text_key.take(best))
        ids, scores = ids[~taken], scores[~taken]
    return np.concatenate(found)


def _variety(held: Columns, ids: Ids) -> int:
    """How many documents or how many texts the chunks have, whichever is fewer."""
    ordered = np.sort([held.document.take(ids), held.text_key.take(ids)])
    return int((ordered[:, 1:] != ordered[:, :-1]).sum(axis=1).min()) + 1


def _highest(scores: NDArray[np.number], wanted: int) -> Ids:
    """Finding the cut-off by value is several times quicker than `argpartition`."""
    least = np.partition(scores, -wanted)[-wanted]
    rows = (scores >= least).nonzero()[0]
    return rows if len(rows) == wanted else rows.take((-scores.take(rows)).argsort(kind="stable")[:wanted])


def _word_for_word(
    snapshot: Snapshot, question: Question, ids: Ids, scores: NDArray[np.number], held: Columns, wanted: int
) -> tuple[Ids, NDArray[np.number]]:
    order = scores.argsort()[::-1][:_MOST_TEXTS_CHECKED]
    order = order.take(np.minimum(repeats_of(held.document.take(ids.take(order))) // 4, 1).argsort(kind="stable"))
    kept: list[int] = []
    for at in range(0, len(order), 32):
        rows = order[at : at + 32]
        texts = chunks.texts(snapshot, ids.take(rows).tolist())
        kept += [row for row, text in zip(rows.tolist(), texts, strict=True) if holds_phrases(question.query, text)]
        if len(kept) >= min(wanted, 3 * question.limit):
            break
    return ids[kept], scores[kept]
