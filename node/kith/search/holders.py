"""The chunks that hold a term, kept from one search to the next.

The commonest terms have the longest lists, and recur in most queries. So does each word of a query as it is typed.
"""

import functools
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from kith.search.scoring import saturation
from kith.store.keyword_index import postings
from kith.store.keyword_index.columns import Columns, columns
from kith.store.keyword_index.postings import Postings
from kith.store.store import Snapshot, State
from kith.support.memo import Memo
from kith_protocol.terms import IMPLIED, Phrase

# For each store, in postings of 13 bytes. Each list counts as a little longer than it is, for what surrounds it.
_MOST_KEPT, _MOST_KEPT_FOR_A_CHUNK, _KEPT_WITH_A_LIST = 4_000_000, 20, 50

_Forms = frozenset[Phrase]  # of one term, stemmed


class Holders:
    """`ids` are in order, and may include chunks that have been deleted since. `counts` are the term's in each."""

    def __init__(self, lists: Sequence[Postings], held: Columns, state: State) -> None:
        self.ids, self.counts = postings.merged(lists)
        self._held, self._state = held, state

    def joined(self, others: Iterable["Holders"]) -> "Holders":
        """The chunks that hold this term or any of the others."""
        return Holders([(each.ids, each.counts) for each in (self, *others)], self._held, self._state)

    def exist(self) -> bool:
        return bool(len(self.ids) and (self._held.document[self.ids[-1]] or self.living))

    @functools.cached_property
    def living(self) -> int:
        """How many of the chunks still exist."""
        if self._state.chunks == self._state.next_chunk:  # none was ever deleted
            return len(self.ids)
        return int(np.count_nonzero(self._held.document.take(self.ids)))

    @functools.cached_property
    def weights(self) -> NDArray[np.floating]:
        """BM25's weight for the term in each chunk, before rarity."""
        average_length = max(self._state.length / max(self._state.chunks, 1), 1)
        return saturation(self.counts.astype(np.float32), self._held.length.take(self.ids), average_length)


def look_up(snapshot: Snapshot, terms: Sequence[Iterable[Phrase]]) -> list[Holders]:
    """For each term, the chunks that hold any of its forms, written or implied. A lone letter must be written."""
    stemmed = [frozenset(map(snapshot.analyser.stems, forms)) for forms in terms]
    found = snapshot.store.derived(snapshot, _start_keeping).get(stemmed, functools.partial(_read, snapshot))
    return [found[forms] for forms in stemmed]


def _start_keeping(snapshot: Snapshot, earlier: object, since: int) -> Memo[_Forms, Holders]:
    capacity = min(_MOST_KEPT, _MOST_KEPT_FOR_A_CHUNK * snapshot.state.chunks)
    return Memo(capacity, lambda holders: len(holders.ids) + _KEPT_WITH_A_LIST)


def _read(snapshot: Snapshot, terms: list[_Forms]) -> dict[_Forms, Holders]:
    held = columns(snapshot)
    single = {form[0] for forms in terms for form in forms if len(form) == 1}
    found = postings.postings(snapshot, [*single, *(stem + IMPLIED for stem in single if len(stem) > 1)])
    read = {}
    for forms in terms:
        keys = (form[0] + mark for form in forms if len(form) == 1 for mark in ("", IMPLIED))
        lists = [found[key] for key in keys if key in found]
        if phrases := [form for form in forms if len(form) > 1]:
            ids = postings.holding(snapshot, with_implied(phrases))
            lists.append((ids, np.ones(len(ids), np.uint8)))
        read[forms] = Holders(lists, held, snapshot.state)
    return read


def with_implied(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Phrases of terms, and each of them as the parts of an identifier."""
    return [*phrases, *(tuple(term + IMPLIED for term in phrase) for phrase in phrases)]
