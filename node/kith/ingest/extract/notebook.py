"""Jupyter notebooks: each cell with the text that it printed, under the headings of the Markdown cells."""

import re
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.markdown import structure_of
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.writer import Writer

MOST_OUTPUT_CHARACTERS = 64_000

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_MERE_OBJECT = re.compile(r"\[?<[\w.]+[^\n]*>\]?")  # such as <Figure size 640x480 with 1 Axes>

_Text = str | list[str]


class _Output(Struct):
    text: _Text = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


class _Cell(Struct):
    cell_type: str
    source: _Text = ""
    input: _Text = ""  # a code cell's source, in format 3
    level: int = 0  # of a heading cell, in format 3
    outputs: list[_Output] = []


class _Worksheet(Struct):
    cells: list[_Cell] = []


class _Notebook(Struct):
    cells: list[_Cell] = []
    worksheets: list[_Worksheet] = []
    metadata: dict[str, Any] = {}


def read(file: BinaryIO, ending: str) -> Extracted:
    notebook = msgspec.json.decode(as_utf8(file.read()).decode("utf-8-sig"), type=_Notebook)
    writer, titles = Writer(), [_joined(notebook.metadata.get("title"))]
    for number, cell in enumerate(notebook.cells or [cell for each in notebook.worksheets for cell in each.cells], 1):
        source = _joined(cell.source or cell.input)
        writer.page(number)
        if cell.cell_type == "markdown":
            titles += _write_markdown(writer, source.encode())
        elif cell.cell_type == "heading":
            writer.heading(cell.level, source)
        else:
            writer.paragraph(source)
        for output in cell.outputs:
            _write_output(writer, output)
    return writer.done("ipynb", {"title": next(filter(None, titles), "")})


def _write_markdown(writer: Writer, text: bytes) -> list[str]:
    """Returns its top headings."""
    headings, done = structure_of(text).headings, 0
    for heading in headings:
        writer.paragraph(text[done : heading.start].decode())
        writer.context(heading.level, heading.text)
        done = heading.start
    writer.paragraph(text[done:].decode())
    return [heading.text for heading in headings if heading.level == 1]


def _write_output(writer: Writer, output: _Output) -> None:
    plain, markup = (_joined(output.data.get(f"text/{kind}")) for kind in ("plain", "html"))
    plain = "" if _MERE_OBJECT.fullmatch(plain.strip()) else plain
    if markup and (not plain or "<table" in markup):  # a data frame's plain form wraps, and loses its columns
        from kith.ingest.extract.html import write_html

        write_html(writer, markup[: 4 * MOST_OUTPUT_CHARACTERS].encode(), below=6)
        return
    error = f"{output.ename}: {output.evalue}" if output.ename else ""
    text = _joined(output.text) or _joined(output.data.get("text/markdown")) or plain or error
    # A progress bar draws itself again after each carriage return.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in _COLOUR.sub("", text).split("\n"))
    writer.paragraph("\n".join(lines)[:MOST_OUTPUT_CHARACTERS])


def _joined(text: object) -> str:
    if isinstance(text, list):
        return "".join(map(str, text))
    return text if isinstance(text, str) else ""
