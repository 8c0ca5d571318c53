"""The words that set a text apart from the rest of a store, by TF-IDF."""

import math
from collections import Counter

from kith.store.store import Snapshot
from kith_protocol.terms import STOP_WORDS, words

_MOST_LOOKED_UP = 300


def telling_words(snapshot: Snapshot | None, text: bytes, count: int) -> list[str]:
    """Best first. With no store to compare the text with, its commonest words are taken."""
    spoken = Counter(word for word in words(text) if word not in STOP_WORDS and len(word) > 1 and not word.isdigit())
    if not snapshot:
        return [word for word, _ in spoken.most_common(count)]
    spellings: dict[str, str] = {}
    frequencies: Counter[str] = Counter()
    for word, frequency in spoken.most_common():
        term = snapshot.analyser.stem(word)
        spellings.setdefault(term, word)
        frequencies[term] += frequency
    weights = {}
    for term, frequency in frequencies.most_common(_MOST_LOOKED_UP):
        holders, occurrences = _spread_of(snapshot, term, frequency)
        weights[term] = math.sqrt(frequency) * math.log((snapshot.state.chunks + 1) / (holders + 0.5))
        if occurrences <= frequency:  # no other document here has it, though one in another store may
            weights[term] /= 4
    return [spellings[term] for term in sorted(weights, key=lambda term: -weights[term])[:count]]


def _spread_of(snapshot: Snapshot, term: str, frequency: int) -> tuple[int, int]:
    """How many chunks have a term, and how often it occurs.

    FTS5 counts by reading every occurrence. Where the packed list shows more than `frequency`, its size will do.
    """
    size = snapshot.db.execute("SELECT size FROM packs WHERE term = ?", (term,)).get or 0
    if size > frequency:
        return min(size, snapshot.state.chunks), size
    return snapshot.db.execute("SELECT doc, cnt FROM vocabulary WHERE term = ?", (term,)).get or (0, 0)
