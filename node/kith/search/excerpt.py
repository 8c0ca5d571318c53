"""Picks the lines of a passage that best match a query, and marks the words that matched."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from kith.search.plain_text import plain_lines
from kith.search.results import Line
from kith_protocol.terms import IMPLIED, Analyser, analyser_for, is_spelt

MOST_CHARACTERS = 320
_PIECE_CHARACTERS = 160

_WORD = re.compile(r"((?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+(?:\+\+|#(?!\w))?|[^\w\0-\u22ff])")
_PIECE = re.compile(
    rf"\S.{{40,{_PIECE_CHARACTERS}}}?(?:[.!?](?= )|[。！？])|\S.{{0,{_PIECE_CHARACTERS}}}(?!\S)|\S{{1,80}}"
)


class _Piece(NamedTuple):
    """A line, or a sentence or so of a long one."""

    number: int
    line: str
    start: int
    end: int
    terms: set[str]  # of the query
    is_body: bool  # headings are shown above an excerpt, so the body is preferred to them


def excerpt(words: Iterable[str], analyser: Analyser, text: str, first_line: int, type: str) -> tuple[Line, ...]:
    """The run of lines that holds the most of the words, as plain text; with none, the start of the body."""
    wanted = {stem + mark for stem in analyser.stems(words) for mark in ("", IMPLIED)}
    pieces = list(_pieces(text.removeprefix("\ufeff"), first_line, type, wanted, analyser))
    best = max((_run(pieces, at) for at in range(len(pieces))), key=_worth, default=[])
    lines = []
    for number, group in groupby(best, lambda piece: piece.number):
        same = list(group)
        lines.append(Line(number, _marked(same[0].line, same[0].start, same[-1].end, wanted, analyser)))
    return tuple(lines)


def opening_of(text: str, first_line: int, type: str) -> tuple[Line, ...]:
    """For a listing, where no words were looked for."""
    return excerpt((), analyser_for("none"), text, first_line, type)


def _pieces(text: str, first_line: int, type: str, wanted: set[str], analyser: Analyser) -> Iterator[_Piece]:
    def terms_in(part: str) -> set[str]:
        return wanted.intersection(analyser.terms(part.encode()).split()) if wanted else set()

    plain = plain_lines(text, type, first_line == 1)
    # A word that is only in the markup, as in a link's address or the front matter, is shown there.
    hidden = terms_in(text) - terms_in("\n".join(plain))
    for number, (source, line) in enumerate(zip(text.split("\n"), plain, strict=True), first_line):
        is_body = bool(line) and not source.startswith("#")
        shown = (source if hidden and hidden & terms_in(source) else line).rstrip()
        for piece in _PIECE.finditer(shown):
            yield _Piece(number, shown, *piece.span(), terms_in(piece[0]), is_body)


def _run(pieces: list[_Piece], first: int) -> list[_Piece]:
    size = 0
    for at in range(first, len(pieces)):
        size += max(pieces[at].end - pieces[at].start, 70)  # short lines take up room too
        if size > MOST_CHARACTERS and at > first:
            return pieces[first:at]
    return pieces[first:]


def _worth(run: list[_Piece]) -> tuple[int, int, bool]:
    return len(set().union(*(piece.terms for piece in run))), len(run[0].terms), run[0].is_body


def _marked(line: str, start: int, end: int, wanted: set[str], analyser: Analyser) -> tuple[str, ...]:
    before, after = ("…" if rest.strip() else "" for rest in (line[:start], line[end:]))
    text = before + line[start:end] + after
    edges = [0]
    for first, last in _matches(text, wanted, analyser):
        if len(edges) > 1 and first <= edges[-1]:
            edges[-1] = max(edges[-1], last)
        else:
            edges += first, last
    return tuple(text[first:last] for first, last in pairwise([*edges, len(text)]))


def _matches(text: str, wanted: set[str], analyser: Analyser) -> list[tuple[int, int]]:
    spans = []
    for word in set(_WORD.findall(text)):
        terms = _terms(analyser.language, word)
        if wanted.isdisjoint(terms):
            continue
        # In a script without spaces, only the pairs of characters that match are marked.
        unspaced = len(terms) >= 3 and not is_spelt(word) and not word.isascii()
        for part in [term for term in terms if term in wanted and len(term) == 2] if unspaced else [word]:
            at = -1
            while (at := text.find(part, at + 1)) >= 0:
                if (
                    unspaced
                    or not part[0].isalnum()
                    or not (text[at - 1 : at].isalnum() or text[at + len(part) : at + len(part) + 1].isalnum())
                ):
                    spans.append((at, at + len(part)))
    return sorted(spans)


@functools.lru_cache(maxsize=50_000)
def _terms(language: str, word: str) -> list[str]:
    return analyser_for(language).terms(word.encode()).split()
