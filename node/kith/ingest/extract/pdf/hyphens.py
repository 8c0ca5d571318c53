"""Mends the words that a typesetter broke at the end of a line, a column or a page."""

import re
from functools import cache
from typing import Any

_SOFT_HYPHEN = "\u00ad"
_LONGEST_HALF = 40
_BROKEN = re.compile(rf"(?<![^\W\d_])([^\W\d_]{{1,{_LONGEST_HALF}}})([-\u00ad\u2010]) ?\n([^\W\d_]+)")
_BROKEN_END = re.compile(r"([^\W\d_]+)[-\u00ad\u2010]$")
_LETTERS = re.compile(r"[^\W\d_]+")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_MOST_BETWEEN = 8  # paragraphs between a word's halves: footnotes, a page number, a running head, a caption
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder", "bzw"])  # as in "pre- and post-war"


def mend(pages: list[list[str]]) -> list[list[str]]:
    """The paragraphs of each page, with `inter-\\nnal` joined and `well-\\nknown` hyphenated."""
    pages = [[text.strip() for text in page] for page in pages]
    spelling = _Spelling(pages)
    _bring_halves_together(pages, spelling)
    return [[_BROKEN.sub(spelling.mended, text).replace(" \n", "\n") for text in page if text] for page in pages]


class _Spelling:
    """The document's own spelling decides first, and then an English word list."""

    def __init__(self, pages: list[list[str]]) -> None:
        unbroken = (_BROKEN.sub(" ", text).lower() for page in pages for text in page)
        self._used = {word for text in unbroken for word in _WORD.findall(text)}

    def knows(self, word: str) -> bool:
        return word.lower() in self._used or word.lower() in _english()

    def mended(self, broken: re.Match[str]) -> str:
        head, hyphen, tail = broken.groups()
        if hyphen == _SOFT_HYPHEN:
            return head + tail
        if f"{head}-{tail}".lower() in self._used:
            return f"{head}-{tail}"
        if self.knows(head + tail):
            return head + tail
        if tail in _CONJUNCTIONS:
            return f"{head}- {tail}"
        # Short halves are words by chance in most languages.
        both_are_words = min(len(head), len(tail)) > 2 and self.knows(head) and self.knows(tail)
        return f"{head}-{tail}" if both_are_words or not tail.islower() else head + tail


@cache
def _english() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker(language="en")


def _bring_halves_together(pages: list[list[str]], spelling: _Spelling) -> None:
    """Where a paragraph ends in half a word, fetch the other half from the next column or page."""
    places = [(page, at) for page in pages for at in range(len(page))]
    for number in reversed(range(len(places))):  # from the end, so that a paragraph is whole before it is fetched
        page, at = places[number]
        if not (head := _BROKEN_END.search(page[at][-_LONGEST_HALF - 1 :])):
            continue
        following = places[number + 1 : number + 2 + _MOST_BETWEEN]
        found = _other_half(head[1], [other_page[other_at] for other_page, other_at in following], spelling)
        if found is None:
            continue
        next_page, next_at = following[found]
        text = next_page[next_at]
        # Text keeps its page, so that a hit's page is true: only the half word crosses over.
        moved = text if next_page is page else text.split()[0]
        page[at] += f"\n{moved}"
        next_page[next_at] = text.removeprefix(moved).lstrip()


def _other_half(head: str, paragraphs: list[str], spelling: _Spelling) -> int | None:
    """Of the paragraphs that begin in lower case, the first that completes a known word, or else the first."""
    tails = {at: word[0] for at, text in enumerate(paragraphs) if (word := _LETTERS.match(text)) and word[0].islower()}
    return next((at for at, tail in tails.items() if spelling.knows(head + tail)), min(tails, default=None))
