"""A document laid out for reading: its parts, its outline, and the rendering of any one part."""

import posixpath
import re

from msgspec import Struct

from kith.ingest.extract.formats import format_of
from kith.render.outline import markdown_outline, prose_outline
from kith.render.parts import Layout, Part, cut
from kith.render.prose import Structure, render_prose
from kith.render.tree import Element

_MOST_DEFINITIONS = 500
_DEFINITION = re.compile(rb"\n {0,3}(\[[^\]^\n]{1,200}\]:[^\n]{1,2000})")
_MAIL_TYPES = ("eml", "emlx", "msg")


class Piece(Struct, frozen=True):
    """All that is needed to render one part."""

    layout: Layout
    name: str
    text: str
    first_line: int
    structure: Structure = Structure()
    definitions: str = ""


def layout_of(type: str) -> Layout:
    if type == "md":
        return "markdown"
    if type in ("csv", "tsv"):
        return "delimited"
    if type in _MAIL_TYPES:
        return "mail"
    format = format_of(type)
    is_extracted = format.module not in ("plain", "code") and type != "xml" if format else type == "feed"
    return "prose" if is_extracted else "lines"


class LaidOut:
    def __init__(self, text: bytes, path: str, layout: Layout, structure: Structure | None = None) -> None:
        self._structure = structure or Structure()
        self._text, self._name, self._layout = text, posixpath.basename(path), layout
        self.parts = cut(text, layout)
        if layout == "markdown":
            self.outline = markdown_outline(text)
            self._definitions = b"\n".join(_DEFINITION.findall(text)[:_MOST_DEFINITIONS]).decode(errors="ignore")
        else:
            self.outline, self._definitions = prose_outline(text, self._structure.headings), ""

    def line_at(self, offset: int) -> int:
        return self._text.count(b"\n", 0, offset) + 1

    def parts_over(self, start: int, end: int) -> list[int]:
        """The places of the parts that hold a run of bytes; or else of the nearest."""
        holding = [at for at, part in enumerate(self.parts) if part.start < max(end, start + 1) and start < part.end]
        return holding or [0 if start < self.parts[0].end else len(self.parts) - 1]

    def find(self, words: str, after: int) -> tuple[int, int] | None:
        """The bytes that next hold `words`, in any case, going round to the start."""
        spellings = ("|".join(re.escape(each) for each in {c, c.lower(), c.upper()}) for c in words)
        pattern = re.compile("".join(f"(?:{each})" for each in spellings).encode(errors="replace"))
        first = self.parts[0].start
        found = pattern.search(self._text, max(after, first)) or pattern.search(self._text, first)
        return found.span() if found else None

    def piece(self, part: Part) -> Piece:
        lead = part.lead.decode(errors="ignore")  # a long one is cut short, perhaps inside a character
        text = (lead + self._text[part.start : part.end].decode()).removeprefix("\ufeff")
        first_line = part.first_line - part.lead.count(b"\n")
        return Piece(self._layout, self._name, text, first_line, self._structure, self._definitions)


def render(piece: Piece) -> list[Element]:
    from kith.render import code, markdown, tables

    match piece.layout:
        case "markdown":
            return markdown.render_markdown(piece.text, piece.first_line, piece.definitions)
        case "delimited":
            return tables.render_delimited(piece.text, piece.first_line)
        case "lines":
            return code.render_file(piece.text, piece.first_line, piece.name)
        case "prose" | "mail":
            return render_prose(piece.text, piece.first_line, piece.structure, mail=piece.layout == "mail")
