"""What a DOCX's styles say of its text: which of it is hidden, and which paragraphs are headings."""

import re
from collections.abc import Iterator
from functools import cache

from docx.oxml.ns import qn
from docx.styles.styles import Styles

from kith.ingest.extract.package import Element, count

_HEADING_NAME = re.compile(r"heading (\d)|title$", re.IGNORECASE)
_BODY_TEXT = 9  # as an outline level


def value_at(element: Element, *path: str) -> str | None:
    """A property's `w:val`: None if the property is missing, and empty if it is there with no value.

    python-docx's own getters raise on a value outside the schema, which Word itself accepts.
    """
    for name in path:
        if (element := next(element.iterchildren(qn(name)), None)) is None:
            return None
    return str(element.get(qn("w:val"), ""))


def is_on(value: str | None) -> bool:
    return value is not None and value.lower() not in ("0", "false", "off")


class StyleSheet:
    def __init__(self, styles: Styles) -> None:
        self._by_id = {style.styleId: style for style in styles.element.style_lst}
        self._hidden_by_default = is_on(value_at(styles.element, "w:docDefaults", "w:rPrDefault", "w:rPr", "w:vanish"))
        self._defaults = styles.element.findall(qn("w:docDefaults"))
        self._hiding = cache(self._style_hides)
        self._level = cache(self._style_level)
        defaults = (id for id, style in self._by_id.items() if is_on(style.get(qn("w:default"))))
        self._default = next((id for id in defaults if self._by_id[id].get(qn("w:type")) == "paragraph"), None)

    def hides(self, run: Element, paragraph: Element) -> bool:
        """A run's own setting decides. Without one, it is hidden if its, its paragraph's or its table's style is."""
        if (own := value_at(run, "w:rPr", "w:vanish")) is not None:
            return is_on(own)
        styles = [value_at(run, "w:rPr", "w:rStyle"), value_at(paragraph, "w:pPr", "w:pStyle") or self._default]
        styles += [value_at(table, "w:tblPr", "w:tblStyle") for table in paragraph.iterancestors(qn("w:tbl"))]
        return self._hidden_by_default or any(map(self._hiding, styles))

    def bearing_on(self, run: Element, paragraph: Element) -> Iterator[Element]:
        """The defaults, and the styles of a run and of its paragraph with all that they are based on."""
        yield from self._defaults
        yield from self._with_bases(value_at(run, "w:rPr", "w:rStyle"))
        yield from self._with_bases(value_at(paragraph, "w:pPr", "w:pStyle") or self._default)

    def heading_level(self, paragraph: Element) -> int | None:
        """From 1, with 0 for a title."""
        if (own := value_at(paragraph, "w:pPr", "w:outlineLvl")) is not None:
            return _from_outline(own)
        return self._level(value_at(paragraph, "w:pPr", "w:pStyle"))

    def _style_hides(self, id: str | None) -> bool:
        stated = (value_at(style, "w:rPr", "w:vanish") for style in self._with_bases(id))
        return is_on(next((value for value in stated if value is not None), None))

    def _style_level(self, id: str | None) -> int | None:
        for style in self._with_bases(id):
            named = _HEADING_NAME.match(value_at(style, "w:name") or "")
            if named and (named[1] or style.styleId == id):  # a subtitle is often based on the title
                return int(named[1] or 0)
            if (outline := value_at(style, "w:pPr", "w:outlineLvl")) is not None:
                return _from_outline(outline)
        return None

    def _with_bases(self, id: str | None) -> Iterator[Element]:
        seen = set()
        while id is not None and id in self._by_id and id not in seen:
            seen.add(id)
            yield self._by_id[id]
            id = value_at(self._by_id[id], "w:basedOn")


def _from_outline(value: str) -> int | None:
    level = count(value, _BODY_TEXT)
    return level + 1 if level < _BODY_TEXT else None
