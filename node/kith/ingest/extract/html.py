"""HTML: the article, without the menus and banners around it."""

import re
from typing import Any, BinaryIO

from lxml import etree

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.writer import Writer

_PARSER = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False)
_UNSEEN = ("script", "style", "template", "svg", "select", "iframe", "head", "rt", "rp")
_BLOCKS = frozenset(
    """address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer form header hr
    legend main nav ol p section summary table ul center""".split()  # noqa: SIM905
)
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_AROUND = ("navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog")
_CHROME = re.compile(
    r"(?<![a-z])(nav|navbar|navbox|navigation|menu|sidebar|breadcrumbs?|footer|toc|share|social)(?![a-z])"
)
_CONSENT = re.compile(r"cookie-?(banner|consent|notice|bar)|consent-?banner")
_HIDDEN = re.compile(r"display: ?none|visibility: ?hidden")
_CONTAINERS = ("div", "section", "table", "ul", "ol", "form", "nav", "header", "footer", "aside")
_PERHAPS_HIDDEN = etree.XPath("//@hidden/..|//@style[contains(., 'none') or contains(., 'hidden')]/..")
_META = {
    "author": "creator",
    "description": "description",
    "og:description": "description",
    "date": "date",
    "article:published_time": "date",
    "og:site_name": "publisher",
    **{f"dc.{name}": name for name in ("creator", "date", "description", "publisher", "rights", "subject")},
}


def read(file: BinaryIO, ending: str) -> Extracted:
    root, writer = parse(as_utf8(file.read())), Writer()
    fields = {"title": root.findtext(".//head/title") or root.findtext(".//h1"), "language": root.get("lang")}
    tags = []
    for meta in root.iter("meta"):
        name = (meta.get("name") or meta.get("property") or "").lower()
        if name in _META:
            fields.setdefault(_META[name], meta.get("content"))
        elif name == "keywords":
            tags += meta.get("content", "").split(",")
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    _drop_surroundings(root)
    write_html(writer, root)
    return writer.done("html", fields, tags)


def parse(markup: bytes) -> Any:
    # Browsers show what follows a stray end of the page, and libxml2 would drop it.
    root = etree.fromstring(re.sub(rb"(?i)</(?:body|html)\s*>", b"", markup) or b" ", _PARSER)
    return etree.Element("html") if root is None else root


def write_html(writer: Writer, root: Any, below: int = 0) -> None:
    """`below` is the level under which its headings go."""
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    words: list[str] = []
    held = 0  # how many open elements keep their content in one paragraph

    def flush() -> None:
        if words:
            lines = " ".join("".join(words).split()).split("\0")
            writer.paragraph("\n".join([kept for line in lines if (kept := line.strip("| "))]))
            words.clear()

    walk = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        tag = element.tag
        if event == "start":
            if tag in _LEVELS or tag == "pre":
                flush()
                for line_break in element.iter("br"):
                    line_break.text = "\n"
                if tag == "pre":
                    writer.paragraph(_text(element))
                else:
                    writer.heading(below + _LEVELS[tag], _text(element).replace("¶", ""))
                walk.skip_subtree()
                continue
            if tag in _BLOCKS:
                words.append(" ") if held and tag != "table" else flush()
            elif tag in ("li", "tr", "br"):
                words.append("\0")
            elif tag in ("td", "th"):
                words.append(" | ")
                held += len(element) < 4  # a cell with more inside is a page's layout, not data
            if (text := element.text) and (words or not text.isspace()):
                words.append(text)
        else:
            if tag in ("td", "th"):
                held -= len(element) < 4
            elif tag in _BLOCKS:
                words.append(" ") if held and tag != "table" else flush()
            if (text := element.tail) and (words or not text.isspace()):
                words.append(text)
    flush()


def _text(element: Any) -> str:
    return etree.tostring(element, method="text", encoding=str, with_tail=False)


def _drop_surroundings(root: Any) -> None:
    whole = len(_text(root))
    for element in [*_PERHAPS_HIDDEN(root), *root.iter(*_CONTAINERS)]:
        if _surrounds(element):
            holds_article = element.find(".//main") is not None or element.find(".//article") is not None
            if not holds_article and len(_text(element)) < whole * (1 if element.tag == "nav" else 0.6):
                element.clear(keep_tail=True)


def _surrounds(element: Any) -> bool:
    get = element.get
    if element.tag == "nav" or get("role") in _AROUND or get("hidden") == "" or _HIDDEN.search(get("style", "")):
        return True
    if element.tag == "footer" or (element.tag == "header" and element.find(".//h1") is None):
        return next(element.iterancestors("article", "main", "section", "blockquote"), None) is None
    called = f"{get('class', '')} {get('id', '')}".lower()
    if element.tag == "aside" or _CHROME.search(called):
        # Names mislead, so what is dropped must also be mostly links.
        linked = sum(len(_text(link).strip()) for link in element.iter("a"))
        return linked > 0.5 * len(" ".join(_text(element).split()))
    return bool(_CONSENT.search(called))
