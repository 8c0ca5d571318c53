"""DOCX: the body with its tables and text boxes, then notes, comments, headers and footers.

python-docx does not model text boxes, notes, revisions or content controls, so the walk is over its XML.
"""

from collections.abc import Iterator
from typing import BinaryIO

import docx.package
from docx.document import Document
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml.ns import nsmap, qn
from docx.oxml.parser import parse_xml
from docx.oxml.text.run import CT_R
from docx.parts.document import DocumentPart
from docx.parts.styles import StylesPart
from lxml import etree

from kith.ingest.extract.office.drawing import without_hidden_shapes, write_embedded
from kith.ingest.extract.office.word_styles import StyleSheet, is_on, value_at
from kith.ingest.extract.office.word_white import blank_white_text
from kith.ingest.extract.package import Element, Package, attribute, count, local_name, remove
from kith.ingest.extract.result import Extracted, ReadInner, Skipped, SkippedError
from kith.ingest.extract.table import Cell, Grid
from kith.ingest.extract.writer import Writer, table_row

_STRICT = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
_PARAGRAPH, _TABLE, _IMPORTED = qn("w:p"), qn("w:tbl"), qn("w:altChunk")
_APPENDED = {
    "Footnotes": ("footnotes",),
    "Endnotes": ("endnotes",),
    "Comments": ("comments",),
    "": ("header", "footer"),
}
_REFERENCES = {qn(f"w:{note}Reference"): qn(f"w:{note}") for note in ("footnote", "endnote", "comment")}


def read_all(file: BinaryIO, ending: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    package, writer = Package(file), Writer()
    main = package.main_part()
    document = _open(package, main)
    styles, related = StyleSheet(document.styles), package.related(main)
    notes_before = _notes_referred_to(document.element)
    body = _as_shown(document.element, styles)
    blank_white_text(body, styles, map(package.read, [main, *package.parts(main, "header", "footer")]))
    hidden_notes = notes_before - _notes_referred_to(body)
    for block in _blocks(body):
        if block.tag == _IMPORTED and (imported := related.get(attribute(block, "id"))):
            yield from _write_imported(writer, package, imported.part, read_inner)
        elif block.tag == _PARAGRAPH and (level := styles.heading_level(block)) is not None:
            writer.heading(level, _text(block))
        else:
            writer.paragraph(_text(block))
    write_embedded(writer, package, main, body)
    for heading, kinds in _APPENDED.items():
        writer.context(0, heading)
        parts = [_as_shown(parse_xml(_xml_of(package, part)), styles) for part in package.parts(main, *kinds)]
        for note in [note for part in parts for note in part if (note.tag, attribute(note, "id")) in hidden_notes]:
            remove(note)
        for text in dict.fromkeys(_text(block) for part in parts for block in _blocks(part)):
            writer.paragraph(text)
    yield writer.done("docx", *package.properties())


def _open(package: Package, main: str) -> Document:
    """Part by part. `docx.Document` loads every image, and refuses templates, macros and any dangling reference."""
    holder = docx.package.Package()
    part = DocumentPart.load(PackURI(f"/{main}"), CONTENT_TYPE.WML_DOCUMENT_MAIN, _xml_of(package, main), holder)
    if part.element.tag != qn("w:document"):
        raise SkippedError("corrupt", "its main part is not a Word document")
    for name in package.parts(main, "styles")[:1]:
        styles = StylesPart.load(PackURI(f"/{name}"), CONTENT_TYPE.WML_STYLES, _xml_of(package, name), holder)
        if styles.element.tag == qn("w:styles"):
            part.relate_to(styles, RELATIONSHIP_TYPE.STYLES)
    return Document(part.element, part)


def _xml_of(package: Package, part: str) -> bytes:
    """python-docx knows only the usual namespace, and a strict file has the same elements in another."""
    return package.read(part).replace(_STRICT, nsmap["w"].encode())


def _notes_referred_to(root: Element) -> set[tuple[str, str]]:
    return {(_REFERENCES[each.tag], attribute(each, "id")) for each in root.iter(*_REFERENCES)}


def _as_shown(root: Element, styles: StyleSheet) -> Element:
    """Removes what is deleted, hidden or said twice, and moves each text box after the paragraph that anchors it."""
    for row in list(root.iter(qn("w:tr"))):
        if is_on(value_at(row, "w:trPr", "w:hidden")):
            remove(row)
    etree.strip_elements(root, "{*}Fallback", "{*}del", "{*}moveFrom", "{*}rt", with_tail=False)
    for run in list(root.iter("{*}r")):
        paragraph = next(run.iterancestors(_PARAGRAPH), None)
        # Old versions of Word hide every comment's mark, though the comment shows.
        if paragraph is not None and styles.hides(run, paragraph) and run.find(qn("w:commentReference")) is None:
            remove(run)
    for page_break in root.iter(qn("w:br")):
        page_break.attrib.clear()  # python-docx would join the words on its two sides
    for box in list(without_hidden_shapes(root).iter("{*}txbxContent")):
        if (anchor := next(box.iterancestors(_PARAGRAPH), None)) is not None:
            anchor.addnext(box)
    return root


def _write_imported(writer: Writer, package: Package, part: str, read_inner: ReadInner) -> Iterator[Skipped]:
    """An `altChunk` is a whole file of HTML, RTF or the like, which Word shows in its place."""
    if part not in package:
        return
    # Microsoft's SDK names every such part .dat, so there the content must decide.
    for found in read_inner(part.removesuffix(".dat"), package.read(part)):
        if isinstance(found, Extracted):
            writer.include(found)
        elif found.reason != "no-text":
            yield Skipped(found.reason, found.detail, part.rpartition("/")[2])


def _blocks(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag in (_PARAGRAPH, _TABLE, _IMPORTED):
            yield child
        else:
            yield from _blocks(child)


def _text(block: Element) -> str:
    if block.tag == _TABLE:
        grid = Grid()
        rows = (table_row(grid.next_row(_cells(row))) for row in _own(block, "w:tr"))
        return "\n".join(filter(None, rows))
    return "".join(map(_run_text, block.iter("{*}r")))


def _run_text(run: Element) -> str:
    if isinstance(run, CT_R):
        return run.text
    return "".join(each.text or "" for each in run if local_name(each) == "t")  # of a formula or a drawing


def _cells(row: Element) -> Iterator[Cell]:
    if skipped := count(value_at(row, "w:trPr", "w:gridBefore"), 0):
        yield Cell("", skipped)
    for cell in _own(row, "w:tc"):
        text = " ".join(
            _text(block).replace(" | ", "; ") if block.tag == _TABLE else _text(block) for block in _blocks(cell)
        )
        yield Cell(text, count(value_at(cell, "w:tcPr", "w:gridSpan")))


def _own(parent: Element, name: str) -> Iterator[Element]:
    """A table's rows or a row's cells, even inside content controls, but not those of a nested table."""
    return (each for each in parent.iter(qn(name)) if next(each.iterancestors(parent.tag)) is parent)
