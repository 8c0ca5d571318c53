"""Collects the paragraphs and tables of one part of an RTF file: its body, or all that stands apart from it."""

from typing import NamedTuple

from kith.ingest.extract.writer import Writer


class _Row(NamedTuple):
    cells: list[str]
    edges: list[int]  # the right edge of each cell, in twips


class _Paragraph(NamedTuple):
    text: str
    level: int | None  # of a heading


class Flow:
    def __init__(self) -> None:
        self._blocks: list[_Paragraph | list[_Row]] = []
        self._open: list[str] = []
        self._cells: list[str] = []

    def add(self, text: str) -> None:
        self._open.append(text)

    def take(self) -> str:
        """The text since the last paragraph or cell ended. A character past U+FFFF was written as two halves."""
        text, self._open = "".join(self._open), []
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def end_paragraph(self, level: int | None = None) -> None:
        if self._cells:
            self.add(" ")
        else:
            self._blocks.append(_Paragraph(self.take(), level))

    def end_cell(self) -> None:
        self._cells.append(self.take())

    def end_row(self, edges: list[int]) -> None:
        row, self._cells = _Row(self._cells, edges), []
        if self._blocks and isinstance(table := self._blocks[-1], list):
            table.append(row)
        else:
            self._blocks.append([row])

    def write(self, writer: Writer) -> None:
        if self._cells:
            self.end_row([])
        self.end_paragraph()
        for block in self._blocks:
            if isinstance(block, list):
                widest = max(block, key=lambda row: len(row.cells))
                writer.table(_in_columns(row, widest) for row in block)
            elif block.level is None:
                writer.paragraph(block.text)
            else:
                writer.heading(block.level, block.text)


def _in_columns(row: _Row, widest: _Row) -> list[str]:
    """A merged cell is merely a wider one, so its edges tell which columns it covers."""
    if len(row.cells) == len(widest.cells) or len(row.edges) != len(row.cells) or not widest.edges:
        return row.cells
    placed: list[str] = []
    for text, edge in zip(row.cells, row.edges, strict=True):
        distances = [abs(edge - other) for other in widest.edges]
        last_column = distances.index(min(distances))
        placed += [text, *[""] * (last_column - len(placed))]
    return placed
