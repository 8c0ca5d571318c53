"""Takes out of a page what its author hid, and the menus and banners around its article."""

import re

from lxml import etree

from kith.ingest.extract.package import Element

# Not `head` itself: where a page has no <body>, libxml2 leaves its article there.
_UNSEEN = ("script", "style", "template", "svg", "select", "iframe", "title", "xml", "rt", "rp")
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_RULE = re.compile(r"(?:^|(?<=[{}]))([^{}]*)\{([^{}]*)\}")
_CONDITIONAL_RULES = re.compile(r"@[^{};@]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}")
_CLASS_OR_ID = re.compile(r"[.#][\w-]+")
_SIMPLE_SELECTOR = re.compile(r"\s*(?:<!--)?\s*(\w*[.#][\w-]+)\s*")
_CONTAINERS = ("div", "section", "table", "ul", "ol", "form", "nav", "header", "footer", "aside")
_ROLES_AROUND = ("navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog")
_CHROME = re.compile(
    r"(?<![a-z])(nav|navbar|navbox|navigation|menu|sidebar|breadcrumbs?|footer|toc|share|social)(?![a-z])"
)
_CONSENT = re.compile(r"cookie-?(banner|consent|notice|bar)|consent-?banner")
_MOST_OF_PAGE = 0.6


def text_of(element: Element) -> str:
    return etree.tostring(element, method="text", encoding=str, with_tail=False)


def drop_hidden(root: Element) -> None:
    """A page with scripts may hide its whole article until they have run, so there the article stays."""
    has_scripts = root.find(".//script") is not None
    selectors = set() if has_scripts else _hiding_selectors("\n".join(each.text or "" for each in root.iter("style")))
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    whole = len(text_of(root))
    for element in [each for each in root.iter(etree.Element) if _is_hidden(each, selectors)]:
        if not (has_scripts and _holds_article(element, _MOST_OF_PAGE * whole)):
            element.clear(keep_tail=True)


def drop_surroundings(root: Element) -> None:
    whole = len(text_of(root))
    for element in list(root.iter(*_CONTAINERS)):
        if _surrounds(element) and not _holds_article(element, whole * (1 if element.tag == "nav" else _MOST_OF_PAGE)):
            element.clear(keep_tail=True)


def _holds_article(element: Element, characters: float) -> bool:
    return next(element.iterdescendants("main", "article"), None) is not None or len(text_of(element)) >= characters


def _hiding_selectors(css: str) -> set[str]:
    """Selectors of one class or id that hide it always: no other rule, for a small screen say, shows it again."""
    css = re.sub(r"/\*.*?(?:\*/|\Z)", "", css, flags=re.DOTALL)
    showing = {
        name
        for selectors, body in _RULE.findall(css)
        if re.search("display|visibility", body) and not _HIDING.search(body)
        for name in _CLASS_OR_ID.findall(selectors)
    }
    return {
        simple[1]
        for selectors, body in _RULE.findall(_CONDITIONAL_RULES.sub("", css))
        if _HIDING.search(body)
        for simple in filter(None, map(_SIMPLE_SELECTOR.fullmatch, selectors.split(",")))
        if showing.isdisjoint(_CLASS_OR_ID.findall(simple[1]))
    }


def _is_hidden(element: Element, selectors: set[str]) -> bool:
    if element.get("hidden") not in (None, "until-found") or _HIDING.search(element.get("style", "")):
        return True
    if not selectors:
        return False
    names = [f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())]
    return any(name in selectors or element.tag + name in selectors for name in names)


def _surrounds(element: Element) -> bool:
    if element.tag == "nav" or element.get("role") in _ROLES_AROUND:
        return True
    if element.tag == "footer" or (element.tag == "header" and element.find(".//h1") is None):
        return next(element.iterancestors("article", "main", "section", "blockquote"), None) is None
    called = f"{element.get('class', '')} {element.get('id', '')}".lower()
    if element.tag == "aside" or _CHROME.search(called):
        # Names mislead, so what is dropped must also be mostly links.
        linked = sum(len(text_of(link).strip()) for link in element.iter("a"))
        return linked > 0.5 * len(" ".join(text_of(element).split()))
    return bool(_CONSENT.search(called))
