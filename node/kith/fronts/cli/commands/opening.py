"""`open`."""

import functools
import re
from typing import Annotated, Any

from typer import Argument, Option

import kith
from kith.fronts.cli import last_search
from kith.fronts.cli.app import app
from kith.fronts.cli.options import Stores
from kith.fronts.cli.terminal import plain, terminal
from kith.fronts.text import safe_text


@app.command("open")
def open_original(
    target: Annotated[
        str, Argument(metavar="PATH|N", help="A document, with :LINE if you like; or a hit of the last search.")
    ],
    stores: Stores = None,
    only_print: Annotated[bool, Option("--print", help="Only name it.")] = False,
) -> None:
    """Open the real file, at its page or line."""
    with kith.Node() as node:
        where = functools.partial(node.where, store=stores, fetch=not only_print, progress=terminal.progress)
        if re.fullmatch(r"[0-9]{1,4}", target):
            hit = last_search.recall(node.home, int(target))
            place = plain(where(f"{hit['store']}:/{hit['id']}"))
            place |= {"line": hit["line"], "page": hit["page"]}
        else:
            place = plain(where(target)) | {"page": None}
        if place["file"] and not place["is_text"]:
            place["line"] = None  # it counts the lines of the extracted text, which the file does not have
        if only_print or _open(place):
            terminal.show(place, _named(place))
        else:
            document = node.get(place["path"], store=place["store"])
            terminal.say(f"{_why_not_opened(place)}, so here is its text.")
            terminal.show(place | {"text": document.text}, lambda _: [safe_text(document.text).removesuffix("\n")])


def _why_not_opened(place: Any) -> str:
    address = f"{place['store']}:{place['path']}"
    if not place["file"] or place["inside"]:
        return f"{address} has no file of its own to open"
    whose = "a friend's, and is " if place["untrusted"] else ""
    return f"{place['file']} is {whose}not of a kind that kith opens"


def _named(place: Any) -> str:
    if _is_web_page(place):
        return str(place["uri"])
    name = place["file"] or f"{place['store']}:{place['path']}"
    if place["line"]:
        return f"{name}:{place['line']}"
    return f"{name}#page={place['page']}" if isinstance(place["page"], int) and not place["inside"] else name


def _is_web_page(place: Any) -> bool:
    return not place["untrusted"] and place["uri"].lower().startswith(("http://", "https://"))


def _open(place: Any) -> bool:
    """Returns whether there was anything to open."""
    import webbrowser

    from kith.home.system import opening

    file, line, page = place["file"], place["line"], place["page"]
    if _is_web_page(place):
        return webbrowser.open(place["uri"])
    if not file:
        return False
    if not place["is_text"] and not place["name_only"] and not opening.is_harmless(file):  # as a mailbox, or macros
        return False
    # A friend's web page would run its scripts as one of this machine's own files; and their text is as good printed.
    if place["untrusted"] and (opening.is_text_or_web_page(file) or not opening.is_harmless(file)):
        return False
    if place["is_text"]:
        if not opening.open_text(file, line) and line:
            terminal.say(f"Go to line {line}.")
    elif place["inside"]:
        opening.open_document(file, None)
        terminal.say(f"It is inside that file, as {place['path'].rpartition('/')[2]}.")
    elif not opening.open_document(file, page if isinstance(page, int) else None) and page is not None:
        terminal.say(f"Go to page {page}." if isinstance(page, int) else f"Go to {page}.")
    return True
