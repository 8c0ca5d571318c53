"""Markdown: the text as it stands, with its headings, frontmatter, tags and links."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from kith.ingest.extract.decoding import as_utf8, with_line_feeds
from kith.ingest.extract.frontmatter import read_frontmatter
from kith.ingest.extract.result import Extracted, Section
from kith.ingest.extract.writer import Outline, one_line

_MARK = re.compile(
    rb"\n(?:[ \t]*(?P<fence>`{3,}(?![^\n]*`)|~{3,})(?P<info>[^\n]*)"
    rb"| {0,3}(?:(?P<hashes>#{1,6})[ \t]+(?P<heading>[^\n]*)|(?P<rule>={2,}|-{2,})[ \t\r]*(?=\n|\Z)))"
)
_INLINE_CODE = re.compile(rb"`[^`\n]*`")
_LINK = re.compile(rb"\]\((?:<([^<>\n]{1,999})>|((?:[^\s()]|\([^\s()]*\)| (?![\"'])){1,999}+))[ )]")
_REFERENCE = re.compile(rb"\n {0,3}\[[^\]^\n]{1,200}\]:[ \t]+<?([^\s<>]+)")
_WIKILINK = re.compile(rb"\[\[([^\[\]|#\n\\]{1,300})[^\[\]\n]{0,300}\]\]")
_HASHTAG = re.compile(rb"#(?<=\s#)(?![0-9a-fA-F]{6}\b)([A-Za-z\xc3-\xed][\w/\x80-\xff-]{1,60})")
_EXTERNAL = re.compile(r"(?!id:)[a-zA-Z][\w+.-]*:|//|#")
_DECORATION = re.compile(r"\]\([^()]*\)|[\[\]`]|\*\*|\s#+\s*$|\{#[^{}]*\}")


def read(file: BinaryIO, ending: str) -> Extracted:
    return read_markdown(as_utf8(file.read()))


def read_markdown(text: bytes) -> Extracted:
    view = with_line_feeds(text)
    body, metadata, tags = read_frontmatter(view)
    body = body or (3 if text.startswith(b"\xef\xbb\xbf") else 0)
    lines = b"\n" + view[body:]  # every pattern begins with a line's end, which is quick to find
    outline, sections, prose, levels = Outline(), [], [], []
    for start, end, level, heading in _marks(lines):
        if level:
            sections.append(
                Section(body + start, outline.enter(level, _DECORATION.sub("", heading[:800].decode(errors="ignore"))))
            )
            levels.append(level)
        else:
            prose.append(lines[start:end])
    stated = metadata.get("title", "")
    title = one_line(stated if isinstance(stated, str) else stated[0])
    # One top heading at the start is a title; several are sections.
    if not title and levels[:1] == [1] and (levels.count(1) == 1 or not text[body : sections[0].start].strip()):
        title = "".join(sections[0].headings)
    plain = _INLINE_CODE.sub(b"", b"".join(prose))
    tags += [re.split(r"[^\w/-]", tag.decode(errors="ignore"))[0] for tag in _HASHTAG.findall(plain)]
    return Extracted(
        text, "md", tuple(sections), title, metadata, tuple(dict.fromkeys(filter(None, tags))), _links(plain)
    )


def _marks(lines: bytes) -> Iterator[tuple[int, int, int, bytes]]:
    """Each heading with its level; and with level 0, each stretch that lies outside code blocks."""
    fence, prose = b"", 0
    for mark in _MARK.finditer(lines):
        if fence:
            if mark["fence"] and mark["fence"].startswith(fence) and not mark["info"].strip():
                fence, prose = b"", mark.end()
        elif mark["fence"]:
            fence = mark["fence"]
            yield prose, mark.start(), 0, b""
        elif mark["hashes"]:
            yield mark.start(), 0, len(mark["hashes"]), mark["heading"]
        elif (above := lines.rfind(b"\n", 0, mark.start())) >= 0:
            heading = lines[above + 1 : mark.start()].strip()
            alone = not lines[lines.rfind(b"\n", 0, above) + 1 : above].strip()
            if heading and alone and heading[:1] not in b"#|>-*`~":
                yield above, 0, 1 if mark["rule"][:1] == b"=" else 2, heading
    if not fence:
        yield prose, len(lines), 0, b""


def _links(plain: bytes) -> tuple[str, ...]:
    written = [*(angled or bare for angled, bare in _LINK.findall(plain)), *_REFERENCE.findall(plain)]
    targets = [target for each in written if not _EXTERNAL.match(target := each.decode(errors="ignore").strip())]
    names = [name.decode(errors="ignore").strip() for name in _WIKILINK.findall(plain)]
    return tuple(dict.fromkeys([*targets, *(name if name.startswith("id:") else f"[[{name}]]" for name in names)]))
