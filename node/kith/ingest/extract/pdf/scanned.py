"""Tells which pages of a PDF only OCR can read, and draws them."""

import math
from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from kith.ingest.extract import scans

if TYPE_CHECKING:
    from PIL.Image import Image

_STAMP_CHARACTERS = 300  # a scan may bear this much real text: a page number, a fax header, a scanner's name
_COVERED = 0.4  # of a page that has such text
_COVERED_ALONE = 0.02  # and of one that has none
_OUTLINE_BYTES = 5000  # of drawing, on a page with no text: its letters may have been turned into curves
_DPI = 220
_FEWEST_PIXELS = 3_000_000


def is_garbled(paragraphs: list[str]) -> bool:
    """Whether the page's fonts fail to say which letters they draw."""
    text = "".join(paragraphs)
    return text.count("\ufffd") > len(text) / 3


class ScanFinder:
    def __init__(self, document: Any) -> None:
        self._document = document
        self._digest = cache(self._digest_of)  # pages may all list one another's images

    def scan_of(self, page: Any, paragraphs: list[str]) -> bytes | None:
        """The page's key, if it needs OCR. `paragraphs` are its real text."""
        characters = sum(len(text.strip()) for text in paragraphs)
        if characters > _STAMP_CHARACTERS or not self._looks_scanned(page, characters):
            return None
        key = scans.key_of(self._content(page))
        scans.show(scans.Drawable(key, partial(_draw, page)))
        return key

    def _looks_scanned(self, page: Any, characters: int) -> bool:
        whole = page.rect * page.derotation_matrix
        covered = sum(abs(whole & image["bbox"]) for image in page.get_image_info()) / max(abs(whole), 1)
        if characters:
            return bool(covered >= _COVERED)
        if covered >= _COVERED_ALONE or is_garbled([page.get_text(flags=0)]):
            return True
        forms = sum(len(self._document.xref_stream(form[0]) or b"") for form in page.get_xobjects())
        return bool(len(page.read_contents()) + forms > _OUTLINE_BYTES)

    def _content(self, page: Any) -> Iterator[bytes]:
        """All that the page is drawn from. Its notes count, since one may black out a line."""
        yield repr(
            (tuple(page.rect), tuple(page.cropbox), page.rotation, [font[3] for font in page.get_fonts()])
        ).encode()
        yield page.read_contents()
        for image in page.get_images():
            yield self._digest(image[0])
            yield self._digest(image[1])  # its mask
        for form in page.get_xobjects():
            yield self._digest(form[0])
        for xref, *_ in page.annot_xrefs():
            yield self._document.xref_object(xref).encode(errors="replace")

    def _digest_of(self, xref: int) -> bytes:
        return scans.key_of([self._document.xref_stream_raw(xref) or b""]) if xref > 0 else b""


def _draw(page: Any) -> "Image":
    import pymupdf
    from PIL import Image

    area = max(abs(page.rect), 1)
    zoom = math.sqrt(min(max(area * (_DPI / 72) ** 2, _FEWEST_PIXELS), scans.MOST_PIXELS) / area)
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom), colorspace=pymupdf.csRGB, alpha=False)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)
