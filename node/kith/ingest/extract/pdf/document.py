"""PDF: pages in reading order, under the outline's headings."""

import re
from typing import Any, BinaryIO, NamedTuple

import pymupdf

from kith.ingest.extract.pdf import forms, hyphens, layout, scanned
from kith.ingest.extract.pdf.blacked_out import remove_blacked_out
from kith.ingest.extract.pdf.title import printed_title, stated_title
from kith.ingest.extract.pdf.white_text import remove_white_text
from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.writer import Writer

_UNSEEN = pymupdf.PDF_ANNOT_IS_HIDDEN | pymupdf.PDF_ANNOT_IS_NO_VIEW
_DATE = re.compile(r"D:(\d{4})(\d\d)(\d\d)")


class _Heading(NamedTuple):
    level: int
    text: str


def read(file: BinaryIO, ending: str) -> Extracted:
    pymupdf.TOOLS.mupdf_display_errors(False)
    with pymupdf.open(stream=file.read(), filetype="pdf") as document:
        if document.needs_pass:
            raise SkippedError("locked", "it needs a password")
        if not document.page_count:
            raise SkippedError("corrupt", "it has no pages")
        outline: dict[int, list[_Heading]] = {}
        for level, heading, number in document.get_toc():
            outline.setdefault(number, []).append(_Heading(level, heading))
        for page in document:
            remove_blacked_out(page)
            remove_white_text(page)
        stated = document.metadata or {}
        title = stated_title(stated.get("title") or "") or printed_title(document[0])
        pages, keys, finder = [], [], scanned.ScanFinder(document)
        for page in document:
            paragraphs = _paragraphs(page)
            pages.append([] if scanned.is_garbled(paragraphs) else paragraphs)
            keys.append(finder.scan_of(page, pages[-1]))
    writer = Writer()
    for number, paragraphs in enumerate(hyphens.mend(pages), 1):
        writer.page(number)
        _write_page(writer, paragraphs, outline.get(number, []))
        if key := keys[number - 1]:
            writer.scan(key)
    date = _DATE.match(stated.get("creationDate") or "")
    fields = {
        "title": title,
        "creator": stated.get("author"),
        "subject": stated.get("subject"),
        "date": "-".join(date.groups()) if date else None,
    }
    return writer.done("pdf", fields, re.split("[,;]", stated.get("keywords") or ""))


def _paragraphs(page: Any) -> list[str]:
    """The page's text, and then its comments."""
    comments = [note.info["content"] for note in page.annots() if not note.flags & _UNSEEN]
    width = page.cropbox.width
    blocks = forms.blocks_with_values(page) if page.first_widget else layout.blocks_of(page)
    return [*(block.text for block in layout.in_reading_order(blocks, width)), *comments]


def _write_page(writer: Writer, paragraphs: list[str], headings: list[_Heading]) -> None:
    """Each heading takes effect where the page spells it, or else as early as it can."""
    done = 0
    for level, heading in headings:
        wanted = "".join(heading.lower().split())
        spelled = ("".join(text[: len(heading) + 30].lower().split()) for text in paragraphs[done:])
        at = next((at for at, text in enumerate(spelled, done) if wanted in text), done)
        for text in paragraphs[done:at]:
            writer.paragraph(text)
        writer.context(level, heading)
        done = at
    for text in paragraphs[done:]:
        writer.paragraph(text)
