"""Decides from a thumbnail whether an image is worth reading, at a twentieth of the cost of reading it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from kith.ingest.ocr.engine.detection import detect
from kith.models.ocr import OcrModels

_PIXELS = 150_000
_PATCH = 12  # pixels on a side: a word or two of small print
_FEWEST_PRINTED_PATCHES = 12


def may_hold_text(models: OcrModels, thumbnail: Image.Image) -> bool:
    """The detector sees signs and headings at this size. Smaller print is guessed at from the ground that it is on."""
    if _has_plain_ground(thumbnail) or _printed_patches(thumbnail) >= _FEWEST_PRINTED_PATCHES:
        return True
    regions = detect(models, thumbnail, _PIXELS)
    return any(max(each.width, each.height) > 2 * min(each.width, each.height) for each in regions)


def _has_plain_ground(image: Image.Image) -> bool:
    """Whether most of the image is one shade, without colour or grain, as in a scan or a screenshot."""
    pixels = np.asarray(image, np.int16)[::2, ::2]
    ground = np.median(pixels[::4, ::4], axis=(0, 1))
    return bool(np.ptp(ground) < 40 and (np.abs(pixels - ground).max(axis=2) <= 6).mean() > 0.6)


def _printed_patches(image: Image.Image) -> int:
    """How many patches look like photographed print: fine dark marks on pale, evenly lit paper."""
    grey = image.convert("L")
    paper = _patches(grey.filter(ImageFilter.MaxFilter(3)).filter(ImageFilter.MaxFilter(5)))  # the marks are gone
    ink, saturation = paper - _patches(grey), _patches(image.convert("HSV").getchannel("S"))
    light = paper.mean(axis=1)
    is_paper = (light > 90) & (paper.std(axis=1) < 0.03 * light)
    is_pale = (saturation.mean(axis=1) < 90) & (saturation.std(axis=1) < 4)
    return int(np.count_nonzero(is_paper & is_pale & (ink.mean(axis=1) > 0.07 * light)))


def _patches(channel: Image.Image) -> NDArray[np.float32]:
    """One row for each patch."""
    rows, columns = channel.height // _PATCH, channel.width // _PATCH
    pixels = np.asarray(channel, np.float32)[: rows * _PATCH, : columns * _PATCH]
    return pixels.reshape(rows, _PATCH, columns, _PATCH).swapaxes(1, 2).reshape(rows * columns, _PATCH**2)
