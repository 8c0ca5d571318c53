"""Scans for tests: text typeset by PyMuPDF, and then made into pixels. Pages are small, since OCR is slow."""

import io

import numpy as np
import pymupdf
from PIL import Image


def typeset(*boxes, size=(300, 110)):
    """A one-page PDF. Each box is a text that fills the page, or a pair of a rectangle and a text."""
    document = pymupdf.open()
    page = document.new_page(width=size[0], height=size[1])
    for box in boxes:
        rectangle, text = ((15, 15, size[0] - 15, size[1]), box) if isinstance(box, str) else box
        assert page.insert_textbox(rectangle, text, fontsize=11) >= 0
    return document


def picture(*boxes, dpi=150, **options):
    pixmap = typeset(*boxes, **options)[0].get_pixmap(dpi=dpi)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def scanned_pdf(*pages):
    """A page that is an image is scanned, and one that is a string is real text."""
    document = pymupdf.open()
    for each in pages:
        if isinstance(each, str):
            document.insert_pdf(typeset(each))
        else:
            page = document.new_page(width=each.width * 72 / 150, height=each.height * 72 / 150)
            page.insert_image(page.rect, stream=saved(each))
    return document


def photo(seed):
    """Blots of colour with grain, and no text."""
    draw = np.random.default_rng(seed)
    blots = Image.fromarray(draw.integers(0, 256, (6, 8, 3), np.uint8)).resize((800, 600), Image.Resampling.BICUBIC)
    return Image.fromarray((np.asarray(blots) + draw.normal(0, 8, (600, 800, 3))).clip(0, 255).astype(np.uint8))
