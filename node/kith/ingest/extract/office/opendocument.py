"""ODT and ODP: the body with its tables and frames, then notes, comments, headers and footers."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from lxml import etree

from kith.ingest.extract.package import Package, attribute, local_name
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.writer import Writer

_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    for root in (package.xml("content.xml").find("{*}body"), package.xml("styles.xml").find("{*}master-styles")):
        if root is not None:
            etree.strip_elements(root, "{*}tracked-changes", "{*}note-citation", "{*}binary-data", with_tail=False)
            _write(writer, root)
        if ending == "odp":  # whose master pages hold only prompts
            break
        writer.context(0, "")
    return writer.done(ending, *package.properties())


def _write(writer: Writer, element: Any) -> None:
    pages = 0
    for child in element:
        name = local_name(child)
        if name in ("p", "h"):
            asides: list[Any] = []
            text = "".join(_inline(child, asides))
            if name == "h":
                writer.heading(int(attribute(child, "outline-level") or 1), text)
            else:
                writer.paragraph(text)
            for aside in asides:
                _write(writer, aside)
        elif name == "table-row":
            cells = (" ".join("".join(_inline(each, [])) for each in cell.iter("{*}p", "{*}h")) for cell in child)
            writer.paragraph(" | ".join(filter(None, cells)), b"\n")
        else:
            if name == "page":
                pages += 1
                writer.page(pages)
            _write(writer, child)


def _inline(element: Any, asides: list[Any]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name in ("note", "annotation", "frame", "custom-shape"):
            asides.append(child)
        else:
            yield from _SPACES.get(name) or _inline(child, asides)
        yield child.tail or ""
