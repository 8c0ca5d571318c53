"""Looks a query's terms up in one store, and guesses at the words that the store lacks."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from kith.search.query import Question
from kith.store.keyword_index import postings, vocabulary
from kith.store.keyword_index.columns import Columns
from kith.store.keyword_index.postings import Postings
from kith.store.store import Snapshot
from kith_protocol.queries import MOST_GUESSES, Guesses, Query, places_to_guess
from kith_protocol.terms import IMPLIED, Phrase, is_spelt

_MOST_COMPLETIONS = 32  # of a word that may be finished already; `word*` gets `MOST_GUESSES`


class Matches(Struct, frozen=True):
    """Each field has one item for each of the query's terms."""

    lists: list[Postings]  # the chunks that hold it in any form, or a word that was taken in its place
    guessed: list[dict[str, Postings]]  # those words

    @property
    def guesses(self) -> Guesses:
        return tuple(map(tuple, self.guessed))


def match_terms(snapshot: Snapshot, question: Question, held: Columns) -> Matches:
    query = question.query
    lists = _look_up(snapshot, [term.forms for term in query.terms])
    guessed: list[dict[str, Postings]] = [{} for _ in query.terms]
    if question.mode == "semantic":
        return Matches(lists, guessed)
    lacking = [at for at, term in enumerate(query.terms) if term.loose and not _is_held(lists[at], held)]
    for at in places_to_guess(query, lacking):
        words = _words_for(snapshot, query, at)
        found = _look_up(snapshot, [[tuple(word.split())] for word in words])
        guessed[at] = {word: each for word, each in zip(words, found, strict=True) if _is_held(each, held)}
        lists[at] = postings.merged([lists[at], *guessed[at].values()])
    return Matches(lists, guessed)


def _words_for(snapshot: Snapshot, query: Query, at: int) -> list[str]:
    term = query.terms[at]
    if at == query.completion:
        begun = vocabulary.beginning_with(snapshot, query.unfinished, _MOST_COMPLETIONS)
        if not vocabulary.has_word(snapshot, query.unfinished):
            return begun
        stem = snapshot.analyser.stem  # its other inflections are matched already
        return [word for word in begun if stem(word) != stem(query.unfinished)]
    if term.starts:
        each = MOST_GUESSES // len(term.starts)
        return [word for start in term.starts for word in vocabulary.beginning_with(snapshot, start, each)]
    if not is_spelt(term.text):  # a number is never mended: a near one is another number
        return vocabulary.beginning_with(snapshot, term.text, _MOST_COMPLETIONS)
    return vocabulary.near(snapshot, term.text)[:MOST_GUESSES]


def _look_up(snapshot: Snapshot, terms: Sequence[Iterable[Phrase]]) -> list[Postings]:
    """For each term, the chunks that hold any of its forms, written or implied. A lone letter must be written."""
    stemmed = [set(map(snapshot.analyser.stems, forms)) for forms in terms]
    single = {form[0] for forms in stemmed for form in forms if len(form) == 1}
    found = postings.postings(snapshot, [*single, *(stem + IMPLIED for stem in single if len(stem) > 1)])
    lists = []
    for forms in stemmed:
        keys = (form[0] + mark for form in forms if len(form) == 1 for mark in ("", IMPLIED))
        each = [found[key] for key in keys if key in found]
        if phrases := [form for form in forms if len(form) > 1]:
            holders = postings.holding(snapshot, with_implied(phrases))
            each.append((holders, np.ones(len(holders), np.uint8)))
        lists.append(postings.merged(each))
    return lists


def with_implied(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Phrases of terms, and each of them as the parts of an identifier."""
    return [*phrases, *(tuple(term + IMPLIED for term in phrase) for phrase in phrases)]


def _is_held(found: Postings, held: Columns) -> bool:
    """A packed list may name chunks that have been deleted since."""
    ids = found[0]
    return bool(len(ids) and (held.document[ids[-1]] or held.document.take(ids).any()))
