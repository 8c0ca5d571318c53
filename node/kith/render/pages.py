"""A picture of a PDF's page or of an image, and where a passage lies on it."""

import difflib
import os
import re
import unicodedata
from collections.abc import Sequence

from msgspec import Struct

_PIXELS_WIDE = 1500
_MOST_PIXELS_HIGH = 6000
_MOST_WORDS = 5000
_SHORTEST_RUN = 3  # fewer words in a row than this agree by chance
_LETTERS = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")


class Box(Struct, frozen=True, array_like=True):
    """In fractions of the page."""

    left: float
    top: float
    right: float
    bottom: float


class Word(Struct, frozen=True):
    text: str
    box: Box


class Picture(Struct, frozen=True):
    page: int
    pages: int
    width: int
    height: int
    jpeg: bytes
    passage: list[Box]
    matches: list[Box]


def draw(
    location: bytes, ending: str, page: int, passage: str, wanted: Sequence[str], recognised: Sequence[Word]
) -> Picture:
    """`page` counts from 1. `recognised` stands in for a text layer on a scan."""
    import pymupdf

    with pymupdf.open(os.fsdecode(location), filetype=ending) as document:
        page = min(max(page, 1), document.page_count)
        sheet = document[page - 1]
        width, height = sheet.rect.width, sheet.rect.height
        zoom = min(_PIXELS_WIDE / width, _MOST_PIXELS_HIGH / height, 8 if document.is_pdf else 2)
        pixels = sheet.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom))
        words = list(recognised)
        for *corners, text, _, _, _ in sheet.get_text("words")[:_MOST_WORDS] if passage and not words else ():
            at = pymupdf.Rect(corners) * sheet.rotation_matrix
            words.append(Word(text, Box(at.x0 / width, at.y0 / height, at.x1 / width, at.y1 / height)))
        held, keys = _words_of(passage, words), {key for word in wanted for key in _keys(word)}
        matches = [word.box for word in held if keys.intersection(_keys(word.text))]
        jpeg = pixels.tobytes("jpeg", jpg_quality=85)
        return Picture(page, document.page_count, pixels.width, pixels.height, jpeg, _lines(held), matches)


def _keys(text: str) -> list[str]:
    return _LETTERS.findall(unicodedata.normalize("NFKC", text).casefold())


def _words_of(passage: str, words: Sequence[Word]) -> list[Word]:
    """The page's words that make up a passage. Extraction reorders columns, so each run is looked for by itself."""
    owners, keys = [], []
    for at, word in enumerate(words):
        for key in _keys(word.text):
            owners.append(at)
            keys.append(key)
    wanted, found = _keys(passage)[:_MOST_WORDS], set()
    matcher = difflib.SequenceMatcher(None, wanted, keys, autojunk=False)
    waiting = [(0, len(wanted))]
    while waiting:
        low, high = waiting.pop()
        start, place, size = matcher.find_longest_match(low, high)
        if size and size >= min(_SHORTEST_RUN, len(wanted)):
            found.update(owners[place : place + size])
            waiting += [(low, start), (start + size, high)]
    return [words[at] for at in sorted(found)]


def _lines(words: Sequence[Word]) -> list[Box]:
    """One box for each run of words that stand side by side."""
    lines: list[Box] = []
    for box in (word.box for word in words):
        last = lines[-1] if lines else None
        if last and last.top < (box.top + box.bottom) / 2 < last.bottom and -0.01 < box.left - last.right < 0.03:
            lines[-1] = Box(last.left, min(last.top, box.top), box.right, max(last.bottom, box.bottom))
        else:
            lines.append(box)
    return lines
