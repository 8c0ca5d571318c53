"""Cuts a document into chunks that follow its structure, fit a model's window, and cover all but encoded data."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from kith.ingest.extract.blobs import between_blobs
from kith.ingest.extract.decoding import with_line_feeds
from kith.ingest.extract.result import Section
from kith.ingest.pipeline.anchors import Earlier, Span, find_anchors
from kith_protocol.manifest import Cut

# In estimated tokens. A 512-token window leaves room for the title and headings.
MOST_TOKENS = 440
TARGET_TOKENS = 320
MOST_BYTES = 4000  # white space is free to a model, but not to a reader or a frame
_SCRAP_TOKENS = TARGET_TOKENS // 3

_LETTERS = bytes(byte for byte in range(128) if chr(byte).isalpha())
_ASCII = bytes(range(128))
_FENCED = re.compile(rb"^[ \t]*(```|~~~).*?^[ \t]*\1", re.MULTILINE | re.DOTALL)
_PARAGRAPH = re.compile(rb"\n[ \t\r]*\n")
# Where to cut when no paragraph ends nearby, best first. Each match ends where the next chunk begins.
_LESSER_BREAKS = (
    re.compile(rb"\n(?=[ \t]*(?:[|*+-]|\d+[.)] ))"),
    _PARAGRAPH,
    re.compile(r"""[.!?]["')\]]*\s(?![a-z])|。|！|？|।|؟""".encode()),
    re.compile(rb"\n"),
    re.compile(r"[.,;:]\s|，|、".encode()),
    re.compile(rb"\s"),
)


def estimate_tokens(text: bytes) -> float:
    """An estimate needs no model, so text is searchable before one is loaded. Embedders cope when it is low."""
    others = text.translate(None, _LETTERS + b" \t\r\n")
    foreign = len(others.translate(None, _ASCII))
    return (len(text) - len(others)) / 4.8 + (len(others) - foreign) * 0.7 + foreign * 0.55


def cut_chunks(text: bytes, sections: Sequence[Section], earlier: Earlier | None = None) -> list[Cut]:
    """With `earlier`, the chunks that an edit did not touch keep their cuts."""
    anchors = find_anchors(text, earlier) if earlier else []
    cuts, view = [], with_line_feeds(text)
    line, counted = 1, 0
    for section, end in _stretches(view, sections):
        readable = between_blobs(view, section.start, end)
        for start, stop in (piece for low, high in readable for piece in _pieces_around(view, low, high, anchors)):
            piece = text[start:stop].rstrip()
            if not piece:
                continue
            # Begin at the first line that holds something, with its indentation.
            blank = piece.rfind(b"\n", 0, len(piece) - len(piece.lstrip())) + 1
            if not blank and start and text[start - 1] != ord("\n"):
                blank = len(piece) - len(piece.lstrip())
            start, stop = start + blank, start + len(piece)
            line += text.count(b"\n", counted, start)
            counted = start
            cuts.append(Cut(start, stop, line, section.headings, section.page))
    return cuts


def _stretches(text: bytes, sections: Sequence[Section]) -> Iterator[tuple[Section, int]]:
    """Sections with their ends. Frontmatter, or a heading with nothing of its own, joins what follows."""
    if not sections or sections[0].start:
        sections = [Section(0), *sections]
    start = 0
    for section, following in zip(sections, [*sections[1:], None], strict=True):
        end = following.start if following else len(text)
        if following and end - start < 1000 and _leads_into(text[section.start : end], section, following):
            continue
        yield Section(start, section.headings, section.page), end
        start = end


def _leads_into(body: bytes, section: Section, following: Section) -> bool:
    """Whether a section is only frontmatter, or only the heading above the next one."""
    if section.page != following.page or following.headings[: len(section.headings)] != section.headings:
        return False
    lines = body.removeprefix(b"\xef\xbb\xbf").strip().splitlines()
    if not section.headings:
        return not lines or (lines[0] in (b"---", b"+++") and lines[-1] == lines[0])
    return sum(1 for line in lines if line.strip(b"=-~*#^ ")) <= 1


def _pieces_around(text: bytes, start: int, end: int, anchors: list[Span]) -> Iterator[Span]:
    """The anchors that lie in this stretch, and pieces of the gaps between them."""
    first = bisect_left(anchors, Span(start, start))
    kept = anchors[first : bisect_right(anchors, end, first, key=lambda anchor: anchor.stop)]
    if not kept or _fits(text, start, end):
        yield from _pieces(text, start, end)
        return
    edges = [start, *(edge for anchor in kept for edge in anchor), end]
    gaps = [Span(*edges[at : at + 2]) for at in range(0, len(edges), 2)]
    # A scrap, such as one added line, is cut again together with the chunk before it, or else the one after.
    joined = {max(at - 1, 0) for at, gap in enumerate(gaps) if _is_scrap(text, gap)}
    for at, anchor in enumerate(kept):
        if at not in joined:
            if text[start : anchor.start].strip():
                yield from _pieces(text, start, anchor.start)
            yield anchor
            start = anchor.stop
    yield from _pieces(text, start, end)


def _is_scrap(text: bytes, gap: Span) -> bool:
    held = text[gap.start : gap.stop].strip() if gap.stop - gap.start < MOST_BYTES else b""
    return bool(held) and estimate_tokens(held) < _SCRAP_TOKENS


def _fits(text: bytes, start: int, end: int) -> bool:
    return end - start <= MOST_BYTES and estimate_tokens(text[start:end]) <= MOST_TOKENS


def _pieces(text: bytes, start: int, end: int) -> Iterator[Span]:
    """Pieces of even size, so that no sentence is left alone in the last one."""
    fences: list[int] | None = None
    while True:
        sample = text[start : min(end, start + MOST_BYTES // 2)]
        most = min(MOST_BYTES, int(MOST_TOKENS * len(sample) / max(estimate_tokens(sample), 1)))
        if end - start <= most and estimate_tokens(text[start:end]) <= MOST_TOKENS:
            yield Span(start, end)
            return
        if fences is None:
            fences = [edge for block in _FENCED.finditer(text, start, end) for edge in block.span()]
        while estimate_tokens(text[start : min(end, start + most)]) > MOST_TOKENS:
            most = most * 7 // 8
        ideal = (end - start) // math.ceil((end - start) * MOST_TOKENS / (most * TARGET_TOKENS))
        stop = _best_break(text, start + ideal // 3, start + ideal, min(start + most, end - ideal // 3), fences)
        yield Span(start, stop)
        start = stop


def _best_break(text: bytes, low: int, ideal: int, high: int, fences: list[int]) -> int:
    """The break nearest to `ideal` of the best kind between `low` and `high`. `fences` are the edges of code blocks."""
    breaks = [gap.end() for gap in _PARAGRAPH.finditer(text, low, high) if bisect_right(fences, gap.end() - 1) % 2 == 0]
    for pattern in _LESSER_BREAKS:
        if breaks:
            break
        breaks = [gap.end() for gap in pattern.finditer(text, low, high)]
    if breaks:
        return min(breaks, key=lambda at: abs(at - ideal))
    while text[ideal] & 0xC0 == 0x80:  # inside a UTF-8 character
        ideal -= 1
    return ideal
