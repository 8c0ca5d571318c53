"""The text that kith extracts from PDFs, office files, web pages and mail: paragraphs, headings, tables, headers."""

import re
from collections.abc import Container, Iterator, Mapping

from msgspec import Struct

from kith.render.tables import row_of, table_of
from kith.render.tree import Element, element, on_lines

_HEADER = re.compile(r"([A-Z][\w-]{1,20}): (.*)")
_CELL_BORDER = re.compile(r"(?:^| )\|(?= |$)")
_ADDRESS = re.compile(r"(https?://[^\s<>\"]*[^\s<>\".,;:!?)\]'])")


class Structure(Struct, frozen=True):
    """What an extracted text does not mark itself."""

    headings: Mapping[str, int] = {}  # the level of each paragraph that is one
    pages: Mapping[int, str] = {}  # the page, slide, sheet or time that begins at a line


def render_prose(text: str, first_line: int, structure: Structure, *, mail: bool = False) -> list[Element]:
    """A message begins with its headers."""
    blocks, headings = [], structure.headings
    for line, rows in _paragraphs(text, first_line, structure.pages):
        if line in structure.pages:
            blocks.append(element("div", structure.pages[line], kind="page-break"))
        if mail and line == 1 and all(map(_HEADER.fullmatch, rows)):
            blocks.append(_headers(rows))
        elif len(rows) == 1 and rows[0] in headings:
            blocks.append(on_lines(element(f"h{headings[rows[0]]}", rows[0]), line))
        elif len(rows) > 1 and sum(bool(_CELL_BORDER.search(row)) for row in rows) > len(rows) / 2:
            blocks.append(_table(rows, line, continued=line == first_line > 1 and line not in structure.pages))
        else:
            blocks.append(element("p", *(_line(row, at, mail) for at, row in enumerate(rows, line)), kind="kept"))
    return blocks


def _paragraphs(text: str, first_line: int, breaks: Container[int]) -> Iterator[tuple[int, list[str]]]:
    rows: list[str] = []
    for number, row in enumerate([*text.split("\n"), ""], first_line):
        if rows and (number in breaks or not row.strip()):
            yield number - len(rows), rows
            rows = []
        if row.strip():
            rows.append(row.rstrip())


def _line(row: str, number: int, mail: bool) -> Element:
    pieces = enumerate(_ADDRESS.split(row))
    linked = [Element("a", {"href": piece}, [piece]) if at % 2 else piece for at, piece in pieces]
    return on_lines(element("span", *linked, kind="quoted" if mail and row.startswith(">") else ""), number)


def _headers(rows: list[str]) -> Element:
    pairs = (row.split(": ", 1) for row in rows)
    fields = [
        on_lines(element("div", element("dt", name), element("dd", value)), number)
        for number, (name, value) in enumerate(pairs, 1)
    ]
    return element("dl", *fields, kind="headers")


def _table(rows: list[str], line: int, *, continued: bool) -> Element:
    return table_of(
        on_lines(
            row_of(
                [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(row)], heading=not at and not continued
            ),
            line + at,
        )
        for at, row in enumerate(rows)
    )
