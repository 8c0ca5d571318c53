"""`get`, `list`, `tree` and `links`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from kith.api.documents import MOST_ENTRIES
from kith.api.node import Node
from kith.fronts.cli.layout import branches, table
from kith.fronts.cli.terminal import Terminal
from kith.fronts.text import safe_line, safe_text


def get(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        document = node.get(options.path, store=options.store, lines=options.lines, version=options.version)
    if terminal.as_json:
        terminal.show(document, lambda value, _: ())
        return
    terminal.write((safe_text(document.text) if sys.stdout.isatty() else document.text).encode())
    for cited in document.cites if sys.stdout.isatty() else ():
        chain = " → ".join(person.name for person in (cited.provenance.origin, *cited.provenance.via))
        terminal.say(f"cites {cited.path}:{cited.lines.start}, verified, from {chain}")


def list_documents(options: Namespace, terminal: Terminal) -> None:
    def lines(value: Any, terminal: Terminal) -> Iterator[str]:
        for each in value["entries"]:
            date = f"{each.get('modified_at', ''):<20}  " * options.dates
            yield date + safe_line(each["path"]) + "/" * (each["kind"] == "folder")

    asked = {"store": options.store, "recursive": options.recursive, "deleted": options.deleted}
    limit = MOST_ENTRIES if options.limit is None else options.limit
    with Node() as node:
        listing = node.list_documents(options.path or "/", limit=limit, **asked)
        while listing.next and options.limit is None:
            more = node.list_documents(options.path or "/", after=listing.next, limit=limit, **asked)
            listing = structs.replace(more, entries=listing.entries + more.entries)
    terminal.show(listing, lines)


def tree(options: Namespace, terminal: Terminal) -> None:
    def label(branch: Any) -> str:
        return (
            f"{branch['name']}/ ({branch['documents']:,})"
            if branch["children"] or branch["documents"] > 1
            else branch["name"]
        )

    with Node() as node:
        root = node.tree(options.path or "/", store=options.store, max_depth=options.max_depth)
    terminal.show(root, lambda value, _: [safe_line(root.name), *branches(value["children"], "children", label)])


def links(options: Namespace, terminal: Terminal) -> None:
    def lines(value: Any, terminal: Terminal) -> Iterator[str]:
        rows = [("→", each["path"] or each["target"], each["title"] or "(missing)") for each in value["links"]]
        rows += [("←", each["path"], each["title"]) for each in value["backlinks"]]
        return table(rows) if rows else iter(["No links."])

    with Node() as node:
        terminal.show(node.links(options.path, store=options.store), lines)
