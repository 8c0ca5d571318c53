"""Takes out the words that lie under a black box. Whoever drew it believed them gone, but a PDF still holds them."""

import re
from collections.abc import Iterator
from typing import Any

import pymupdf

_DARK = 0.25  # of full brightness
_LEAST_POINTS = 4  # anything thinner is a rule
_MOST_BOXES = 500  # more are a drawing, or letters made of curves
_MOST_PIXELS = 2000  # along a side of the page, when it is drawn
_EVEN = 8  # levels of grey that an area may span and still show nothing
_FILL = re.compile(rb"\s(?:[fFBb]\*?|Do)(?!\S)")  # an operator that fills a path, or draws a form that may


def remove_blacked_out(page: Any) -> None:
    """Changes the page in memory only."""
    boxes = [box for box in _dark_boxes(page) if min(box.width, box.height) >= _LEAST_POINTS]
    if not 0 < len(boxes) <= _MOST_BOXES or not (overlaps := list(_overlaps(page, boxes))):
        return
    # Only the drawn page tells a box over words from a dark ground behind light ones.
    picture, to_pixels = grey_picture(page)
    remove_words(page, [area for area in overlaps if _is_blank(picture, area * to_pixels)])


def grey_picture(page: Any) -> tuple[Any, Any]:
    """The page as it is drawn, and the matrix from its places to that picture's."""
    zoom = pymupdf.Matrix(*[min(1.5, _MOST_PIXELS / max(page.rect.width, page.rect.height))] * 2)
    return page.get_pixmap(matrix=zoom, colorspace=pymupdf.csGRAY), page.rotation_matrix * zoom


def greys_in(picture: Any, pixels: Any) -> set[int]:
    inner, samples = pixels & picture.irect, picture.samples_mv
    return set().union(*(samples[y * picture.stride :][inner.x0 : inner.x1] for y in range(inner.y0, inner.y1)))


def remove_words(page: Any, areas: list[Any]) -> None:
    for area in areas:  # a thin strip, since any letter that it touches goes, and lines overlap
        middle, margin = (area.y0 + area.y1) / 2, min(area.height / 4, 1)
        strip = area.x0 + margin, middle - 0.1, area.x1 - margin, middle + 0.1
        page.add_redact_annot(strip, fill=False, cross_out=False)
    if areas:
        page.apply_redactions(images=pymupdf.PDF_REDACT_IMAGE_NONE, graphics=pymupdf.PDF_REDACT_LINE_ART_NONE)


def _dark_boxes(page: Any) -> Iterator[Any]:
    """Those of annotations too."""
    if not page.first_annot and not _FILL.search(page.read_contents()):
        return
    for path in page.get_cdrawings():
        if path.get("fill") and max(path["fill"]) < _DARK:
            rectangles = [item[1] for item in path["items"] if item[0] == "re"]
            yield from (pymupdf.Rect(each).normalize() for each in rectangles or [path["rect"]])


def _overlaps(page: Any, boxes: list[Any]) -> Iterator[Any]:
    """The part of each word that is in a box."""
    corners = [tuple(box) for box in boxes]
    for left, top, right, bottom, *_ in page.get_text("words"):
        for x0, y0, x1, y1 in corners:
            if y0 < (top + bottom) / 2 < y1 and min(right, x1) - max(left, x0) > 2:
                yield pymupdf.Rect(max(left, x0), max(top, y0), min(right, x1), min(bottom, y1))


def _is_blank(picture: Any, area: Any) -> bool:
    """Its outermost pixels are passed over, being blended with what lies around."""
    greys = greys_in(picture, area.irect + (2, 2, -2, -2))  # noqa: RUF005
    return bool(greys) and max(greys) < 255 * _DARK and max(greys) - min(greys) <= _EVEN
