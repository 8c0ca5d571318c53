"""Markdown as GitHub and Obsidian read it. HTML in it is shown as text, and nothing is loaded from elsewhere."""

import functools
import re
from collections.abc import Sequence
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from kith.render.code import render_block
from kith.render.tree import Element, element, on_lines

_WIKILINK = re.compile(r"(!?)\[\[([^\[\]|#\n]{0,300})(?:#([^\[\]|\n]{0,300}))?(?:\|([^\[\]\n]{0,300}))?\]\]")
_HIGHLIGHT = re.compile(r"==(\S(?:[^=\n]{0,500}\S)?)==")
_HASHTAG = re.compile(r"#([\w/-]*[^\W\d][\w/-]*)")
_CALLOUT = re.compile(r"\[!([\w-]+)\][+-]? *(.*)")
_OUTSIDE = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"(?!id:)[a-z][\w+.-]*:|//", re.IGNORECASE)
_PICTURE = re.compile(r"\.(png|jpe?g|gif|bmp|tiff?|svg|webp)$", re.IGNORECASE)
_LEAVES = ("paragraph_open", "heading_open", "tr_open")


def render_markdown(text: str, first_line: int, definitions: str = "") -> list[Element]:
    """`definitions` are the whole document's link reference definitions, which may lie in other parts."""
    parser, shared = _parser(), dict[str, object]()
    parser.parse(definitions, shared)
    tokens = parser.parse(text.replace("\r\n", "\n").replace("\r", " "), shared)
    return [child for child in _Builder(first_line).build(tokens) if isinstance(child, Element)]


@functools.cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("gfm-like2", {"linkify": False, "alerts": False}).use(gfm_autolink_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.inline.ruler.before("link", "obsidian", _obsidian_syntax)
    return parser


def _obsidian_syntax(state: StateInline, silent: bool) -> bool:
    """An inline rule for [[wikilinks]], ==highlights== and #tags."""
    after_space = state.pos == 0 or state.src[state.pos - 1].isspace()
    for kind, pattern in (("wikilink", _WIKILINK), ("highlight", _HIGHLIGHT), ("hashtag", _HASHTAG)):
        if (found := pattern.match(state.src, state.pos, state.posMax)) and (kind != "hashtag" or after_space):
            if not silent:
                state.push(kind, "", 0).meta = {"groups": found.groups("")}
            state.pos = found.end()
            return True
    return False


class _Builder:
    """Turns markdown-it's flat tokens into elements, keeping count of the document's lines."""

    def __init__(self, first_line: int) -> None:
        self._first_line = self._line = first_line

    def build(self, tokens: Sequence[Token]) -> list[Element | str]:
        open_elements = [element("div")]
        for token in tokens:
            if token.map:
                self._line = self._first_line + token.map[0]
            if token.nesting < 0:
                if (closed := open_elements.pop()).tag == "blockquote":
                    _make_callout(closed)
            elif token.nesting > 0:
                open_elements[-1].children.append(opened := self._container(token))
                open_elements.append(opened)
            else:
                open_elements[-1].children += self._leaf(token)
        return open_elements[0].children

    def _container(self, token: Token) -> Element:
        made = element(token.tag or "div")
        if token.type == "link_open":
            made = _link(str(token.attrs["href"]))
        elif token.type == "footnote_reference_open":
            made = element("div", element("sup", token.meta["label"]), kind="footnote")
        elif token.hidden:  # the paragraph of a tight list's item
            made = element("p", kind="tight")
        elif "checked" in token.meta:
            made = element("li", kind="task done" if token.meta["checked"] else "task")
        elif "start" in token.attrs:
            made.attributes["start"] = int(token.attrs["start"])
        elif "style" in token.attrs:
            made.attributes["class"] = str(token.attrs["style"]).removeprefix("text-align:")
        if token.map and token.type in _LEAVES:
            on_lines(made, self._line, self._first_line + token.map[1] - 1)
        return made

    def _leaf(self, token: Token) -> list[Element | str]:
        match token.type:
            case "inline":
                return self.build(token.children or ())
            case "softbreak" | "hardbreak":
                self._line += 1
                return [
                    element("br") if token.type == "hardbreak" else "\n",
                    Element("span", {"data-line": self._line}, []),
                ]
            case "fence":
                return [render_block(token.content, self._line + 1, "".join(token.info.split()[:1]))]
            case "code_block":
                return [render_block(token.content, self._line, "")]
            case "html_block":
                return [render_block(token.content, self._line, "html")]
            case "html_inline" if re.fullmatch(r"<br ?/?>", token.content):
                return [element("br")]
            case "code_inline":
                return [element("code", token.content)]
            case "hr":
                return [element("hr")]
            case "image":
                return [_image(str(token.attrs["src"]), token.content)]
            case "footnote_ref":
                return [element("sup", token.meta["label"])]
            case "wikilink":
                return [_wikilink(*token.meta["groups"])]
            case "highlight":
                return [element("span", token.meta["groups"][0], kind="highlight")]
            case "hashtag":
                return [Element("a", {"data-tag": token.meta["groups"][0]}, [f"#{token.meta['groups'][0]}"])]
        return [token.content] if token.content else []


def _link(address: str) -> Element:
    """To the web, or within the store. Any other kind of address leads nowhere."""
    if _OUTSIDE.match(address):
        return Element("a", {"href": address}, [])
    if _OTHER_SCHEME.match(address):
        return element("span")
    target, _, heading = address.partition("#")
    return Element("a", {"data-link": target, "data-heading": unquote(heading)}, [])


def _wikilink(embed: str, name: str, heading: str, label: str) -> Element:
    name = name.strip().removesuffix("\\")  # inside a table, the bar before a label is escaped
    target = name if name.startswith("id:") or not name else f"[[{name}]]"
    if embed and _PICTURE.search(name):
        return Element("a", {"data-link": target, "class": "picture"}, [name])
    shown = label or " › ".join(filter(None, [name, heading]))
    return Element("a", {"data-link": target, "data-heading": heading}, [shown])


def _image(address: str, description: str) -> Element:
    """A link, which the page turns into a picture only if that is in the same store."""
    if address.startswith("data:"):
        return Element("img", {"src": address, "alt": description}, [])
    made = _link(address)
    made.attributes["class"] = "picture"
    made.children.append(description or unquote(address.rpartition("/")[2]) or "picture")
    return made


def _make_callout(quote: Element) -> None:
    """A quotation that begins with `[!note] Title` is a callout."""
    first = quote.children[0] if quote.children else ""
    if not isinstance(first, Element) or not first.children:
        return
    if isinstance(opening := first.children[0], str) and (found := _CALLOUT.fullmatch(opening)):
        quote.attributes["class"] = "callout"
        first.children[0] = element("strong", found[2] or found[1].capitalize())
