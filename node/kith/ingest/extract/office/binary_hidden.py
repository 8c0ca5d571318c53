"""Blanks the text of a .doc that a style hides. office-oxide leaves out only what is hidden directly.

The structures and their names are those of Microsoft's specification, [MS-DOC].
"""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

import olefile

from kith.ingest.extract.result import SkippedError

_WORD_97 = 0xC1  # the first version with these structures
_ENCRYPTED, _SECOND_TABLE = 0x0100, 0x0200  # flags of the FIB
_STYLESHEET, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECE_TABLE = 0xA2, 0xFA, 0x102, 0x1A2  # their places in the FIB
_VANISH, _CHARACTER_STYLE = 0x083C, 0x4A30  # property codes
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)  # by a code's top three bits; None where a length comes first
_PARAGRAPH_STYLE = 1
_PAGE_BYTES = 512
_EIGHT_BIT = 1 << 30


class _Stretch(NamedTuple):
    """Of the WordDocument stream."""

    start: int
    end: int


def without_hidden_styles(data: bytes) -> bytes:
    file = io.BytesIO(data)
    storage = olefile.OleFileIO(file, write_mode=True)
    main = bytearray(storage.openstream("WordDocument").read())
    version, flags = struct.unpack_from("<2xH6xH", main)
    if flags & _ENCRYPTED:
        raise SkippedError("locked", "it needs a password")
    if version < _WORD_97:
        return data
    table = storage.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read()

    def structure(place: int) -> bytes:
        start, size = struct.unpack_from("<II", main, place)
        return table[start : start + size]

    if not (hiding := _hiding_styles(structure(_STYLESHEET))):
        return data
    styled = [*_run_styles(main, structure(_CHARACTER_PAGES)), *_paragraph_styles(main, structure(_PARAGRAPH_PAGES))]
    hidden = [stretch for stretch, style in styled if style in hiding]
    for piece, width in _pieces(structure(_PIECE_TABLE)):
        for stretch in hidden:
            for at in range(max(stretch.start, piece.start), min(stretch.end, piece.end, len(main)), width):
                if int.from_bytes(main[at : at + width], "little") > ord(" "):  # lower ones end cells and fields
                    main[at : at + width] = ord(" ").to_bytes(width, "little")
    storage.write_stream("WordDocument", bytes(main))
    return file.getvalue()


def _number(data: bytes | bytearray, at: int, size: int = 2) -> int:
    return int.from_bytes(data[at : at + size], "little")


def _properties(data: bytes | bytearray) -> dict[int, int]:
    """A `grpprl`: each property's code, with its value."""
    found, at = {}, 0
    while at + 2 < len(data):
        code = _number(data, at)
        size = _OPERAND_BYTES[code >> 13] or 1 + data[at + 2]
        found[code] = _number(data, at + 2, size)
        at += 2 + size
    return found


def _hiding_styles(stylesheet: bytes) -> set[int]:
    """The numbers of the styles that hide text, themselves or through the style that they are based on."""
    styles, fixed_bytes = _number(stylesheet, 2), _number(stylesheet, 4)
    at = 2 + _number(stylesheet, 0)
    bases, vanish = {}, {}
    for number in range(styles):
        style = stylesheet[at + 2 : at + 2 + _number(stylesheet, at)]
        at += 2 + len(style) + len(style) % 2
        kind, bases[number] = _number(style, 2) & 0xF, _number(style, 2) >> 4
        groups = fixed_bytes + 2 + 2 * _number(style, fixed_bytes) + 2  # past the name
        if kind == _PARAGRAPH_STYLE:  # whose character properties follow those of the paragraph
            groups += 2 + _number(style, groups) + _number(style, groups) % 2
        properties = _properties(style[groups + 2 : groups + 2 + _number(style, groups)])
        if _VANISH in properties:
            vanish[number] = bool(properties[_VANISH] & 1)
    while inherited := {style: vanish[base] for style, base in bases.items() if style not in vanish and base in vanish}:
        vanish |= inherited
    return {style for style, hides in vanish.items() if hides}


def _entries(main: bytearray, index: bytes, entry_bytes: int) -> Iterator[tuple[_Stretch, bytearray]]:
    """Each stretch of text in the pages of formatting, with its page from where its properties begin."""
    pages = (len(index) - 4) // 8
    for number in range(pages):
        start = _PAGE_BYTES * _number(index, 4 * (pages + 1 + number), 4)
        page = main[start : start + _PAGE_BYTES]
        stretches = _number(page, _PAGE_BYTES - 1, 1)
        for at in range(stretches):
            if offset := 2 * _number(page, 4 * (stretches + 1) + entry_bytes * at, 1):
                yield _Stretch(_number(page, 4 * at, 4), _number(page, 4 * at + 4, 4)), page[offset:]


def _run_styles(main: bytearray, index: bytes) -> Iterator[tuple[_Stretch, int | None]]:
    for stretch, entry in _entries(main, index, entry_bytes=1):
        yield stretch, _properties(entry[1 : 1 + _number(entry, 0, 1)]).get(_CHARACTER_STYLE)


def _paragraph_styles(main: bytearray, index: bytes) -> Iterator[tuple[_Stretch, int | None]]:
    for stretch, entry in _entries(main, index, entry_bytes=13):
        yield stretch, _number(entry, 1 if _number(entry, 0, 1) else 2)  # after a length of one byte, or of two


def _pieces(table: bytes) -> Iterator[tuple[_Stretch, int]]:
    """Where the text lies, and how many bytes each of its characters takes there."""
    at = 0
    while _number(table, at, 1) == 1:  # properties, which come before the pieces
        at += 3 + _number(table, at + 1)
    pieces = table[at + 5 :]
    total = (len(pieces) - 4) // 12
    for number in range(total):
        characters = _number(pieces, 4 * number + 4, 4) - _number(pieces, 4 * number, 4)
        place = _number(pieces, 4 * (total + 1) + 8 * number + 2, 4)
        start, width = ((place ^ _EIGHT_BIT) // 2, 1) if place & _EIGHT_BIT else (place, 2)
        yield _Stretch(start, start + characters * width), width
