"""A page's blocks of text, in reading order."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pymupdf

from kith.ingest.extract.pdf import right_to_left

FLAGS = pymupdf.TEXT_MEDIABOX_CLIP  # with no other flag, ligatures come apart

_GUTTER_POINTS = 4
_NARROWEST_COLUMN = 0.2  # of the page's width. Anything narrower is a table's column, whose cells stay in their rows.


class Block(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    text: str


def merged(blocks: Sequence[Block], separator: str = "\n") -> Block:
    left, top, right, bottom, texts = zip(*blocks, strict=True)
    return Block(min(left), min(top), max(right), max(bottom), separator.join(texts))


def blocks_of(page: Any) -> list[Block]:
    """Lines and glyphs are dearer than blocks, so they are fetched only if needed."""
    text, width = page.get_textpage(flags=FLAGS), page.cropbox.width
    blocks = [Block(*block[:5]) for block in text.extractBLOCKS() if block[4].strip()]
    if any(right_to_left.occurs_in(block.text) for block in blocks):
        by_line = [list(_right_to_left_lines(block)) for block in _as_drawn(page, text).extractRAWDICT()["blocks"]]
    elif any(_spans_columns(block, width) for block in blocks):
        by_line = [list(_lines(block)) for block in text.extractDICT()["blocks"]]
    else:
        return blocks
    return [merged(side) for lines in by_line if lines for side in _columns(lines, width) or [lines]]


def in_reading_order(blocks: list[Block], width: float) -> list[Block]:
    """Column by column between the blocks that cross the page. With no columns, the order of drawing is kept."""
    from_right = right_to_left.prevails_in("".join(block.text for block in blocks))
    ordered: list[Block] = []
    any_columns = False
    for band in _bands(blocks, width):
        columns = _columns(band, width)
        any_columns = any_columns or bool(columns)
        ordered += _flattened(columns, from_right) or band
    return ordered if any_columns else _flattened(_columns(blocks, width), from_right) or blocks


def _flattened(columns: list[list[Block]], from_right: bool) -> list[Block]:
    return [block for column in (reversed(columns) if from_right else columns) for block in column]


def _bands(blocks: list[Block], width: float) -> Iterator[list[Block]]:
    """From the top down: each block that crosses the middle of the page, and what lies between two such."""
    band: list[Block] = []
    for block in sorted(blocks, key=lambda block: block.top):
        if block.left < 0.47 * width and block.right > 0.53 * width:
            yield band
            yield [block]
            band = []
        else:
            band.append(block)
    yield band


def _columns(blocks: list[Block], width: float) -> list[list[Block]]:
    """Blocks by column from the left, if gutters part them into columns of prose; otherwise nothing."""
    columns: list[list[Block]] = []
    edge = float("-inf")
    for block in sorted(blocks):
        if block.left > edge + _GUTTER_POINTS:
            columns.append([])
        columns[-1].append(block)
        edge = max(edge, block.right)
    widths = (max(block.right for block in column) - column[0].left for column in columns)
    if len(columns) < 2 or min(widths) <= _NARROWEST_COLUMN * width:
        return []
    return [sorted(column, key=lambda block: block.top) for column in columns]


def _spans_columns(block: Block, width: float) -> bool:
    """Columns that were drawn line by line across the page come as one wide block, with too many lines for its size."""
    lines, block_width = block.text.count("\n"), block.right - block.left
    if lines < 2 or block_width < 0.55 * width or len(block.text) < 25 * lines:
        return False
    characters_in_line, line_height = len(block.text) / lines, (block.bottom - block.top) / lines
    return characters_in_line * line_height < 1.1 * block_width


def _lines(block: dict[str, Any]) -> Iterator[Block]:
    for line in block.get("lines", ()):
        yield Block._make([*line["bbox"], "".join(span["text"] for span in line["spans"])])


def _as_drawn(page: Any, text: Any) -> Any:
    """A PDF's ActualText has no true positions, so it serves only where the glyphs do not name their letters."""
    drawn = page.get_textpage(flags=FLAGS | pymupdf.TEXT_IGNORE_ACTUALTEXT)
    characters = drawn.extractText()
    return text if characters.count("\ufffd") > len(characters) / 20 else drawn


def _right_to_left_lines(block: dict[str, Any]) -> Iterator[Block]:
    """MuPDF may cut a line wherever its direction turns, so the pieces that touch on one row are joined again."""
    rows: list[tuple[Block, list[right_to_left.Glyph]]] = []
    for line in block.get("lines", ()):
        box = Block._make([*line["bbox"], ""])
        characters = [character for span in line["spans"] for character in span["chars"]]
        listed = "".join(each["c"] for each in characters)
        if line["dir"][0] < 0.9:  # turned on its side, where places along the page's width tell nothing
            yield box._replace(text=listed)
            continue
        if right_to_left.occurs_in(listed):  # in which the spaces that MuPDF guesses may lie anywhere
            characters = [each for each in characters if not each["synthetic"]]
        glyphs = [right_to_left.Glyph(each["bbox"][0], each["bbox"][2], each["c"]) for each in characters]
        while rows and _touch(rows[-1][0], box):
            earlier_box, earlier_glyphs = rows.pop()
            box, glyphs = merged([earlier_box, box]), earlier_glyphs + glyphs
        rows.append((box, glyphs))
    for box, glyphs in rows:
        yield box._replace(text=right_to_left.logical_text(glyphs, box.bottom - box.top))


def _touch(one: Block, other: Block) -> bool:
    height = min(one.bottom - one.top, other.bottom - other.top)
    overlap = min(one.bottom, other.bottom) - max(one.top, other.top)
    gap = max(one.left, other.left) - min(one.right, other.right)
    return overlap > height / 2 and gap < height
