"""RTF: the text that a reader sees, with footnotes, headers and text boxes after the body."""

import codecs
import re
from collections import defaultdict
from typing import BinaryIO

from msgspec import Struct, structs

from kith.ingest.extract.office.rtf_text import Flow
from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.writer import Writer

_MOST_NESTED_GROUPS = 10_000
# The second byte of a Shift-JIS character may be a backslash or a brace, so escaped ones belong to the text's bytes.
_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?"
    rb"|(?P<text>(?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}])++)"
    rb"|\\(?P<symbol>.)|(?P<brace>[{}])",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'([0-9a-fA-F]{2})|\\([\\{}])|[\r\n\0]")
_UNSEEN = frozenset(
    """colortbl info pict object fldinst listtable listoverridetable revtbl sp shprslt nonshppict fonttbl stylesheet
    xe tc nonesttables""".split()  # noqa: SIM905
)
_ASIDES = frozenset("footnote annotation shptxt header headerl headerr headerf footer footerl footerr footerf".split())  # noqa: SIM905
_FIELDS = {"title": "title", "author": "creator", "subject": "subject"}
_PARAGRAPH_ENDS = ("par", "sect", "page", "\n", "\r")
_CHARACTERS = {
    "line": "\n",
    "tab": "\t",
    "nestcell": "; ",
    "emdash": "—",
    "endash": "–",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "bullet": "•",
    "~": " ",
    "_": "-",
    "emspace": " ",
    "enspace": " ",
}
_DOCUMENT_CHARSETS = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
_FONT_CHARSETS = {
    0: "cp1252",
    77: "mac_roman",
    78: "cp932",
    128: "cp932",
    129: "cp949",
    130: "johab",
    134: "gbk",
    136: "cp950",
    161: "cp1253",
    162: "cp1254",
    163: "cp1258",
    177: "cp1255",
    178: "cp1256",
    186: "cp1257",
    204: "cp1251",
    222: "cp874",
    238: "cp1250",
}


class _Group(Struct):
    """What is in force between a pair of braces."""

    into: str = "body"  # the flow that its text goes to; empty for none
    font: int | None = None  # None for the document's default
    fallback: int = 1  # how many characters after a \u are for readers that know no Unicode
    hidden: bool = False
    deleted: bool = False
    in_table: bool = False
    level: int | None = None  # of a heading
    in_stylesheet: bool = False
    style: str = ""  # the one that is being defined there


def read(file: BinaryIO, ending: str) -> Extracted:
    data = file.read()
    if b"{\\rtf" not in data[:20]:
        raise SkippedError("corrupt", "it does not begin as RTF does")
    flows, writer = _Parser(data).parse(), Writer()
    flows["body"].write(writer)
    writer.context(0, "")
    flows["aside"].write(writer)
    return writer.done("rtf", {name: flows[name].take() for name in _FIELDS.values()})


class _Parser:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, data.index(b"{")
        self._flows: dict[str, Flow] = defaultdict(Flow)
        self._group = _Group()
        self._outer: list[_Group] = []
        self._charset, self._default_font = "cp1252", 0
        self._font_charsets: dict[int | None, str] = {}
        self._hiding_styles: set[str] = set()
        self._cell_edges: list[int] = []
        self._to_skip = 0  # of the fallback characters after a \u
        self._before_star: str | None = None

    def parse(self) -> dict[str, Flow]:
        while token := _TOKEN.search(self._data, self._at):
            self._at = token.end()
            if token["text"]:
                self._text(token["text"])
            elif token["brace"]:
                self._brace(token["brace"])
            else:
                word = (token["word"] or token["symbol"]).decode("latin-1")
                self._control(word, int(token["number"]) if token["number"] else None)
        return self._flows

    def _brace(self, brace: bytes) -> None:
        self._to_skip, self._before_star = 0, None
        if brace == b"{":
            self._outer.append(self._group)
            self._group = structs.replace(self._group)
            if len(self._outer) > _MOST_NESTED_GROUPS:
                raise SkippedError("too-large", f"its groups are nested more than {_MOST_NESTED_GROUPS:,} deep")
        elif self._outer:
            self._group = self._outer.pop()

    def _text(self, escaped: bytes) -> None:
        if not self._group.into:
            return
        raw = _ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()) if found[1] else found[2] or b"", escaped)
        raw, self._to_skip = raw[self._to_skip :], max(self._to_skip - len(raw), 0)
        font = self._default_font if self._group.font is None else self._group.font
        decoder = codecs.getincrementaldecoder(self._font_charsets.get(font, self._charset))("replace")
        self._show(decoder.decode(raw))
        if decoder.getstate()[0] and not escaped[-1:].isascii():  # half a character, whose other half was not escaped
            self._show(decoder.decode(self._data[self._at : self._at + 1]))
            self._at += 1

    def _show(self, text: str) -> None:
        if not self._group.hidden and not self._group.deleted:
            self._flows[self._group.into].add(text)

    def _control(self, word: str, number: int | None) -> None:
        # A starred group is one to pass over unless it is known.
        if self._before_star is not None and (word == "shpinst" or word in _ASIDES):
            self._group.into = self._before_star
        self._before_star = None
        if word in _CHARACTERS:
            self._show(_CHARACTERS[word])
        elif word == "u":
            self._show(chr((number or 0) % 65_536))
            self._to_skip = self._group.fallback
        elif word == "bin":
            self._at += max(number or 0, 0)
        else:
            self._set_destination(word)
            self._set_charset(word, number or 0)
            self._set_visibility(word, number)
            self._set_structure(word, number or 0)

    def _set_destination(self, word: str) -> None:
        group = self._group
        if word == "*":
            self._before_star, group.into = group.into, ""
        elif word in _UNSEEN:
            group.into, group.in_stylesheet = "", word == "stylesheet"
        elif word in _ASIDES and group.into:
            group.into = "" if group.hidden or group.deleted else "aside"
            self._flows[group.into].end_paragraph()
        elif word in _FIELDS:
            group.into = _FIELDS[word]

    def _set_charset(self, word: str, number: int) -> None:
        if word == "f":
            self._group.font = number
        elif word == "plain":
            self._group.font = None
        elif word == "deff":
            self._default_font = number
        elif word == "uc":
            self._group.fallback = number
        elif word == "fcharset" and number in _FONT_CHARSETS:
            self._font_charsets[self._group.font] = _FONT_CHARSETS[number]
        elif word == "cpg":
            self._font_charsets[self._group.font] = _code_page(number) or self._charset
        elif word == "ansicpg":
            self._charset = _code_page(number) or self._charset
        elif word in _DOCUMENT_CHARSETS:
            self._charset = _DOCUMENT_CHARSETS[word]

    def _set_visibility(self, word: str, number: int | None) -> None:
        group = self._group
        if word == "plain":
            group.hidden = group.deleted = False
        elif word == "deleted":
            group.deleted = number != 0
        elif word == "v" and not group.in_stylesheet:
            group.hidden = number != 0
        elif word == "v" and number != 0:
            self._hiding_styles.add(group.style)
        elif word in ("s", "cs") and group.in_stylesheet:
            group.style = f"{word}{number}"
        elif word in ("s", "cs") and f"{word}{number}" in self._hiding_styles:
            group.hidden = True

    def _set_structure(self, word: str, number: int) -> None:
        group, flow = self._group, self._flows[self._group.into]
        if word in _PARAGRAPH_ENDS and group.in_table:
            flow.add(" ")
        elif word in _PARAGRAPH_ENDS:
            flow.end_paragraph(group.level)
        elif word == "pard":
            group.in_table, group.level = False, None
        elif word == "intbl":
            group.in_table = True
        elif word == "outlinelevel" and 0 <= number < 9:
            group.level = number + 1
        elif word == "cell":
            flow.end_cell()
        elif word == "trowd" and group.into:
            self._cell_edges = []
        elif word == "cellx" and group.into:
            self._cell_edges.append(number)
        elif word == "row":
            flow.end_row(self._cell_edges)


def _code_page(number: int) -> str | None:
    try:
        return codecs.lookup("mac_roman" if number == 10_000 else f"cp{number}").name
    except LookupError:
        return None
