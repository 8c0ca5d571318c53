"""Puts a page's lines in reading order: column by column for prose, and row by row for a table or a form."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

_PROSE_SHAPE = 7  # a line of prose is at least this many times as wide as it is high
_FEWEST_COLUMN_LINES = 3
_FEWEST_TABLE_ROWS = 3
_PARAGRAPH_GAP = 1.35  # times the usual distance between rows
_MARGIN_GAP = 2.5  # in line heights: what parts a running head or foot from the columns


class Placed(NamedTuple):
    """A line on a page that has been made level."""

    left: float
    right: float
    middle: float  # from the top
    height: float
    number: int  # the caller's own


Row = list[Placed]  # from left to right
Paragraph = list[Row]


def reading_order(lines: Sequence[Placed]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    waiting = [sorted(lines, key=lambda line: line.middle)]
    while waiting:
        if not (part := waiting.pop()):
            continue
        if parts := _cut_at_gutter(part):
            waiting += reversed(parts)
        else:
            paragraphs += _paragraphs(_rows(part))
    return paragraphs


def table_columns(paragraph: Paragraph) -> dict[int, int]:
    """The column of each line, by its number, if the paragraph is a table. An empty cell must not shift the others."""
    rows = [row for row in paragraph if len(row) > 1]
    if len(rows) < _FEWEST_TABLE_ROWS:
        return {}
    starts: list[float] = []
    edge = -math.inf
    for line in sorted(line for row in rows for line in row):
        if line.left + line.height / 2 > edge:  # boxes are padded, so neighbours may overlap a little
            starts.append(line.left)
        edge = max(edge, line.right)
    if len(starts) < 2:
        return {}
    return {
        line.number: max(bisect_right(starts, line.left + line.height / 2) - 1, 0) for row in paragraph for line in row
    }


def _cut_at_gutter(lines: list[Placed]) -> list[list[Placed]] | None:
    """One step of an XY-cut: what is above the longest gutter, left of it, right of it, and below it."""
    step = median(line.height for line in lines) / 2
    best, most = None, _FEWEST_COLUMN_LINES - 1
    # A gutter ends where the lines of a column begin.
    for gutter in sorted({round(line.left / step) * step + step for line in lines if _is_prose(line)}):
        at = 0
        for crossing, group in groupby(lines, partial(_crosses, gutter - 3 * step, gutter)):
            run = list(group)
            if not crossing and len(run) > 2 * most:
                start, stop = _without_margins(run)
                left = [line for line in run[start:stop] if line.right <= gutter]
                right = [line for line in run[start:stop] if line.right > gutter]
                if (count := min(_prose_lines(left), _prose_lines(right))) > most:
                    best, most = [lines[: at + start], left, right, lines[at + stop :]], count
            at += len(run)
    return best


def _crosses(left: float, right: float, line: Placed) -> bool:
    return line.left < left and line.right > right


def _is_prose(line: Placed) -> bool:
    return line.right - line.left >= _PROSE_SHAPE * line.height


def _prose_lines(side: list[Placed]) -> int:
    """How many lines read as running text; 0 if the side is mostly a table's short cells."""
    prose = [line.right - line.left for line in side if _is_prose(line)]
    full = sum(width >= 0.8 * median(prose) for width in prose) if prose else 0
    return full if sum(prose) >= 0.75 * sum(line.right - line.left for line in side) else 0


def _without_margins(run: list[Placed]) -> tuple[int, int]:
    """The part of a run that is left without a running head and foot, which belong to neither column."""
    start, stop = 0, len(run)
    for at, (above, below) in enumerate(pairwise(run), 1):
        if below.middle - above.middle > _MARGIN_GAP * min(above.height, below.height):
            if at <= 3:
                start = at
            elif at >= len(run) - 3:
                stop = min(stop, at)
    return start, stop


def _rows(lines: list[Placed]) -> list[Row]:
    rows: list[Row] = []
    for line in lines:
        if rows and line.middle - rows[-1][0].middle < 0.45 * min(line.height, rows[-1][0].height):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row) for row in rows]


def _paragraphs(rows: list[Row]) -> list[Paragraph]:
    gaps = [below[0].middle - above[0].middle for above, below in pairwise(rows)]
    widest = _PARAGRAPH_GAP * median(gaps) if gaps else 0
    paragraphs = [[rows[0]]]
    for row, gap in zip(rows[1:], gaps, strict=True):
        if gap > widest:
            paragraphs.append([])
        paragraphs[-1].append(row)
    return paragraphs
