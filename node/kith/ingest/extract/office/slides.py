"""PPTX: each slide under its title, with its groups, tables, diagrams, notes and comments."""

from typing import BinaryIO

from kith.ingest.extract.office.drawing import drawn_text, without_hidden_shapes, write_embedded, write_shapes
from kith.ingest.extract.package import Element, Package, attribute, remove
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.writer import Writer

PLACEHOLDER_TITLE = "PowerPoint Presentation"


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    main = package.main_part()
    related = package.related(main)
    for number, listed in enumerate(package.xml(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        if slide := related.get(attribute(listed, "id")):
            writer.page(number)
            _write_slide(writer, package, slide.part)
    fields, keywords = package.properties()
    if fields.get("title") == PLACEHOLDER_TITLE:
        del fields["title"]
    return writer.done("pptx", fields, keywords)


def _write_slide(writer: Writer, package: Package, part: str) -> None:
    slide = without_hidden_shapes(package.xml(part))
    if slide.get("show") in ("0", "false"):
        return
    writer.context(1, "")
    writer.heading(1, _take(slide, "title", "ctrTitle"))
    _take(slide, "sldNum")
    write_shapes(writer, slide)
    write_embedded(writer, package, part, slide)
    for notes in map(package.xml, package.parts(part, "notesSlide", "comments")):
        _take(notes, "sldNum")
        write_shapes(writer, notes)


def _take(slide: Element, *kinds: str) -> str:
    """Remove the placeholders of these kinds, and return their text."""
    marks = [mark for mark in slide.iter("{*}ph") if mark.get("type") in kinds]
    shapes = [shape for mark in marks for shape in mark.iterancestors("{*}sp")]
    for shape in shapes:
        remove(shape)
    return " ".join(map(drawn_text, shapes))
