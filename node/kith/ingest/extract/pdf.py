"""PDF: pages in reading order, under the outline's headings, with ligatures and line-end hyphens mended."""

import re
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

import pymupdf

from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.writer import Writer

_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP  # with no other flag, ligatures come apart
_BROKEN = re.compile(r"[-\u00ad\u2010]\n(?<=[^\W\d_].\n)([^\W\d_]+)")
_LAST_WORD = re.compile(r"[^\W\d_]+$")
_DATE = re.compile(r"D:(\d{4})(\d\d)(\d\d)")
_PLACEHOLDER = re.compile(
    r"untitled|microsoft \w+ - |slide 1$|powerpoint presentation|.*\.(docx?|pdf|dvi|indd|tex)$", re.I
)


class _Block(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    text: str


def read(file: BinaryIO, ending: str) -> Extracted:
    pymupdf.TOOLS.mupdf_display_errors(False)
    with pymupdf.open(stream=file.read(), filetype="pdf") as document:
        if document.needs_pass:
            raise SkippedError("locked", "it needs a password")
        if not document.page_count:
            raise SkippedError("corrupt", "it has no pages")
        outline: dict[int, list[tuple[int, str]]] = {}
        for level, heading, number in document.get_toc():
            outline.setdefault(number, []).append((level, heading))
        pages = [_paragraphs(page) for page in document]
        stated = document.metadata or {}
    writer = Writer()
    words = {word.strip(".,;:()\"'“”") for word in {w for page in pages for text in page for w in text.lower().split()}}
    for number, paragraphs in enumerate(pages, 1):
        writer.page(number)
        _write_page(writer, [_mend(text, words) for text in paragraphs], outline.get(number, []))
    title, date = stated.get("title") or "", _DATE.match(stated.get("creationDate") or "")
    fields = {
        "title": "" if _PLACEHOLDER.match(title) else title,
        "creator": stated.get("author"),
        "subject": stated.get("subject"),
        "date": "-".join(date.groups()) if date else None,
    }
    return writer.done("pdf", fields, re.split("[,;]", stated.get("keywords") or ""))


def _paragraphs(page: pymupdf.Page) -> list[str]:
    text = page.get_textpage(flags=_FLAGS)
    blocks = [_Block(*block[:5]) for block in text.extractBLOCKS() if block[4].strip()]
    width = page.cropbox.width
    if any(_spans_columns(block, width) for block in blocks):
        blocks = _apart(text.extractDICT()["blocks"], width)
    comments = [note.info["content"] for note in page.annots()] if page.first_annot else []
    return [*(block.text for block in _in_reading_order(blocks, width)), *comments]


def _spans_columns(block: _Block, width: float) -> bool:
    """Columns that were drawn line by line across the page come as one wide block, with too many lines for its size."""
    lines, wide = block.text.count("\n"), block.right - block.left
    if lines < 2 or wide < 0.55 * width or len(block.text) < 25 * lines:
        return False
    return len(block.text) / lines * (block.bottom - block.top) / lines < 1.1 * wide


def _apart(blocks: Sequence[dict], width: float) -> list[_Block]:  # type: ignore[type-arg]
    parts = []
    for block in blocks:
        lines = [
            _Block._make([*line["bbox"], "".join(span["text"] for span in line["spans"])])
            for line in block.get("lines", ())
        ]
        for side in _columns(lines, width) or ([lines] if lines else []):
            left, top, right, bottom, texts = zip(*side, strict=True)
            parts.append(_Block(min(left), min(top), max(right), max(bottom), "\n".join(texts)))
    return parts


def _columns(blocks: list[_Block], width: float) -> list[list[_Block]] | None:
    """Blocks by column, if gutters part them into columns of prose. A table's narrow cells stay in their rows."""
    columns: list[list[_Block]] = []
    edge = float("-inf")
    for block in sorted(blocks):
        if block.left > edge + 4:
            columns.append([])
        columns[-1].append(block)
        edge = max(edge, block.right)
    if len(columns) > 1 and all(max(each.right for each in side) - side[0].left > 0.2 * width for side in columns):
        return [sorted(side, key=lambda block: block.top) for side in columns]
    return None


def _in_reading_order(blocks: list[_Block], width: float) -> list[_Block]:
    """Column by column between the blocks that cross the page. With no columns, the order of drawing is kept."""
    ordered: list[_Block] = []
    band: list[_Block] = []
    found = False
    for block in [*sorted(blocks, key=lambda block: block.top), None]:
        if block and not (block.left < 0.47 * width and block.right > 0.53 * width):
            band.append(block)
            continue
        columns = _columns(band, width)
        found = found or bool(columns)
        ordered += [*(each for column in columns or [band] for each in column), *([block] if block else [])]
        band = []
    if found:
        return ordered
    return [block for column in _columns(blocks, width) or [blocks] for block in column]


def _mend(text: str, words: set[str]) -> str:
    """The document's own spelling decides between `inter-\\nnal` and `well-\\nknown`."""

    def joined(found: re.Match[str]) -> str:
        before = _LAST_WORD.search(text, max(found.start() - 30, 0), found.start())
        head, tail = before[0].lower() if before else "", found[1].lower()
        compound = f"{head}-{tail}" in words or (len(head) > 3 and head in words and head + tail not in words)
        return f"-{found[1]}" if found[0][0] != "\u00ad" and (compound or not found[1].islower()) else found[1]

    return _BROKEN.sub(joined, text).replace(" \n", "\n")


def _write_page(writer: Writer, paragraphs: list[str], headings: list[tuple[int, str]]) -> None:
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
