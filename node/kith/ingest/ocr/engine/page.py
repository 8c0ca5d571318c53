"""Reads one image: finds its lines, turns it upright, and recognises each line."""

import math
from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np
from PIL import Image

from kith.ingest.ocr.engine.detection import Region, detect
from kith.ingest.ocr.engine.layout import Paragraph, Placed, reading_order, table_columns
from kith.models.ocr import LINE_HEIGHT, OcrModels, Reading
from kith.store.content.scans import Box, Line, Recognition

_PAGE_PIXELS = 900_000  # enough to part the lines of an ordinary page
_MOST_PIXELS = 5_000_000  # the detector takes about 200 bytes for each
_SMALLEST_LINE = 11  # in the detector's pixels; below it, lines run together
_WIDEST_LINE = 4000  # in the recogniser's pixels
_SURE = 0.93
_LEGIBLE = 0.75  # lines under this confidence are mostly specks, or a script that the model does not know
_SAMPLED_LINES = 4
_FEWEST_CHARACTERS = 4  # of a whole image


def read_image(models: OcrModels, image: Image.Image) -> Recognition:
    """The lines of an RGB image, in reading order."""
    regions = _find_lines(models, image)
    if turn := _turn_to_upright(models, image, regions):
        image = image.rotate(turn, expand=True)
        regions = _find_lines(models, image)
    readings = _recognise(models, image, regions)
    letters = [sum(map(str.isalnum, each.text)) if each.confidence >= _LEGIBLE else 0 for each in readings]
    kept = [at for at, count in enumerate(letters) if count] if sum(letters) >= _FEWEST_CHARACTERS else []
    skew = median(regions[at].angle for at in kept[: len(kept) // 2 + 1]) if kept else 0  # by the longer lines
    level = [_levelled(regions[at], skew, at) for at in kept if not _stands(regions[at])]
    standing = [[[_levelled(regions[at], skew, at)]] for at in kept if _stands(regions[at])]
    lines = tuple(
        Line(before + readings[at].text + after, _box(regions[at], image, turn))
        for paragraph in [*reading_order(level), *standing]
        for before, at, after in _punctuated(paragraph)
    )
    if _is_mostly_illegible(regions, letters):
        return Recognition(lines, "no-text", "much of it is illegible to OCR, which knows Latin, Chinese and Japanese")
    return Recognition(lines)


def _is_mostly_illegible(regions: Sequence[Region], letters: Sequence[int]) -> bool:
    """A line that was read has about two letters for each square of its height."""
    long = [(region.width / region.height, count) for region, count in zip(regions, letters, strict=True)]
    missed = [count < squares / 2 for squares, count in long if squares > 8]
    return len(missed) >= 3 and sum(missed) > 0.7 * len(missed)


def _punctuated(paragraph: Paragraph) -> Iterator[tuple[str, int, str]]:
    """Each line's number, between what goes before and after it. A table's cells are parted by bars."""
    columns = table_columns(paragraph)
    for row in paragraph:
        reached = 0
        for placed in row:
            column = columns.get(placed.number, 0)
            before = "| " * (column - reached)
            reached = max(column, reached)
            if placed is not row[-1]:
                yield before, placed.number, " "
            else:
                yield before, placed.number, "\n\n" if row is paragraph[-1] else "\n"


def _stands(region: Region) -> bool:
    """Whether a line runs up or down the page, as on a chart's axis or in a margin."""
    return region.height > 2 * region.width


def _find_lines(models: OcrModels, image: Image.Image) -> list[Region]:
    """Looks again, closer, where the print is small, as in a newspaper."""
    area = image.width * image.height
    pages = max(max(image.size) / min(image.size) / 1.5, 1)  # a till roll or a long screenshot is several
    pixels = min(_PAGE_PIXELS * pages, 4 * area, _MOST_PIXELS)
    regions = detect(models, image, pixels)
    if len(regions) > _SAMPLED_LINES:
        height = median(min(region.height, region.width) for region in regions) * math.sqrt(pixels / area)
        closer = min(pixels * (1.5 * _SMALLEST_LINE / height) ** 2, 2 * area, _MOST_PIXELS)
        if height < _SMALLEST_LINE and closer > 1.3 * pixels:
            return detect(models, image, closer)
    return regions


def _turn_to_upright(models: OcrModels, image: Image.Image, regions: Sequence[Region]) -> int:
    """Degrees anticlockwise. Of the two turns that make the lines level, the one that reads better wins."""
    level = [region for region in regions if region.width > 2 * region.height]
    standing = [
        Region(region.x, region.y, region.height, region.width, region.angle + math.pi / 2)
        for region in regions
        if _stands(region)
    ]
    turn = 90 if sum(region.width for region in standing) > sum(region.width for region in level) else 0
    sample = [
        region._replace(width=min(region.width, 8 * region.height))
        for region in (standing if turn else level)[:_SAMPLED_LINES]
    ]
    if not sample or (confidence := _confidence(models, image, sample)) >= _SURE:
        return turn
    inverted = [region._replace(angle=region.angle + math.pi) for region in sample]
    return turn + 180 if _confidence(models, image, inverted) > confidence else turn


def _confidence(models: OcrModels, image: Image.Image, regions: Sequence[Region]) -> float:
    return sum(reading.confidence for reading in _recognise(models, image, regions)) / len(regions)


def _recognise(models: OcrModels, image: Image.Image, regions: Sequence[Region]) -> list[Reading]:
    return models.read_lines(np.asarray(_strip(image, region)) for region in regions)


def _strip(image: Image.Image, region: Region) -> Image.Image:
    """A line, cut out level and scaled to the recogniser's height."""
    x, y, width, height, angle = region
    if _stands(region):
        width, height, angle = height, width, angle - math.pi / 2
    cos, sin = math.cos(angle), math.sin(angle)
    corner = x - width / 2 * cos + height / 2 * sin, y - width / 2 * sin - height / 2 * cos
    size = max(round(width), 1), max(round(height), 1)
    matrix = cos, -sin, corner[0], sin, cos, corner[1]
    level = image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR, fillcolor="white")
    scaled = min(max(round(width * LINE_HEIGHT / height), 16), _WIDEST_LINE)
    return level.resize((scaled, LINE_HEIGHT), Image.Resampling.BICUBIC)


def _levelled(region: Region, skew: float, number: int) -> Placed:
    cos, sin = math.cos(skew), math.sin(skew)
    x, y = region.x * cos + region.y * sin, region.y * cos - region.x * sin
    return Placed(x - region.width / 2, x + region.width / 2, y, region.height, number)


def _box(region: Region, image: Image.Image, turn: int) -> Box:
    """Where a line lies in the image as it was before it was turned."""
    half_height = (region.height + abs(region.width * math.sin(region.angle))) / 2
    left, right = (region.x - region.width / 2) / image.width, (region.x + region.width / 2) / image.width
    top, bottom = (region.y - half_height) / image.height, (region.y + half_height) / image.height
    for _ in range(turn // 90):
        left, top, right, bottom = 1 - bottom, left, 1 - top, right
    return Box(*(round(min(max(edge, 0), 1), 4) for edge in (left, top, right, bottom)))
