"""ODT and ODP: the body with its tables and frames, then headers and footers."""

from collections.abc import Iterator
from typing import BinaryIO

from lxml import etree

from kith.ingest.extract.package import Element, Package, attribute, count, local_name, remove
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.writer import Writer

_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
_ASIDES = ("note", "annotation", "frame", "custom-shape")
_MOST_REPEATS = 1000


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    content, shared = package.xml("content.xml"), package.xml("styles.xml")
    write_blocks(writer, _as_shown(content.find("{*}body"), hiding_styles(shared, content)))
    if ending != "odp":  # whose master pages hold only prompts
        writer.context(0, "")
        write_blocks(writer, _as_shown(shared.find("{*}master-styles"), hiding_styles(shared)))
    return writer.done("odp" if ending == "odp" else "odt", *package.properties())


def hiding_styles(*roots: Element) -> set[str]:
    """The names of the styles that hide text, a sheet or a slide, themselves or through a parent."""
    styles = {attribute(style, "name"): style for root in roots for style in root.iterfind("*/{*}style")}
    hiding = set()
    for name in styles:
        style, seen = styles.get(name), set()
        while style is not None and style not in seen and not _visibility(style):
            seen.add(style)
            style = styles.get(attribute(style, "parent-style-name"))
        if style is not None and _visibility(style) in ("none", "false", "hidden"):
            hiding.add(name)
    return hiding


def write_blocks(writer: Writer, element: Element) -> None:
    pages = 0
    for child in element:
        name = local_name(child)
        asides: list[Element] = []
        if name == "h":
            writer.heading(count(attribute(child, "outline-level")), inline_text(child, asides))
        elif name == "p":
            writer.paragraph(inline_text(child, asides))
        elif name == "table":
            rows = (row for row in child.iter("{*}table-row") if next(row.iterancestors("{*}table")) is child)
            writer.table(_cells(row, asides) for row in rows)
        elif name == "page":
            pages += 1
            writer.page(pages)
            _write_slide(writer, child)
        else:
            write_blocks(writer, child)
        for aside in asides:
            write_blocks(writer, aside)


def inline_text(element: Element, asides: list[Element]) -> str:
    """A paragraph's or a cell's text. The notes, comments and frames that are anchored in it are added to `asides`."""
    text: str = element.text or ""
    for child in element:
        name = local_name(child)
        if name in _ASIDES:
            asides.append(child)
        else:
            text += _SPACES.get(name) or (inline_text(child, asides) if len(child) else child.text or "")
        if name in ("p", "h"):
            text += " "
        text += child.tail or ""
    return text


def _write_slide(writer: Writer, page: Element) -> None:
    titles = [frame for frame in page.iterfind("{*}frame") if attribute(frame, "class") == "title"]
    writer.context(1, "")
    writer.heading(1, " ".join(inline_text(title, []) for title in titles))
    for title in titles:
        remove(title)
    write_blocks(writer, page)


def _cells(row: Element, asides: list[Element]) -> Iterator[str]:
    for cell in row:
        yield from [inline_text(cell, asides)] * min(count(attribute(cell, "number-columns-repeated")), _MOST_REPEATS)


def _visibility(style: Element) -> str:
    stated = (attribute(properties, "display") or attribute(properties, "visibility") for properties in style)
    return next(filter(None, stated), "")


def _as_shown(root: Element | None, hiding: set[str]) -> Element:
    """Empties what is deleted or hidden. A hidden slide still counts in the numbering."""
    if root is None:
        return etree.Element("none")
    etree.strip_elements(
        root, "{*}tracked-changes", "{*}note-citation", "{*}binary-data", "{*}ruby-text", with_tail=False
    )
    for element in list(root.iter(etree.Element)):
        is_hidden = attribute(element, "is-hidden") == "true"
        if is_hidden and local_name(element) == "hidden-paragraph":
            element = next(element.iterancestors("{*}p", "{*}h"), element)
        if is_hidden or attribute(element, "display") == "none" or attribute(element, "style-name") in hiding:
            element.clear(keep_tail=True)
    return root
