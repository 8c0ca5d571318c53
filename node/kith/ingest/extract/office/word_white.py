"""Blanks a DOCX's white text, wherever nothing could lie behind it."""

import re
from collections.abc import Iterable

from docx.oxml.ns import qn

from kith.ingest.extract.office.word_styles import StyleSheet, value_at
from kith.ingest.extract.package import Element, local_name

# Where these lie on the page is known only once it is laid out, so with any of them all text stays.
_BACKDROP = re.compile(rb"<(?:\w+:)?(?:background|anchor|pict|object|framePr)[\s/>]")
# Properties that give text a ground, an edge or another colour.
_SHOWING = frozenset(
    ("shd", "highlight", "outline", "shadow", "emboss", "imprint", "textOutline", "textFill", "glow", "props3d")
)


def blank_white_text(body: Element, styles: StyleSheet, parts: Iterable[bytes]) -> None:
    """`parts` are the XML of the body and of its headers and footers."""
    white = [run for run in body.iter(qn("w:r")) if _is_unseen(run, styles)]
    if white and not any(map(_BACKDROP.search, parts)):
        for text in (text for run in white for text in run.iterchildren(qn("w:t"))):
            text.text = " "  # it still parts the words on its two sides


def _is_unseen(run: Element, styles: StyleSheet) -> bool:
    """A table's cell may be shaded in many ways, so text in one is taken to show."""
    if (value_at(run, "w:rPr", "w:color") or "").upper() != "FFFFFF":
        return False
    paragraph = next(run.iterancestors(qn("w:p")), None)
    if paragraph is None or next(run.iterancestors(qn("w:tbl")), None) is not None:
        return False
    formats = [run.find(qn("w:rPr")), *paragraph.iterchildren(qn("w:pPr")), *styles.bearing_on(run, paragraph)]
    return _SHOWING.isdisjoint(local_name(each) for format in formats for each in format.iter("{*}*"))
