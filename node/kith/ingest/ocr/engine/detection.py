"""Finds the lines of text in an image, with a DBNet (differentiable binarisation) model.

The model marks the core of each line. Each connected component of that map is fitted with a rotated rectangle, which is
then widened again to the whole line ("unclipped").
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from kith.models.ocr import OcrModels

_STRIDE = 32  # the model's sides are multiples of this
_LONGEST_SIDE = 16_000  # or an image one pixel thin would take any amount of memory
_TEXT_PIXEL = 0.3  # the probability from which a pixel counts as text
_TEXT_LINE = 0.5  # and the mean from which a component does
_UNCLIP_RATIO = 1.6
_FEWEST_PIXELS = 10
_MOST_LINES = 3000


class Region(NamedTuple):
    """A rotated rectangle around one line, in the image's pixels."""

    x: float  # of its centre
    y: float
    width: float  # along the line
    height: float
    angle: float  # in radians, clockwise from level; at most an eighth of a turn either way


class _Run(NamedTuple):
    """Text pixels side by side in one row."""

    row: int
    start: int
    stop: int


def detect(models: OcrModels, image: Image.Image, pixels: float) -> list[Region]:
    """The lines that are seen with the image scaled to about this many pixels."""
    scale = math.sqrt(pixels / (image.width * image.height))
    width, height = (max(round(min(side * scale, _LONGEST_SIDE) / _STRIDE), 1) * _STRIDE for side in image.size)
    chances = models.text_map(np.asarray(image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)))
    regions = []
    for runs in _components(chances > _TEXT_PIXEL):
        columns = np.concatenate([np.arange(run.start, run.stop) for run in runs])
        rows = np.repeat([run.row for run in runs], [run.stop - run.start for run in runs])
        if len(rows) >= _FEWEST_PIXELS and chances[rows, columns].mean() >= _TEXT_LINE:
            across, down = image.width / width, image.height / height
            regions.append(_around((columns + 0.5) * across, (rows + 0.5) * down, down))
    return sorted(regions, key=lambda region: -region.width)[:_MOST_LINES]


def _components(mask: NDArray[np.bool_]) -> list[list[_Run]]:
    """Connected components, by union-find over runs. OpenCV would do it in one call, and adds 170 MB to an install."""
    rows, edges = np.diff(mask, axis=1, prepend=False, append=False).nonzero()
    runs = list(map(_Run, rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist()))
    parents = list(range(len(runs)))

    def root(at: int) -> int:
        while parents[at] != at:
            parents[at] = parents[parents[at]]
            at = parents[at]
        return at

    above = 0  # the first run that may touch the present one from the row above
    for at, run in enumerate(runs):
        while (runs[above].row, runs[above].stop) <= (run.row - 1, run.start):
            above += 1
        other = above
        while runs[other].row < run.row and runs[other].start < run.stop:
            parents[root(other)] = root(at)
            other += 1
    components: dict[int, list[_Run]] = {}
    for at, run in enumerate(runs):
        components.setdefault(root(at), []).append(run)
    return list(components.values())


def _around(xs: NDArray[np.float64], ys: NDArray[np.float64], pixel: float) -> Region:
    """The unclipped rectangle along the points' principal axis. `pixel` is the distance between two points."""
    x, y = float(xs.mean()), float(ys.mean())
    xs, ys = xs - x, ys - y
    angle = math.atan2(2 * xs @ ys, xs @ xs - ys @ ys) / 2
    angle = (angle + math.pi / 4) % (math.pi / 2) - math.pi / 4
    if (
        max(np.ptp(xs), np.ptp(ys)) < 2.5 * min(np.ptp(xs), np.ptp(ys))
        and len(xs) * pixel**2 > np.ptp(xs) * np.ptp(ys) / 2
    ):
        angle = 0  # a letter or two has no axis to speak of
    cos, sin = math.cos(angle), math.sin(angle)
    along, across = xs * cos + ys * sin, ys * cos - xs * sin
    width, height = float(np.ptp(along)) + pixel, float(np.ptp(across)) + pixel
    shift, drop = float(along.max() + along.min()) / 2, float(across.max() + across.min()) / 2
    margin = width * height * _UNCLIP_RATIO / (width + height)
    return Region(x + shift * cos - drop * sin, y + shift * sin + drop * cos, width + margin, height + margin, angle)
