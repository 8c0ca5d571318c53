"""What a result says of its hits as a whole: which words were corrected, and whether any hit stands out."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from kith.search.settling import Found
from kith_protocol.queries import Query
from kith_protocol.terms import IMPLIED, STOP_WORDS, analyser_for, chunk_text, fold, tokens_of, words

_MOST_WINNERS = 3
_MOST_WORDS_NAMED = 5
_FAR_BELOW = 0.55  # as a share of the score before


def is_weak(found: Sequence[Found]) -> bool:
    return all(each.ranked.weak for each in found[:_MOST_WINNERS])


def clear_winners(found: Sequence[Found]) -> int:
    """How many hits come before a steep fall in score near the top. With no such fall, it is all of them."""
    for count, (before, after) in enumerate(pairwise(found[: _MOST_WINNERS + 1]), 1):
        if before.ranked.weak:
            break
        if after.score < _FAR_BELOW * before.score:
            return count + _further_passages(found[:count], found[count:])
    return len(found)


def _further_passages(winners: Sequence[Found], rest: Sequence[Found]) -> int:
    """How many of the next hits are of the winners' own documents."""
    documents = {each.hit.document.id for each in winners}
    return len(list(takewhile(lambda each: each.hit.document.id in documents, rest)))


def unknown_words(query: Query, found: Sequence[Found]) -> list[str]:
    """A notice that names the words that no store has, where they explain why the hits are weak."""
    unknown = found[0].ranked.unknown if found and is_weak(found) else ()
    if not 0 < len(unknown) < len(query.core):
        return []
    named = ", ".join(f"“{_as_typed(query, query.terms[at].text)}”" for at in unknown[:_MOST_WORDS_NAMED])
    return [f"No document has {named}."]


def corrections(query: Query, found: Sequence[Found]) -> dict[str, str]:
    """For each word that no store has, the one that the best hit with a guess has in its place."""
    corrected = {}
    for at in found[0].ranked.replaced if found else ():
        if used := next(filter(None, (_used(query, at, each) for each in found)), None):
            corrected[_as_typed(query, query.terms[at].text)] = used
    return corrected


def words_to_mark(query: Query, found: Found) -> set[str]:
    """The words for which a hit was found: the query's, in all their forms, and the guesses that stand."""
    marked = {word for term in query.terms for form in term.forms for word in form}
    for at, term in enumerate(query.terms):
        if at in found.ranked.replaced or (term.starts and at in found.ranked.matched):
            marked.update(word for guess in _guesses(query, at, found) for word in guess.split())
    return marked


def _guesses(query: Query, at: int, found: Found) -> tuple[str, ...]:
    guesses = found.entry.nomination.guesses
    if at == query.last and query.completion is not None:
        return guesses[query.completion] + guesses[at]
    return guesses[at]


def _used(query: Query, at: int, found: Found) -> str | None:
    guesses, ranked, hit = _guesses(query, at, found), found.ranked, found.hit
    if not guesses or not (ranked.evidence or at in ranked.matched):
        return None
    analyser = analyser_for(found.respondent.language)
    text = b"\n".join(chunk_text(hit.document, hit.chunk, 0))  # as if first, since a name may have found it
    spelt, terms = f" {' '.join(words(text))} ", f" {analyser.terms(text).replace(IMPLIED, '')} "
    held = [guess for guess in guesses if f" {' '.join(analyser.stems(guess.split()))} " in terms]
    if ranked.weak:  # `hash` is no slip for `has`, unless the rest of the query bears that out
        held = [guess for guess in held if guess not in STOP_WORDS]
    if held:
        return next((guess for guess in held if f" {guess} " in spelt), held[0])
    if ranked.spread:  # another passage of the document may have the word
        nomination = found.entry.nomination
        for place in (at, query.completion if at == query.last else None):
            if place is not None and nomination.evidence.spread[ranked.row, place]:
                return next(iter(nomination.guesses[place]), None)
    return None


def _as_typed(query: Query, word: str) -> str:
    typed = (token.decode() for token in tokens_of(query.text.encode()))
    return next((token for token in typed if fold(token) == word), word)
