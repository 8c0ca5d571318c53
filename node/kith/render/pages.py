"""A picture of a PDF's page or of an image, and where a passage lies on it."""

import difflib
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from kith.home.system.disk import openable
from kith.store.content.scans import Box, Line

VECTOR_TYPES = ("pdf", "svg")
IMAGE_TYPES = ("jpg", "jpeg", "png", "webp", "tif", "tiff", "bmp", "gif", "heic", "heif", "avif")

_QUALITY = 85
_PIXELS_OF_AN_IMAGE = 3_200_000
_PIXELS_WIDE = 1500
_MOST_PIXELS_HIGH = 6000
_MOST_WORDS = 5000
_SHORTEST_RUN = 3  # fewer words in a row than this agree by chance
_LETTERS = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")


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


class _Drawn(NamedTuple):
    pages: int
    width: int
    height: int
    jpeg: bytes
    words: list[Word]  # its text layer


def draw(
    location: bytes, type: str, page: int, passage: str, wanted: Sequence[str], recognised: Sequence[Line]
) -> Picture:
    """`page` counts from 1. `recognised` is what OCR read on it, if it is a scan."""
    drawn = _draw_page(location, type, page) if type in VECTOR_TYPES else _draw_image(location, page)
    held = _words_of(passage, [*drawn.words, *(word for line in recognised for word in _split(line))])
    keys = {key for word in wanted for key in _keys(word)}
    matches = [word.box for word in held if keys.intersection(_keys(word.text))]
    return Picture(page, drawn.pages, drawn.width, drawn.height, drawn.jpeg, _lines(held), matches)


def _draw_page(location: bytes, type: str, page: int) -> _Drawn:
    import pymupdf

    with pymupdf.open(openable(os.fsdecode(location)), filetype=type) as document:
        sheet = document[page - 1]
        width, height = sheet.rect.width, sheet.rect.height
        zoom = min(_PIXELS_WIDE / width, _MOST_PIXELS_HIGH / height, 8 if document.is_pdf else 2)
        pixels, words = sheet.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom)), []
        for *corners, text, _, _, _ in sheet.get_text("words")[:_MOST_WORDS]:
            at = pymupdf.Rect(corners) * sheet.rotation_matrix
            words.append(Word(text, Box(at.x0 / width, at.y0 / height, at.x1 / width, at.y1 / height)))
        jpeg = pixels.tobytes("jpeg", jpg_quality=_QUALITY)
        return _Drawn(document.page_count, pixels.width, pixels.height, jpeg, words)


def _draw_image(location: bytes, page: int) -> _Drawn:
    """As OCR saw it, so that its boxes fit."""
    from PIL import Image

    from kith.ingest.extract.image import draw_frame

    with open(openable(location), "rb") as file, io.BytesIO() as jpeg:
        image = draw_frame(file, page - 1, _PIXELS_OF_AN_IMAGE)
        image.save(jpeg, "JPEG", quality=_QUALITY)
        whole = Image.open(file)
        pages = getattr(whole, "n_frames", 1) if whole.format == "TIFF" else 1
        return _Drawn(pages, image.width, image.height, jpeg.getvalue(), [])


def _split(line: Line) -> Iterator[Word]:
    """OCR places whole lines, so a word's place is estimated from its letters."""
    text, box = line.text.strip(), line.box
    step = (box.right - box.left) / max(len(text), 1)
    for word in _LETTERS.finditer(text):
        yield Word(word[0], box._replace(left=box.left + word.start() * step, right=box.left + word.end() * step))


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
