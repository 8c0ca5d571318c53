"""Looks a query's terms up in one store, and guesses at the words that the store lacks."""

from msgspec import Struct

from kith.search.holders import Holders, look_up
from kith.search.query import Question
from kith.store.keyword_index import vocabulary
from kith.store.store import Snapshot
from kith_protocol.queries import MOST_GUESSES, Guesses, Query, places_to_guess
from kith_protocol.terms import is_spelt

_MOST_COMPLETIONS = 32  # of a word that may be finished already; `word*` gets `MOST_GUESSES`


class Matches(Struct, frozen=True):
    """Each field has one item for each of the query's terms."""

    lists: list[Holders]  # the chunks that hold it in any form, or a word that was taken in its place
    guessed: list[dict[str, Holders]]  # those words

    @property
    def guesses(self) -> Guesses:
        return tuple(map(tuple, self.guessed))


def unknown_terms(question: Question) -> list[int]:
    """The places of the terms that may be guessed at."""
    return [at for at, term in enumerate(question.query.terms) if term.loose and at not in question.known]


def terms_held(snapshot: Snapshot, query: Query, places: list[int]) -> set[int]:
    """Which of the terms at these places the store has."""
    lists = look_up(snapshot, [query.terms[at].forms for at in places])
    return {at for at, holders in zip(places, lists, strict=True) if holders.exist()}


def match_terms(snapshot: Snapshot, question: Question) -> Matches:
    query = question.query
    lists = look_up(snapshot, [term.forms for term in query.terms])
    guessed: list[dict[str, Holders]] = [{} for _ in query.terms]
    if question.mode == "semantic":
        return Matches(lists, guessed)
    lacking = [at for at in unknown_terms(question) if not lists[at].exist()]
    for at in places_to_guess(query, lacking):
        words = _words_for(snapshot, query, at)
        found = look_up(snapshot, [[tuple(word.split())] for word in words])
        guessed[at] = {word: each for word, each in zip(words, found, strict=True) if each.exist()}
        lists[at] = lists[at].joined(guessed[at].values())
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
