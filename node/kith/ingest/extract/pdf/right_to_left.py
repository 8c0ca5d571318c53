"""Arabic and Hebrew lines. A PDF holds only where each glyph stands, so the order of reading is rebuilt from that."""

import re
import unicodedata
from typing import NamedTuple

_LETTER = re.compile("[\u05d0-\u05f4\u0620-\u064a\u066e-\u06d3\u06fa-\u08c9\ufb1d-\ufdfb\ufe70-\ufefc]")
_SHAPED = re.compile("[\ufb1d-\ufdfb\ufe70-\ufefc]+")
# What runs left to right inside a right-to-left line, as a pattern over one class for each glyph (see `_classes`):
# Latin words with whatever lies between them, or a number with its separators and its sign or unit.
_LEFT_TO_RIGHT_RUN = re.compile(r"L(?:[^R]*[LD])?|T?D(?:S?D)*(?:T|L(?:[^R]*[LD])?)?")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^L]*R)?")
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "T"}
_MIRRORED = str.maketrans("()[]{}", ")(][}{")
_BRACKET = re.compile(r"[()\[\]{}]")
_NO_WIDTH = 0.01
_LAM, _ALEFS = "\u0644", "\u0622\u0623\u0625\u0627"
_TATWEEL = "\u0640"  # which stretches a word to fill its line


class Glyph(NamedTuple):
    left: float
    right: float
    text: str


def occurs_in(text: str) -> bool:
    return not text.isascii() and bool(_LETTER.search(text))


def prevails_in(text: str) -> bool:
    return occurs_in(text) and 2 * len(_LETTER.findall(text)) > sum(map(str.isalpha, text))


def logical_text(glyphs: list[Glyph], height: float) -> str:
    """One line as it was typed."""
    drawn = "".join(glyph.text for glyph in glyphs)
    if not occurs_in(drawn):
        return drawn
    from_left = _with_spaces(_clusters(glyphs), height)
    if prevails_in(drawn):
        text = _read_from_right(from_left)
    else:  # a few such words in a line of Latin
        text, done = "", 0
        for run in _RIGHT_TO_LEFT_RUN.finditer(_classes(from_left)):
            text += "".join(from_left[done : run.start()]) + _read_from_right(from_left[run.start() : run.end()])
            done = run.end()
        text += "".join(from_left[done:])
    # Some writers name a mirrored bracket by its shape, and others by its meaning.
    brackets = _BRACKET.findall(text)
    if len(brackets) > 1 and brackets[0] in ")]}" and brackets[-1] in "([{":
        text = text.translate(_MIRRORED)
    return _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text).replace(_TATWEEL, "")


def _clusters(glyphs: list[Glyph]) -> list[Glyph]:
    """From the left, each glyph together with the characters of no width that belong to it."""
    wide = [glyph for glyph in glyphs if glyph.right - glyph.left > _NO_WIDTH]
    if not wide:
        return glyphs
    # MuPDF lists the further letters of a ligature backwards.
    for extra in reversed([glyph for glyph in glyphs if glyph.right - glyph.left <= _NO_WIDTH]):
        owner = _owner(extra, wide)
        wide[owner] = wide[owner]._replace(text=wide[owner].text + extra.text)
    return sorted(wide, key=lambda glyph: glyph.left + glyph.right)


def _owner(extra: Glyph, wide: list[Glyph]) -> int:
    """The index of the glyph to which a character of no width belongs."""
    places = range(len(wide))
    if unicodedata.category(extra.text[0]) == "Mn":  # a vowel mark is drawn from its letter's left edge
        return min(places, key=lambda at: (wide[at].text == " ", abs(extra.left - wide[at].left)))
    # A ligature gives its whole width to its first letter, and the others stand at its right edge. But some fonts
    # draw the alef of lam-alef as a glyph of its own, at the lam's left edge.
    touching = (at for at in places if min(abs(extra.left - edge) for edge in wide[at][:2]) < 0.5)
    if extra.text in _ALEFS and (lams := [at for at in touching if wide[at].text == _LAM]):
        return max(lams, key=lambda at: wide[at].right - wide[at].left)
    return min(places, key=lambda at: abs(extra.left - wide[at].right))


def _with_spaces(glyphs: list[Glyph], height: float) -> list[str]:
    """Not every writer draws its spaces. Where one does, a small gap is only a stretched letter."""
    least_gap = height * (0.5 if any(glyph.text == " " for glyph in glyphs) else 0.15)
    texts: list[str] = []
    for before, glyph in zip([None, *glyphs], glyphs, strict=False):
        if before and glyph.left - before.right > least_gap and " " not in (before.text, glyph.text):
            texts.append(" ")
        texts.append(glyph.text)
    return texts


def _read_from_right(from_left: list[str]) -> str:
    """Numbers and Latin words are reversed twice, and so keep their direction."""
    texts = list(from_left)
    for run in _LEFT_TO_RIGHT_RUN.finditer(_classes(texts)):
        texts[run.start() : run.end()] = reversed(texts[run.start() : run.end()])
    return "".join(reversed(texts))


def _classes(texts: list[str]) -> str:
    """A letter for each: Left to right, Right to left, Digit, a number's Separator or Terminator, or Neutral."""
    return "".join(_CLASSES.get(unicodedata.bidirectional(text[0]), "N") for text in texts)
