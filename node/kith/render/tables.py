"""CSV and TSV as tables."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from kith.render.tree import Element, element, on_lines

_NUMBER = re.compile(r"[-+(]?[$€£¥]? ?\d[\d ,.']*[%)]? ?[$€£¥]?")


def render_delimited(text: str, first_line: int) -> list[Element]:
    if text.startswith("sep="):  # Excel's hint, which is no row
        text, first_line = text.partition("\n")[2], first_line + 1
    head = text[:4000].split("\n")[:10]
    delimiter = max("\t;,|", key=lambda mark: (sum(mark in line for line in head), head[0].count(mark)))
    reader, line = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), first_line
    rows: list[Element] = []
    for cells in reader:
        if cells:
            rows.append(on_lines(row_of(cells, heading=not rows), line, first_line + reader.line_num - 1))
        line = first_line + reader.line_num
    return [table_of(rows)]


def row_of(cells: Sequence[str], *, heading: bool) -> Element:
    tag = "th" if heading else "td"
    return element(
        "tr",
        *(element(tag if cell else "td", cell, kind="right" if _NUMBER.fullmatch(cell) else "") for cell in cells),
    )


def table_of(rows: Iterable[Element]) -> Element:
    return element("table", element("tbody", *rows))
