"""The text of Office's shapes, tables, charts and diagrams, which slides, sheets and documents all hold."""

from kith.ingest.extract.package import Element, Package, is_true, local_name, remove
from kith.ingest.extract.writer import Writer


def drawn_text(element: Element) -> str:
    return "\n".join(
        "".join("\n" if local_name(each) == "br" else each.text or "" for each in paragraph.iter("{*}t", "{*}br"))
        for paragraph in element.iter("{*}p")
    )


def without_hidden_shapes(root: Element) -> Element:
    """Removes the shapes that were hidden in the selection pane."""
    for properties in list(root.iter("{*}cNvPr", "{*}docPr")):
        holder = properties.getparent()
        if is_true(properties.get("hidden")):
            remove(holder.getparent() if local_name(holder).startswith("nv") else holder)
    return root


def write_shapes(writer: Writer, element: Element) -> None:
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


def write_embedded(writer: Writer, package: Package, part: str, shown: Element) -> None:
    """The charts and diagrams of a part, but only those to which its shown XML still refers."""
    referred = {value for each in shown.iter("{*}chart", "{*}relIds") for value in each.values()}
    for id, (kind, name) in package.related(part).items():
        if kind in ("diagramData", "chart") and id in referred:
            write_shapes(writer, package.xml(name))
