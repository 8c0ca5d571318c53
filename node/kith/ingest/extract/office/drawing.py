"""The text of Office's shapes, tables, charts and diagrams, which slides, sheets and documents all hold."""

from typing import Any

from kith.ingest.extract.package import Package, local_name
from kith.ingest.extract.writer import Writer


def drawn_text(element: Any) -> str:
    return "\n".join(
        "".join(each.text or "\n" * (local_name(each) == "br") for each in paragraph.iter("{*}t", "{*}br"))
        for paragraph in element.iter("{*}p")
    )


def write_shapes(writer: Writer, element: Any) -> None:
    for child in element:
        name = local_name(child)
        if name == "tbl":
            writer.table([drawn_text(cell) for cell in row.iterfind("{*}tc")] for row in child.iterfind("{*}tr"))
        elif name in ("txBody", "rich", "t"):
            writer.paragraph(drawn_text(child) or child.text or "")
        elif name == "strCache":
            writer.table([[value.text or "" for value in child.iter("{*}v")]])
        elif name == "text":
            writer.paragraph("".join(child.itertext()))
        elif name != "Fallback":  # which repeats its sibling for old readers
            write_shapes(writer, child)


def write_embedded(writer: Writer, package: Package, part: str) -> None:
    for name in package.parts(part, "diagramData", "chart"):
        write_shapes(writer, package.xml(name))
