"""The score of a passage before any evidence: shared by a store, which chooses its nominees, and the ranker.

It is the weighted mean of two parts that each run from about 0 to 1: the cosine, placed between what the model gives
an unrelated and a relevant passage; and BM25, as a share of the best candidate's.
"""

import numpy as np
from numpy.typing import NDArray

from kith.search.nomination import Floats, Integers
from kith.search.query import Question
from kith_protocol.queries import Query

K1, B = 1.2, 0.75
KEYWORD_WEIGHT = 1.0  # beside 1 for a model that knows the query's language
LITERAL_BONUS = 1.0  # enough to come first, when the literal is the whole query
REPEAT = 0.8  # each further passage of a document keeps this share of its score
FEEDBACK_CANDIDATES = 20
_UNEMBEDDED = 0.9  # of the best meaning, credited to the best keyword match if it has no vector


def rarity(chunks: int, holding: Integers | int) -> Floats:
    """BM25's inverse document frequency (IDF), over chunks."""
    return np.log((chunks + 1) / (np.minimum(holding, chunks) + 0.5))


def saturation(frequencies: NDArray[np.number], lengths: NDArray[np.number], average: float) -> NDArray[np.floating]:
    """BM25's weight for a term in a chunk, before rarity."""
    return frequencies * np.float32(K1 + 1) / (frequencies + (lengths * (K1 * B / average) + K1 * (1 - B)))  # type: ignore[return-value]


def meaning_of(cosines: Floats, unrelated: Floats | float, related: Floats | float) -> Floats:
    """Cosines on the common scale, bent so as to stay above zero."""
    return np.log1p(np.exp(np.minimum((cosines - unrelated) / (related - unrelated), 5) * 8)) / 8


def fuse(question: Question, share: Floats, meaning: Floats, weight: Floats | float, literals: Integers) -> Floats:
    """`weight` is how well the model knows the query's language, and `meaning` is NaN where there is no vector."""
    if question.mode == "semantic":
        return np.nan_to_num(meaning)
    missing = np.isnan(meaning)
    if (lacking := np.count_nonzero(missing)) == len(missing):
        fused = share
    else:
        if lacking:
            # With less credit, whatever happened to be embedded first would outrank better matches that still wait.
            meaning = np.where(missing, _UNEMBEDDED * np.nanmax(meaning) * np.sqrt(share), meaning)
        fused = (weight * meaning + KEYWORD_WEIGHT * share) / (weight + KEYWORD_WEIGHT)
    return fused + literal_bonus(question.query, literals) if question.query.literals else fused


def literal_bonus(query: Query, literals: Integers | int) -> Floats | float:
    return literals * (LITERAL_BONUS / query.size**2)  # type: ignore[return-value]


def repeat_share(question: Question) -> float:
    return 0.0 if question.documents else REPEAT


def repeats_of(documents: Integers) -> Integers:
    """For each row, how many earlier rows have the same document."""
    order = documents.argsort(kind="stable")
    grouped = documents.take(order)
    repeats = np.empty(len(order), np.intp)
    repeats[order] = np.arange(len(order)) - grouped.searchsorted(grouped)
    return repeats
