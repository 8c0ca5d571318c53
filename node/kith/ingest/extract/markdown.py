"""Markdown: the text as it stands, with its headings, frontmatter, tags and links."""

import re
from collections.abc import Iterable
from typing import Any, BinaryIO, NamedTuple

from kith.ingest.extract.decoding import BYTE_ORDER_MARK, as_utf8, with_line_feeds
from kith.ingest.extract.frontmatter import read_frontmatter
from kith.ingest.extract.result import Extracted, Section
from kith.ingest.extract.writer import Outline, one_line

# Note-taking programs add these to CommonMark: [[links]], links whose target has spaces, and #tags.
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n\\]{1,300})[^\[\]\n]{0,300}\]\]")
_SPACED_LINK = re.compile(r"\]\(([^\s()<>\"']{1,300}+(?: [^\s()<>\"']{1,300}+){1,30})\)")
# The ranges are accents and the vowel signs of Indic scripts and Thai, which `\w` leaves out.
_HASHTAG = re.compile(r"#(?<!\S#)(\w(?:[\w/-]|[\u0300-\u036f\u0900-\u0963\u0970-\u0eff]){1,60})")
_LINK_TO_ANCHOR = re.compile(r"^ {0,3}\[[^\]\n]{1,999}\]:[ \t]*#\S*", re.MULTILINE)  # as in `[summary]: #summary`
# Such as #12, #1st, and the colours #1a2b3c and #fff.
_NOT_A_TAG = re.compile(r"[\d_/-]+|\d+(?:st|nd|rd|th)|(?=.*\d)(?:[0-9a-f]{6}|[0-9a-f]{8})|(.)\1\1\1*", re.IGNORECASE)
_UNSEEN_HTML = re.compile(rb"\s*<(?:!--|style|script|pre)", re.IGNORECASE)
_ANCHOR = re.compile(r"\{#[^{}]*\}")
_EXTERNAL = re.compile(r"(?!id:)[a-zA-Z][\w+.-]*:|//|#")
_INLINE_LINK = re.compile(r"\]\(([^()\n]{1,999})\)")


class Heading(NamedTuple):
    start: int
    level: int
    words: list[str]

    @property
    def text(self) -> str:
        return _ANCHOR.sub("", "".join(self.words))


class Structure(NamedTuple):
    headings: list[Heading]
    targets: list[str]
    prose: str  # all that is not code or a comment


def read(file: BinaryIO, ending: str) -> Extracted:
    return read_markdown(as_utf8(file.read()))


def read_markdown(text: bytes) -> Extracted:
    view = with_line_feeds(text)
    front = read_frontmatter(view)
    body = front.end or len(text) - len(text.removeprefix(BYTE_ORDER_MARK))
    headings, targets, prose = structure_of(view[body:])
    outline = Outline()
    sections = [Section(body + each.start, outline.enter(each.level, each.text)) for each in headings]
    stated = front.metadata.get("title", "")
    title = one_line(stated if isinstance(stated, str) else stated[0])
    # One top heading at the start is a title; several are sections.
    levels = [heading.level for heading in headings]
    if not title and levels[:1] == [1] and (levels.count(1) == 1 or not text[body : sections[0].start].strip()):
        title = "".join(sections[0].headings)
    tags = [
        *front.tags,
        *(tag for tag in _HASHTAG.findall(_LINK_TO_ANCHOR.sub("", prose)) if not _NOT_A_TAG.fullmatch(tag)),
    ]
    links = _links(
        [*targets, *_SPACED_LINK.findall(prose), *_INLINE_LINK.findall(front.text)], f"{prose}\n{front.text}"
    )
    return Extracted(text, "md", tuple(sections), title, front.metadata, tuple(dict.fromkeys(tags)), links)


def structure_of(text: bytes) -> Structure:
    headings: list[Heading] = []
    targets: list[str] = []
    prose: list[bytes] = []
    in_heading, prose_from = False, 0
    for event, where in _events(text):
        if not in_heading and ("Text" in event or "End" in event or event == "SoftBreak"):
            continue  # most events are these, and trying each case on them would take most of the time
        start, end = where["start"], where["end"]
        match event:
            case {"Start": {"Heading": {"level": level}}}:
                headings.append(Heading(text.rfind(b"\n", 0, start) + 1, int(level[1]), []))
                in_heading = True
            case {"End": {"Heading": _}}:
                in_heading = False
            case {"Start": {"Link": link} | {"Image": link}} if link["link_type"] != "Email":
                targets.append(link["dest_url"])
            case {"Text": words} if in_heading and words not in "[]":  # a [[link]]'s brackets come one by one
                headings[-1].words.append(words)
            case {"Code": words} if in_heading:
                headings[-1].words.append(words)
            case "SoftBreak" if in_heading:
                headings[-1].words.append(" ")
            case {"Start": {"CodeBlock": _}} | {"Code": _} | {"InlineHtml": _}:
                prose.append(text[prose_from:start])
                prose_from = end
            case {"Start": "HtmlBlock"} if _UNSEEN_HTML.match(text, start):
                prose.append(text[prose_from:start])
                prose_from = end
    return Structure(headings, targets, b"`".join([*prose, text[prose_from:]]).decode())


def _events(text: bytes) -> Iterable[tuple[Any, Any]]:
    """What a CommonMark parser finds, each with its range of bytes."""
    from pyromark import Options, events_with_range

    options = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES
    return events_with_range(text.decode(), options=options)


def _links(targets: list[str], prose: str) -> tuple[str, ...]:
    local = [target.strip() for target in targets if target.strip() and not _EXTERNAL.match(target.strip())]
    names = [name.strip() for name in _WIKILINK.findall(prose)]
    return tuple(dict.fromkeys([*local, *(name if name.startswith("id:") else f"[[{name}]]" for name in names)]))
