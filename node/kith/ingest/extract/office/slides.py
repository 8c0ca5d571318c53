"""PPTX: each slide under its title, with its groups, tables, diagrams, notes and comments."""

from typing import Any, BinaryIO

from kith.ingest.extract.office.drawing import drawn_text, write_embedded, write_shapes
from kith.ingest.extract.package import Package, attribute
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.writer import Writer


def read(file: BinaryIO, ending: str) -> Extracted:
    package, writer = Package(file), Writer()
    main = package.main_part()
    related = package.related(main)
    for number, listed in enumerate(package.xml(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        part = related[attribute(listed, "id")][1]
        slide = package.xml(part)
        writer.page(number)
        writer.context(1, "")
        writer.heading(1, _take(slide, "title", "ctrTitle"))
        _take(slide, "sldNum")
        write_shapes(writer, slide)
        write_embedded(writer, package, part)
        for notes in map(package.xml, package.parts(part, "notesSlide", "comments")):
            _take(notes, "sldNum")
            write_shapes(writer, notes)
    fields, keywords = package.properties()
    if fields.get("title") == "PowerPoint Presentation":
        del fields["title"]
    return writer.done("pptx", fields, keywords)


def _take(slide: Any, *kinds: str) -> str:
    """Remove the placeholders of these kinds, and return their text."""
    marks = [mark for mark in slide.iter("{*}ph") if mark.get("type") in kinds]
    shapes = [shape for mark in marks for shape in mark.iterancestors("{*}sp")]
    for shape in shapes:
        shape.getparent().remove(shape)
    return " ".join(map(drawn_text, shapes))
