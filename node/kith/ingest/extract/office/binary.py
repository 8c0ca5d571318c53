"""The Word and PowerPoint files of before 2007, through office-oxide's tree of a document."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import office_oxide

from kith.ingest.extract.office.binary_hidden import without_hidden_styles
from kith.ingest.extract.office.slides import PLACEHOLDER_TITLE
from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.table import Cell, Grid
from kith.ingest.extract.writer import Writer

Node = dict[str, Any]

_LOCKED = re.compile(r"encrypt|password", re.IGNORECASE)
_UNTITLED = re.compile(rf"Slide \d+|{PLACEHOLDER_TITLE}")
_MARGINS = ("header", "first_page_header", "even_page_header", "footer", "first_page_footer", "even_page_footer")


def read(file: BinaryIO, ending: str) -> Extracted:
    is_word = ending == "doc"
    try:
        data = without_hidden_styles(file.read()) if is_word else file.read()
        tree = office_oxide.Document.from_bytes(data, "doc" if is_word else "ppt").to_ir()
    except office_oxide.OfficeOxideError as error:
        if _LOCKED.search(str(error)):
            raise SkippedError("locked", "it needs a password") from error
        raise
    writer = Writer()
    for number, section in enumerate(tree["sections"], 1):
        if section.get("hidden"):
            continue
        if not is_word:
            writer.page(number)
            writer.context(1, "")
        _write(writer, [*section["elements"], *(section.get("speaker_notes") or ())])
    writer.context(0, "")
    margins = (section.get(name) for section in tree["sections"] for name in _MARGINS if not section.get("hidden"))
    for text in dict.fromkeys(_text(margin) for margin in margins if margin):
        writer.paragraph(text)
    stated = tree["metadata"]
    title = stated.get("title") or ""  # the first slide's, if the file states none
    hidden_titles = [section.get("title") for section in tree["sections"] if section.get("hidden")]
    fields = {
        "title": None if _UNTITLED.fullmatch(title) or title in hidden_titles else title,
        "creator": stated.get("author"),
        "subject": stated.get("subject"),
        "date": stated.get("created"),
    }
    return writer.done("doc" if is_word else "ppt", fields, stated.get("keywords") or ())


def _write(writer: Writer, nodes: list[Node]) -> None:
    for node in nodes:
        if node.get("type") == "heading":
            writer.heading(node["level"], _text(node))
        elif node.get("type") == "paragraph":
            writer.paragraph(_text(node))
        elif node.get("type") == "table":
            grid = Grid()
            writer.table(grid.next_row(map(_cell, row["cells"])) for row in node["rows"])
        else:
            _write(writer, list(_children(node)))


def _cell(cell: Node) -> Cell:
    return Cell(_text(cell), cell["col_span"], cell["row_span"])


def _text(node: Node) -> str:
    if node.get("type") == "text":
        return str(node["text"])
    if node.get("type") == "line_break":
        return "\n"
    between = "" if node.get("type") in ("paragraph", "heading") else "\n"
    return between.join(map(_text, _children(node)))


def _children(node: Node) -> Iterator[Node]:
    for name in ("content", "items", "rows", "cells"):
        yield from node.get(name) or ()
    if node.get("nested"):
        yield node["nested"]
