"""DOCX: the body with its tables and text boxes, then notes, comments, headers and footers. No deleted text."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from lxml import etree

from kith.ingest.extract.office.drawing import write_embedded
from kith.ingest.extract.package import Package, attribute, local_name
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.writer import Writer

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_INLINE = ("{*}t", *(f"{{*}}{name}" for name in _CHARACTERS))
_HEADING_STYLE = re.compile(r"heading (\d)|title$", re.IGNORECASE)
_APPENDED = {
    "Footnotes": ("footnotes",),
    "Endnotes": ("endnotes",),
    "Comments": ("comments",),
    "": ("header", "footer"),
}


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    main = package.main_part()
    levels = dict(level for part in package.parts(main, "styles") for level in _heading_levels(package.xml(part)))
    _write_blocks(writer, _as_shown(package.xml(main)), levels)
    write_embedded(writer, package, main)
    for heading, kinds in _APPENDED.items():
        writer.context(0, heading)
        parts = (_as_shown(package.xml(part)) for part in package.parts(main, *kinds))
        for text in dict.fromkeys(_text(block) for part in parts for block in _blocks(part)):
            writer.paragraph(text)
    return writer.done("docx", *package.properties())


def _heading_levels(styles: Any) -> Iterator[tuple[str, int]]:
    for style in styles.iterfind("{*}style"):
        name, outline = style.find("{*}name"), style.find("{*}pPr/{*}outlineLvl")
        if name is not None and (found := _HEADING_STYLE.match(attribute(name, "val"))):
            yield attribute(style, "styleId"), int(found[1] or 0)
        elif outline is not None and attribute(outline, "val") in tuple("012345678"):
            yield attribute(style, "styleId"), int(attribute(outline, "val")) + 1


def _as_shown(root: Any) -> Any:
    etree.strip_elements(root, "{*}Fallback", "{*}del", "{*}moveFrom", "{*}tabs", "{*}rt", with_tail=False)
    for box in list(root.iter("{*}txbxContent")):  # after the paragraph that anchors it, not in its middle
        if (anchor := next(box.iterancestors("{*}p"), None)) is not None:
            anchor.addnext(box)
    return root


def _blocks(element: Any) -> Iterator[Any]:
    for child in element:
        if child.tag.endswith(("}p", "}tbl")):
            yield child
        else:
            yield from _blocks(child)


def _write_blocks(writer: Writer, root: Any, levels: dict[str, int]) -> None:
    for block in _blocks(root):
        style = next(block.iter("{*}pStyle"), None) if block.tag.endswith("}p") else None
        if style is not None and (level := levels.get(attribute(style, "val"))) is not None:
            writer.heading(level, _text(block))
        else:
            writer.paragraph(_text(block))


def _text(block: Any) -> str:
    if block.tag.endswith("}p"):
        return "".join([each.text or _CHARACTERS.get(local_name(each), "") for each in block.iter(*_INLINE)])
    rows = (row for row in block.iter("{*}tr") if next(row.iterancestors("{*}tbl")) is block)
    return "\n".join(" | ".join(filter(None, map(_cell, _cells(row)))) for row in rows)


def _cells(row: Any) -> Iterator[Any]:
    return (cell for cell in row.iter("{*}tc") if next(cell.iterancestors("{*}tr")) is row)


def _cell(cell: Any) -> str:
    return " ".join(" ".join(map(_text, _blocks(cell))).split())
