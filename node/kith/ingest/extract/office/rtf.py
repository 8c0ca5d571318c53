"""RTF: the text that a reader sees, with footnotes, headers and text boxes after the body."""

import codecs
import re
from typing import BinaryIO

from msgspec import Struct, structs

from kith.ingest.extract.result import Extracted, SkippedError
from kith.ingest.extract.writer import Writer

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|[^\\{}])++)|\\(.)|([{}])", re.DOTALL)
_ESCAPE = re.compile(rb"\\'([0-9a-fA-F]{2})|[\r\n]")
_UNSEEN = frozenset(
    """colortbl stylesheet info pict object fldinst listtable listoverridetable revtbl deleted sp shprslt nonshppict
    fonttbl xe tc""".split()  # noqa: SIM905
)
_ASIDES = frozenset("footnote annotation shptxt header headerl headerr headerf footer footerl footerr footerf".split())  # noqa: SIM905
_FIELDS = {"title": "title", "author": "creator", "subject": "subject"}
_CHARACTERS = {
    **dict.fromkeys(("par", "sect", "page", "\n", "\r"), "\n\n"),
    "line": "\n",
    "row": "\n",
    "tab": "\t",
    "cell": " | ",
    "nestcell": " | ",
    "emdash": "—",
    "endash": "–",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "bullet": "•",
    "~": " ",
    "_": "-",
    "\\": "\\",
    "{": "{",
    "}": "}",
    "emspace": " ",
    "enspace": " ",
}
_CODE_PAGES = {
    77: "mac_roman",
    128: "cp932",
    129: "cp949",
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
    into: str = "body"  # where its text goes; empty for nowhere
    font: int = 0
    fallback: int = 1  # how many characters after a \u are for readers that know no Unicode


def read(file: BinaryIO, ending: str) -> Extracted:
    data = file.read()
    if b"{\\rtf" not in data[:20]:
        raise SkippedError("corrupt", "it does not begin as RTF does")
    texts, writer = _texts(data), Writer()
    for paragraph in f"{texts.get('body', '')}\n\n{texts.get('aside', '')}".split("\n\n"):
        writer.paragraph(paragraph.replace(" | \n", "\n"))
    return writer.done("rtf", {name: texts.get(name) for name in _FIELDS.values()})


def _texts(data: bytes) -> dict[str, str]:
    texts: dict[str, list[str]] = {}
    fonts: dict[int, str] = {}
    group, outer, code_page, skip, at = _Group(), [], "cp1252", 0, 0
    before_star: str | None = None
    while token := _TOKEN.search(data, at):
        at, shown = token.end(), ""
        word, number = (token[1] or token[4] or b"").decode("latin-1"), int(token[2] or 0)
        # A starred group is one to pass over unless it is known.
        if before_star is not None and word in ("shpinst", *_ASIDES):
            group.into = before_star
        before_star = None
        if token[3]:
            raw = _ESCAPE.sub(lambda found: bytes.fromhex((found[1] or b"").decode()), token[3]) if group.into else b""
            shown, skip = raw[skip:].decode(fonts.get(group.font, code_page), "replace"), max(skip - len(raw), 0)
        elif token[5] == b"{":
            outer.append(group)
            group, skip = structs.replace(group), 0
        elif token[5]:
            group, skip = outer.pop() if outer else group, 0
        elif word == "*":
            before_star, group.into = group.into, ""
        elif word in _CHARACTERS:
            shown = _CHARACTERS[word]
        elif word == "u":
            shown, skip = chr(number % 65_536), group.fallback
        elif word == "uc":
            group.fallback = number
        elif word == "f":
            group.font = number
        elif word == "fcharset" and number in _CODE_PAGES:
            fonts[group.font] = _CODE_PAGES[number]
        elif word == "ansicpg" and number:
            code_page = codecs.lookup("mac_roman" if number == 10_000 else f"cp{number}").name
        elif word == "bin":
            at += max(number, 0)
        elif word in _UNSEEN and token[2] != b"0":
            group.into = ""
        elif word in _ASIDES and group.into:
            group.into, shown = "aside", "\n\n"
        elif word in _FIELDS:
            group.into = _FIELDS[word]
        if shown and group.into:
            texts.setdefault(group.into, []).append(shown)
    return {
        name: "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        for name, parts in texts.items()
    }
