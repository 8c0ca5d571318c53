"""CSV and TSV: the text as it stands, with the header row as every chunk's context."""

import re
from collections.abc import Sequence
from typing import BinaryIO

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.result import Extracted, Section
from kith.ingest.extract.writer import one_line

_DELIMITER = re.compile(r"[,;\t|]")
ROWS_BEFORE_HEADER = 10


def header_of(rows: Sequence[Sequence[str]]) -> str:
    """The first row that is nearly as full as any: a title or blank rows may stand above it."""
    filled = [[cell for each in row if (cell := each.strip('"\ufeff \r'))] for row in rows[:ROWS_BEFORE_HEADER]]
    widest = max(map(len, filled), default=0)
    return one_line(" | ".join(next((row for row in filled if len(row) > widest / 2), [])))


def read(file: BinaryIO, ending: str) -> Extracted:
    text = as_utf8(file.read())
    lines = [line for line in text[:20_000].decode(errors="ignore").splitlines() if "sep=" not in line[:6]]
    header = header_of([_DELIMITER.split(line) for line in lines[:ROWS_BEFORE_HEADER]])
    return Extracted(text, ending, (Section(0, (header,) if header else ()),))
