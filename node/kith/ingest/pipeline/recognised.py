"""Puts the text that OCR has recognised into a document, each page's in its place."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import groupby

from msgspec import structs

from kith.ingest.extract.pdf import hyphens
from kith.ingest.extract.result import Extracted, Scan, Section, Skipped
from kith.store.content.scans import RECOGNISED, Recognition


def with_recognised(found: Extracted, known: Mapping[bytes, Recognition]) -> Extracted | Skipped:
    """The document with whatever is known of its scans. If it then has no text, why not."""
    read = [scan for scan in found.scans if scan.key in known and known[scan.key].lines]
    pages = hyphens.mend([_paragraphs(found, scan, known[scan.key]) for scan in read])
    texts = {
        scan: "".join(f"{each}\n\n" for each in page).encode() for scan, page in zip(read, pages, strict=True) if page
    }
    if texts:
        return _spliced(found, texts)
    return found if found.text else Skipped("no-text", "no text has been recognised in it", found.member)


def failure_of(found: Extracted, known: Mapping[bytes, Recognition]) -> Recognition | None:
    """Why the first of a document's scans that gave no text, and is not blank, gave none."""
    for scan in found.scans:
        if (failed := known.get(scan.key)) and failed.reason:
            return structs.replace(failed, detail=f"page {scan.page}: {failed.detail}") if scan.page else failed
    return None


def _paragraphs(found: Extracted, scan: Scan, recognition: Recognition) -> list[str]:
    """OCR sees a page's real text too, which the document has already."""
    real = _squeezed(found.text[scan.start : scan.end].decode())
    text = "".join(
        line.text for line in recognition.lines if len(squeezed := _squeezed(line.text)) < 4 or squeezed not in real
    )
    return text.split("\n\n")


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def _spliced(found: Extracted, texts: Mapping[Scan, bytes]) -> Extracted:
    """Each scan's text follows its page's real text."""
    real = found.text + b"\n" if found.text else b""  # so that its last paragraph ends as the others do
    starts = [section.start for section in found.sections]
    text, sections, done = bytearray(), [], 0

    def copy_up_to(end: int) -> None:
        for section in found.sections[bisect_left(starts, done) : bisect_left(starts, end)]:
            sections.append(structs.replace(section, start=section.start - done + len(text)))
        text.extend(real[done:end])

    for scan, recognised in texts.items():
        copy_up_to(scan.end)
        done = scan.end
        if not sections or (sections[-1].headings, sections[-1].page) != (scan.headings, scan.page):
            sections.append(Section(len(text), scan.headings, scan.page))
        text.extend(recognised)
    copy_up_to(len(real))
    metadata = found.metadata | {RECOGNISED: _ranges([scan.page or 1 for scan in texts])}
    return structs.replace(found, text=bytes(text.rstrip()) + b"\n", sections=tuple(sections), metadata=metadata)


def _ranges(pages: list[int]) -> str:
    """As a print dialogue writes them: `1-3,7`."""
    runs = ([page for _, page in run] for _, run in groupby(enumerate(pages), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
