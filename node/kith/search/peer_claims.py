"""Checks the numbers by which a peer's passages were ranked against the text and records that it then proves."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from kith.search.citations import Hit
from kith.search.holders import with_implied
from kith.search.nomination import UNFINISHED, WHOLE, Nomination
from kith.search.query import Question
from kith.store.content.draft import text_key_of
from kith.store.content.screening import Shown, may_pass
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.names import name_fit, wanted_by, with_last_unfinished
from kith_protocol.queries import Guesses, Query, count_literals, has_verbatim, holds_phrases, row_choices
from kith_protocol.terms import Analyser, analyser_for, fold_bytes

UNWANTED_HITS = "it sent hits that the query's filters or exclusions rule out, and those are left out"


def pass_filters(filters: wire.Filters, hits: Iterable[Hit]) -> list[bool]:
    """One that fails is no proof of a lie: its document may have been moved or tagged since it was nominated."""
    return may_pass(filters, [Shown(hit.document, hit.chunk) for hit in hits])


class TermCounter:
    """Finds a query, with one store's guesses, in the terms of a chunk."""

    def __init__(self, analyser: Analyser, query: Query, guesses: Guesses) -> None:
        self._analyser, self._query, self._guesses = analyser, query, guesses
        self._forms = [
            with_implied([analyser.stems(form) for form in (*term.forms, *(each.split() for each in guessed))])
            for term, guessed in zip(query.terms, guesses, strict=True)
        ]

    def frequencies(self, terms: str) -> list[int]:
        """For each of the query's terms, the count of its commonest form. A phrase counts once."""
        counts, spaced = Counter(terms.split()), f" {terms} "
        return [
            max((counts[form[0]] if len(form) == 1 else f" {' '.join(form)} " in spaced for form in forms), default=0)
            for forms in self._forms
        ]

    def has_row(self, terms: str, *, unfinished: bool) -> bool:
        choices = row_choices(self._query, self._guesses, unfinished=unfinished)
        spelt = (with_implied([self._analyser.stems(form) for form in forms]) for forms in choices)
        pattern = " ".join(f"(?:{'|'.join(re.escape(' '.join(form)) for form in forms)})" for forms in spelt)
        return all(choices) and bool(re.search(f" {pattern} ", f" {terms} "))


class Claims:
    """What one peer said of its candidates."""

    def __init__(self, question: Question, nomination: Nomination, reply: wire.Nominated) -> None:
        self._query, self._nomination, self._analyser = question.query, nomination, analyser_for(reply.language.lower())
        self._filters = question.filters
        self._rows = {each.chunk: row for row, each in enumerate(reply.candidates)}
        self._witnesses = {each.chunk: each.evidence.witnesses for each in reply.candidates if each.evidence}
        self._counter = TermCounter(self._analyser, self._query, nomination.guesses)

    def to_prove(self, chunks: Sequence[int]) -> tuple[int, ...]:
        """These chunks, and those that bear witness to the words elsewhere in their documents."""
        witnesses = (witness for chunk in chunks for witness in self._witnesses.get(chunk, ()))
        return tuple(dict.fromkeys([*chunks, *witnesses]))[: wire.MOST_PROVED]

    def checked(self, chunks: Sequence[int], proved: Mapping[int, Hit]) -> dict[int, Hit]:
        """The hits for these chunks. One whose witness is gone is left out, as one that is gone itself is."""
        hits = {id: proved[id] for id in chunks if all(each in proved for each in (id, *self._witnesses.get(id, ())))}
        for id, hit in hits.items():
            row = self._rows[id]
            terms, length, _ = self._analyser.analyse_chunk(hit.document, hit.chunk, hit.passage.chunk.index)
            self._check_counts(row, hit, terms, length)
            self._check_name(row, hit)
            self._check_row(row, terms)
            self._check_spread(row, hit, [proved[witness] for witness in self._witnesses.get(id, ())])
        places = {(hit.passage.document.index, hit.passage.chunk.index) for hit in hits.values()}
        numbered = {(hit.document.id, int(self._nomination.documents[self._rows[id]])) for id, hit in hits.items()}
        if len(places) < len(hits) or len(numbered) > len({id for id, _ in numbered}):
            raise InvalidError("it offered one passage or document as several")
        return hits

    def wanted(self, hits: dict[int, Hit]) -> dict[int, Hit]:
        """Those that neither a filter nor an exclusion rules out."""
        passing = zip(hits.items(), pass_filters(self._filters, hits.values()), strict=True)
        return {id: hit for (id, hit), passes in passing if passes and not self._is_excluded(hit)}

    def _is_excluded(self, hit: Hit) -> bool:
        if not self._query.excluded:
            return False
        terms = self._analyser.analyse_chunk(hit.document, hit.chunk, hit.passage.chunk.index).terms
        return any(f" {' '.join(self._analyser.stems(phrase))} " in f" {terms} " for phrase in self._query.excluded)

    def _check_counts(self, row: int, hit: Hit, terms: str, length: int) -> None:
        query, claimed, text = self._query, self._nomination, hit.chunk.text
        if (
            (claimed.frequencies[row] > self._counter.frequencies(terms)).any()
            or claimed.lengths[row] < length
            or claimed.text_keys[row] != text_key_of(hit.document, hit.chunk)
            or (claimed.literals[row] and claimed.literals[row] > count_literals(query, text.decode()))
            or (query.required and not holds_phrases(query, text))
        ):
            raise InvalidError("the word counts that it claimed are not those of its text")

    def _check_name(self, row: int, hit: Hit) -> None:
        for reading in self._nomination.evidence.named[row].nonzero()[0]:
            wanted = wanted_by(self._analyser, self._query, self._nomination.guesses)
            if reading == UNFINISHED and self._query.unfinished:
                wanted = with_last_unfinished(wanted, self._query)
            if self._nomination.evidence.named[row, reading] > name_fit(self._analyser, wanted, hit.document):
                raise InvalidError("it claimed a name that its document does not have")

    def _check_row(self, row: int, terms: str) -> None:
        for reading in self._nomination.evidence.in_row[row].nonzero()[0]:
            if not self._counter.has_row(terms, unfinished=reading != WHOLE):
                raise InvalidError("it claimed words in a row that its text does not have")

    def _check_spread(self, row: int, hit: Hit, witnesses: list[Hit]) -> None:
        """That the document has each word is proved. How often is not, but that only shares out a bounded bonus."""
        evidence = self._nomination.evidence
        if not evidence.sizes[row]:
            return
        witnesses = [each for each in witnesses if each.passage.document.index == hit.passage.document.index]
        held = self._nomination.frequencies[row] > 0
        for each in witnesses:
            terms = self._analyser.analyse_chunk(each.document, each.chunk, each.passage.chunk.index).terms
            held |= [count > 0 for count in self._counter.frequencies(terms)]
        text = fold_bytes(b"\n".join(each.chunk.text for each in (hit, *witnesses)))
        verbatim = evidence.verbatim[row].nonzero()[0]
        if (
            evidence.sizes[row] < self._nomination.lengths[row] + hit.document.chunks - 1
            or (evidence.spread[row] > 0)[~held].any()
            or not all(has_verbatim(self._query.terms[at], self._nomination.guesses[at], text) for at in verbatim)
        ):
            raise InvalidError("it claimed words that its document does not have")
