"""Takes out white words on a white ground, which no reader of the page can see."""

import re
from collections.abc import Iterator
from typing import Any

import pymupdf

from kith.ingest.extract.pdf.blacked_out import grey_picture, greys_in, remove_words

_WHITE = 0xFFFFFF
_PAPER = 253  # the darkest grey that still counts as bare
_MOST_SPANS = 2000  # on one page; taking out more would be slow
# White is chosen as the fill, and text is shown before any other is. Most pages fail this, and are not looked at.
_SETS_FILL_OR_SHOWS = re.compile(
    rb"(?<!\S)(?:(?P<white>1(?:\.0*)?\s+(?:g|rg|scn?)|(?:0(?:\.0*)?\s+){4}k)|g|rg|k|scn?)(?!\S)|(?P<text>T[jJ])"
)


def remove_white_text(page: Any) -> None:
    """Changes the page in memory only. Words over a picture stay, since a scan may carry its text so."""
    if not _may_write_in_white(page) or not 0 < len(spans := list(_white_spans(page))) <= _MOST_SPANS:
        return
    images = [image["bbox"] for image in page.get_image_info()]
    spans = [span for span in spans if not any(map(span.intersects, images))]
    picture, to_pixels = grey_picture(page)
    remove_words(page, [span for span in spans if _is_bare(picture, to_pixels, span)])


def _may_write_in_white(page: Any) -> bool:
    forms = (page.parent.xref_stream(form[0]) or b"" for form in page.get_xobjects())
    for stream in (page.read_contents(), *forms):
        is_white = False
        for operator in _SETS_FILL_OR_SHOWS.finditer(stream):
            if not operator["text"]:
                is_white = bool(operator["white"])
            elif is_white:
                return True
    return False


def _white_spans(page: Any) -> Iterator[Any]:
    """The middle of each level stretch of white text, since lines overlap at their edges."""
    for block in page.get_text("dict", flags=pymupdf.TEXT_MEDIABOX_CLIP)["blocks"]:
        for span in (span for line in block["lines"] if line["dir"][0] > 0.999 for span in line["spans"]):
            box = pymupdf.Rect(span["bbox"])
            if span["color"] == _WHITE and span["alpha"] and span["text"].strip() and box.width > 2:
                yield pymupdf.Rect(box.x0, box.y0 + box.height / 4, box.x1, box.y1 - box.height / 4)


def _is_bare(picture: Any, to_pixels: Any, span: Any) -> bool:
    """Its two ends are passed over, since a neighbour's ink may reach into them."""
    inner = pymupdf.Rect(span.x0 + 1, span.y0, span.x1 - 1, span.y1)
    greys = greys_in(picture, (inner * to_pixels).irect)
    return bool(greys) and min(greys) >= _PAPER
