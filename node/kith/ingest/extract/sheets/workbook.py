"""What every kind of workbook shares: a sheet is one row to a line, under its name and its header row."""

import re
from collections.abc import Iterable

from kith.ingest.extract.result import MOST_TEXT_BYTES, SkippedError
from kith.ingest.extract.table import header_of
from kith.ingest.extract.writer import Writer, with_bars

MOST_COLUMNS = 16_384  # as in Excel

_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-F+-]{6}|\d+|[A-Z])')

Row = dict[int, str]  # the cells that show something, by column


def margin_text(code: str) -> str:
    """A printed header or footer, without the codes for its fonts, its places and the page's number."""
    words = "&".join(_MARGIN_CODE.sub(" ", part) for part in code.split("&&")).split()
    return "" if all(word.lower() in ("page", "of", "/", "-") for word in words) else " ".join(words)


def write_sheet(writer: Writer, name: str, rows: Iterable[Row]) -> None:
    """Columns that are empty throughout are left out, so a stray cell far to the right costs nothing."""
    held: list[str] = []  # one string for each row takes a fraction of the memory of one for each cell
    used: set[int] = set()
    size = 0
    for row in rows:
        if shown := {at: text for at, cell in row.items() if at < MOST_COLUMNS and (text := " ".join(cell.split()))}:
            used.update(shown)
            held.append("\n".join([shown.get(column, "") for column in range(max(shown) + 1)]))
            size += len(held[-1])
            if size > MOST_TEXT_BYTES:
                raise SkippedError("too-large", f"it holds more than {MOST_TEXT_BYTES >> 20} MB of text")
    columns = sorted(used)
    if columns != list(range(len(columns))):  # some are empty throughout
        for at, cells in enumerate(line.split("\n") for line in held):
            held[at] = "\n".join([cells[column] for column in columns if column < len(cells)])
    writer.page(name)
    writer.context(1, name)
    writer.context(2, header_of(line.split("\n") for line in held))
    for line in held:
        writer.paragraph(with_bars(line), end=b"\n")
    writer.context(2, "")
