"""Picks the lines of a passage that best match a query, and marks the words that matched."""

import functools
import re
from collections.abc import Iterable
from itertools import pairwise

from kith.search.results import Line
from kith_protocol.terms import IMPLIED, Analyser, analyser_for, is_spelt

MOST_CHARACTERS = 320
_PIECE_CHARACTERS = 160

_WORD = re.compile(r"((?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+(?:\+\+|#(?!\w))?|[^\w\0-\u22ff])")
_FRONTMATTER = re.compile(r"\ufeff?(---|\+\+\+)\r?\n.*?\n\1", re.DOTALL)
_PIECE = re.compile(
    rf"\S.{{40,{_PIECE_CHARACTERS}}}?(?:[.!?](?= )|[。！？])|\S.{{0,{_PIECE_CHARACTERS}}}(?!\S)|\S{{1,80}}"
)


def excerpt(words: Iterable[str], analyser: Analyser, text: str, first_line: int) -> tuple[Line, ...]:
    wanted = {stem + mark for stem in analyser.stems(words) for mark in ("", IMPLIED)}
    pieces = [
        (number, line, piece.span())
        for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), first_line)
        for piece in _PIECE.finditer(line.rstrip())
    ]
    held = [wanted.intersection(analyser.terms(line[a:b].encode()).split()) for _, line, (a, b) in pieces]
    # Frontmatter and headings are shown above the excerpt, so the body is preferred to them.
    block = _FRONTMATTER.match(text) if first_line == 1 else None
    body = first_line + (block[0].count("\n") + 1 if block else 0)
    plain = [number >= body and not line.startswith("#") for number, line, _ in pieces]
    # The run of pieces that holds the most terms; with none, the start of the body.
    runs = [_run(pieces, at) for at in range(len(pieces))]
    best = max(runs, key=lambda run: _worth(held, run, plain), default=range(0))
    spans: dict[int, tuple[str, int, int]] = {}
    for number, line, (start, end) in (pieces[at] for at in best):
        spans[number] = line, spans[number][1] if number in spans else start, end
    return tuple(Line(number, _marked(*span, wanted, analyser)) for number, span in spans.items())


def _run(pieces: list[tuple[int, str, tuple[int, int]]], first: int) -> range:
    size = 0
    for at in range(first, len(pieces)):
        start, end = pieces[at][2]
        size += max(end - start, 70)  # short lines take up room too
        if size > MOST_CHARACTERS and at > first:
            return range(first, at)
    return range(first, len(pieces))


def _worth(held: list[set[str]], run: range, plain: list[bool]) -> tuple[int, int, bool]:
    return len(set().union(*held[run.start : run.stop])), len(held[run.start]), plain[run.start]


def _marked(line: str, start: int, end: int, wanted: set[str], analyser: Analyser) -> tuple[str, ...]:
    text = "…" * bool(line[:start].strip()) + line[start:end] + "…" * bool(line[end:].strip())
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
