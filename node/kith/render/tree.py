"""What is sent to the page in place of HTML. A string is always text, so nothing in a document can become markup."""

from msgspec import Struct


class Element(Struct, array_like=True, omit_defaults=True):
    tag: str
    attributes: dict[str, str | int]
    children: list["Element | str"]


def element(tag: str, *children: Element | str, kind: str = "") -> Element:
    """`kind` is its class."""
    return Element(tag, {"class": kind} if kind else {}, list(children))


def on_lines(block: Element, first: int, last: int | None = None) -> Element:
    """Say which of the document's lines an element shows, so that the page can find a passage."""
    block.attributes |= {"data-line": first, "data-last": first if last is None else last}
    return block
