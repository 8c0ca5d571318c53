"""A filled-in form. Its values are drawn after the page, so each is put back beside its label."""

import itertools
from typing import Any, NamedTuple

import pymupdf

from kith.ingest.extract.pdf.layout import FLAGS, Block, merged

_TICKED = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
_FILLED = (pymupdf.PDF_WIDGET_TYPE_TEXT, pymupdf.PDF_WIDGET_TYPE_COMBOBOX, pymupdf.PDF_WIDGET_TYPE_LISTBOX)
_SHOWN_ON_SCREEN = (0, 2)  # of `field_display`: visible, and visible but not printed
_FURTHEST_ABOVE = 24  # points from a field up to a label that is written over it
_CLOSE_BESIDE = 40


class _Field(NamedTuple):
    box: Block  # whose text is the value
    name: str
    is_tick: bool


class _Word(NamedTuple):
    box: Block
    block: int
    line: int


def blocks_with_values(page: Any) -> list[Block]:
    fields = [field for widget in page.widgets() if (field := _field(widget))]
    printed = pymupdf.TextPage(page.get_displaylist(annots=False).get_textpage(FLAGS))
    upright = page.derotation_matrix  # the display list is turned as the page is, and the fields' boxes are not
    words = [
        _Word(Block._make([*(pymupdf.Rect(word[:4]) * upright), word[4]]), word[5], word[6])
        for word in printed.extractWORDS()
    ]
    texts = [word.box.text for word in words]
    unlabelled = []
    for field in sorted(fields, key=lambda field: (round(field.box.top), field.box.left)):
        if field.is_tick and (at := _word_after(words, field.box)) is not None:
            texts[at] = f"{field.box.text} {texts[at]}"
        elif (at := _end_of_label(words, field.box)) is not None:
            texts[at] = f"{texts[at].rstrip('_')} {field.box.text}"
        else:
            unlabelled.append(field.box._replace(text=f"{field.name}: {field.box.text}"))
    filled = [word._replace(box=word.box._replace(text=text)) for word, text in zip(words, texts, strict=True)]
    blocks = []
    for _, block in itertools.groupby(filled, lambda word: word.block):
        lines = itertools.groupby(block, lambda word: word.line)
        blocks.append(merged([merged([word.box for word in line], " ") for _, line in lines]))
    return blocks + unlabelled


def _field(widget: Any) -> _Field | None:
    value, is_tick = widget.field_value, widget.field_type in _TICKED
    if widget.field_display not in _SHOWN_ON_SCREEN:
        return None
    if is_tick:
        state = widget.parent.parent.xref_get_key(widget.xref, "AS")[1]  # a group's buttons all share one value
        value = "☐" if state == "/Off" or value in ("Off", "", False, None) else "☒"
    elif widget.field_type not in _FILLED or widget.field_flags & pymupdf.PDF_TX_FIELD_IS_PASSWORD or not value:
        return None
    shown = value if isinstance(value, str) else ", ".join(value)
    return _Field(
        Block._make([*widget.rect, " ".join(shown.split())]), widget.field_label or widget.field_name, is_tick
    )


def _on_row(word: Block, field: Block) -> bool:
    return field.top - 2 < (word.top + word.bottom) / 2 < field.bottom + 2


def _word_after(words: list[_Word], field: Block) -> int | None:
    """The first word of a tick box's label, which stands close on its right."""
    gaps = {at: word.box.left - field.right for at, word in enumerate(words) if _on_row(word.box, field)}
    return min((at for at, gap in gaps.items() if -2 < gap < _CLOSE_BESIDE), key=gaps.__getitem__, default=None)


def _end_of_label(words: list[_Word], field: Block) -> int | None:
    """The last word of a field's label: close on its left, or else just above it, or else anywhere on its left."""
    lettered = {at: word.box for at, word in enumerate(words) if word.box.text.strip("_.… ")}
    on_left = [at for at, word in lettered.items() if _on_row(word, field) and word.left < field.left]
    beside = max(on_left, key=lambda at: lettered[at].left, default=None)
    if beside is not None and (
        field.left - lettered[beside].right < _CLOSE_BESIDE or lettered[beside].text.endswith(":")
    ):
        return beside
    over = [
        at
        for at, word in lettered.items()
        if -4 < field.top - word.bottom < _FURTHEST_ABOVE and field.left - 4 < word.left < field.right
    ]
    return max(over, key=lambda at: (round(lettered[at].bottom), lettered[at].left), default=beside)
