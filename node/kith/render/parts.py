"""Cuts a document into parts that can each be rendered alone, so that a long one opens as quickly as a short one."""

import bisect
import re
from typing import Literal

from msgspec import Struct

from kith.ingest.extract.frontmatter import read_frontmatter

Layout = Literal["markdown", "delimited", "prose", "mail", "lines"]

PART_BYTES = 24_000
_LONGEST_LEAD = 4000
_FENCE = re.compile(rb"\n {0,3}((`{3,}(?![^\n]*`)|~{3,})([^\n]*))")
_TABLE_HEAD = re.compile(rb"[^\n]*\|[^\n]*\n[ |:-]*-[ |:\r-]*\n")
_BETWEEN_BLOCKS = re.compile(rb"\n\r?\n(?=\S)")
_CHARACTER_START = re.compile(rb"[^\x80-\xbf]|\Z")


class Part(Struct, frozen=True):
    start: int  # in bytes
    end: int
    first_line: int
    lead: bytes = b""  # whole lines to put before it: the fence that is still open, or its table's header


class Fence(Struct, frozen=True):
    start: int
    end: int
    opener: bytes


def cut(text: bytes, layout: Layout) -> list[Part]:
    """There is always at least one part. Markdown's frontmatter is in none."""
    start = read_frontmatter(text)[0] if layout == "markdown" else 0
    fences = fences_in(text) if layout == "markdown" and len(text) > PART_BYTES else []
    parts: list[Part] = []
    line, lead = text.count(b"\n", 0, start) + 1, b""
    while start < len(text) or not parts:
        end = _end_of_part(text, start, layout)
        parts.append(Part(start, end, line, lead))
        lead = _lead_at(text, parts[-1], layout, fences)
        start, line = end, line + text.count(b"\n", start, end)
    return parts


def _end_of_part(text: bytes, start: int, layout: Layout) -> int:
    """Between blocks if there is such a place nearby, or else between lines, words or characters."""
    least, most = start + PART_BYTES, start + 2 * PART_BYTES
    if most >= len(text):
        return len(text)
    if layout != "delimited" and (gap := _BETWEEN_BLOCKS.search(text, least, most)):
        return gap.end()
    end, quotes = least, text.count(b'"', start, least)
    while after := text.find(b"\n", end, most) + 1:
        end, quotes = after, quotes + text.count(b'"', end, after)
        if layout != "delimited" or quotes % 2 == 0:  # a quoted cell may hold line breaks
            return end
    boundary = _CHARACTER_START.search(text, text.find(b" ", least, most) + 1 or least)
    return boundary.start() if boundary else len(text)


def _lead_at(text: bytes, before: Part, layout: Layout, fences: list[Fence]) -> bytes:
    """What the part that follows `before` must begin with, to be read as it would be in the whole."""
    if layout == "delimited":
        return before.lead or text[: text.find(b"\n", 0, _LONGEST_LEAD) + 1]
    if layout != "markdown":
        return b""
    if fence := fence_at(fences, before.end):
        return fence.opener[:_LONGEST_LEAD] + b"\n"
    gap = max(text.rfind(b"\n\n", before.start, before.end), text.rfind(b"\n\r\n", before.start, before.end))
    if gap < 0 and _TABLE_HEAD.match(before.lead):
        return before.lead
    head = _TABLE_HEAD.match(text[max(gap, before.start) : before.end].lstrip()[:_LONGEST_LEAD])
    return head[0] if head else b""


def fence_at(fences: list[Fence], offset: int) -> Fence | None:
    """The one that is open at a byte."""
    at = bisect.bisect_left(fences, offset, key=lambda fence: fence.start)
    return fences[at - 1] if at and offset <= fences[at - 1].end else None


def fences_in(text: bytes) -> list[Fence]:
    """The fenced code blocks, each from its opening line to the start of its closing one."""
    found, opened = [], None
    for mark in _FENCE.finditer(b"\n" + text):
        if not opened:
            opened = mark
        elif mark[2].startswith(opened[2]) and not mark[3].strip():
            found.append(Fence(opened.start(), mark.start(), opened[1]))
            opened = None
    return [*found, Fence(opened.start(), len(text), opened[1])] if opened else found
