"""Picks the lines of a passage that best match a query, and marks the words that matched."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from kith.ingest.extract.code_languages import LANGUAGES
from kith.search.plain_text import plain_lines
from kith.search.results import Line
from kith_protocol.terms import IMPLIED, Analyser, analyser_for, grouped_numbers, is_spelt, tokens_of

MOST_CHARACTERS = 320
_PIECE_CHARACTERS = 160
_MOST_INDENT = 40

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
    if any(map(str.isdigit, wanted)):  # a number may be written here in groups
        wanted.update(*(groups for groups, joined in grouped_numbers(text) if not wanted.isdisjoint(joined)))
    pieces = list(_pieces(text.removeprefix("\ufeff"), first_line, type, wanted, analyser))
    best = max((_run(pieces, at) for at in range(len(pieces))), key=_worth, default=[])
    lines = []
    for number, group in groupby(best, lambda piece: piece.number):
        same = list(group)
        held = set().union(*(piece.terms for piece in same))
        first, *rest = _marked(same[0].line, same[0].start, same[-1].end, held, analyser)
        if type in LANGUAGES and (indent := same[0].line[: same[0].start]).isspace():
            first = indent.expandtabs(4)[:_MOST_INDENT] + first
        lines.append(Line(number, (first, *rest)))
    return tuple(lines)


def opening_of(text: str, first_line: int, type: str) -> tuple[Line, ...]:
    """For a listing, where no words were looked for."""
    return excerpt((), analyser_for("none"), text, first_line, type)


def _pieces(text: str, first_line: int, type: str, wanted: set[str], analyser: Analyser) -> Iterator[_Piece]:
    plain, tokens_by_term = _read(text, type, first_line == 1, analyser)
    # Few of a passage's tokens match, so each part of it is searched only for those.
    matching: dict[bytes, set[str]] = {}
    for term in wanted & tokens_by_term.keys():
        for token in tokens_by_term[term]:
            matching.setdefault(token, set()).add(term)

    def terms_in(part: str) -> set[str]:
        found = matching.keys() & tokens_of(part.encode()) if matching else ()
        return set().union(*map(matching.__getitem__, found))

    # A word that is only in the markup, as in a link's address or the front matter, is shown there.
    hidden = set().union(*matching.values()) - terms_in("\n".join(plain))
    for number, (source, line) in enumerate(zip(text.split("\n"), plain, strict=True), first_line):
        is_body = bool(line) and not source.startswith("#")
        shown = (source if hidden and hidden & terms_in(source) else line).rstrip()
        for piece in _PIECE.finditer(shown):
            yield _Piece(number, shown, *piece.span(), terms_in(piece[0]), is_body)


@functools.lru_cache(maxsize=128)
def _read(text: str, type: str, at_start: bool, analyser: Analyser) -> tuple[list[str], dict[str, list[bytes]]]:
    """A passage's plain lines, and its tokens by their terms. While a query is typed, the same passages keep coming."""
    tokens_by_term: dict[str, list[bytes]] = {}
    for token in set(tokens_of(text.encode())):
        for term in _terms(analyser.language, token):
            tokens_by_term.setdefault(term, []).append(token)
    return plain_lines(text, type, at_start), tokens_by_term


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
    for first, last in _matches(text, wanted, analyser) if wanted else ():
        if len(edges) > 1 and first <= edges[-1]:
            edges[-1] = max(edges[-1], last)
        else:
            edges += first, last
    return tuple(text[first:last] for first, last in pairwise([*edges, len(text)]))


def _matches(text: str, wanted: set[str], analyser: Analyser) -> list[tuple[int, int]]:
    spans = []
    for word in set(_WORD.findall(text)):
        terms = _terms(analyser.language, word.encode())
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
def _terms(language: str, token: bytes) -> list[str]:
    return analyser_for(language).terms(token).split()
