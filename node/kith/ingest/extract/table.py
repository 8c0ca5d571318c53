"""CSV and TSV: the text as it stands, with the header row as every chunk's context. Also what all tables share."""

import csv
import io
import itertools
from collections.abc import Iterable, Sequence
from typing import BinaryIO, NamedTuple

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.result import Extracted, Section
from kith.ingest.extract.writer import one_line, table_row

ROWS_BEFORE_HEADER = 10

_SAMPLED_BYTES = 20_000
_WIDEST_SPAN = 1000  # as in HTML


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


class Grid:
    """Puts merged cells in their columns, for formats that leave out the cells that a merged one covers."""

    def __init__(self) -> None:
        self._covered: dict[int, int] = {}  # by column: for how many more rows

    def next_row(self, cells: Iterable[Cell]) -> list[str]:
        from_above = self._covered
        self._covered = {column: rows - 1 for column, rows in from_above.items() if rows > 1}
        row: list[str] = []
        for cell in cells:
            while len(row) in from_above:
                row.append("")
            width = min(max(cell.columns, 1), _WIDEST_SPAN)
            if cell.rows > 1:
                self._covered |= dict.fromkeys(range(len(row), len(row) + width), cell.rows - 1)
            row += [cell.text, *[""] * (width - 1)]
        return row


def header_of(rows: Iterable[Sequence[str]]) -> str:
    """The first row that is nearly as full as any: a title or blank rows may stand above it."""
    with_text = (row for row in rows if any(map(str.strip, row)))
    candidates = list(itertools.islice(with_text, ROWS_BEFORE_HEADER))
    filled = [sum(1 for cell in row if cell.strip()) for row in candidates]
    header = next((row for row, count in zip(candidates, filled, strict=True) if count > max(filled) / 2), [])
    return one_line(table_row(header))


def read(file: BinaryIO, ending: str) -> Extracted:
    text = as_utf8(file.read())
    sample = text[:_SAMPLED_BYTES].decode("utf-8-sig", errors="ignore")
    if sample.lstrip('"').startswith("sep="):  # Excel's hint
        sample = "\n".join(sample.splitlines()[1:])
    header = header_of(max((_rows(sample, delimiter) for delimiter in "\t;,|"), key=_evenness))
    return Extracted(text, ending, (Section(0, (header,) if header else ()),))


def _rows(sample: str, delimiter: str) -> list[list[str]]:
    return list(itertools.islice(csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter), 50))


def _evenness(rows: list[list[str]]) -> tuple[int, int]:
    """The true delimiter cuts the most rows into one same number of cells. `csv.Sniffer` fails under a title row."""
    widths = [len(row) for row in rows if len(row) > 1]
    return max(((widths.count(width), width) for width in widths), default=(0, 0))
