"""`get`, `list`, `tree` and `links`."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

import kith
from kith.errors import BadInputError
from kith.fronts.cli.app import app
from kith.fronts.cli.layout import branches, table
from kith.fronts.cli.options import Store, Stores
from kith.fronts.cli.terminal import plain, terminal
from kith.fronts.text import safe_line, safe_text

Folder = Annotated[str, Argument(metavar="PATH", help="The folder.")]


@app.command()
def get(
    path: Annotated[
        str, Argument(metavar="PATH", help="A path in a store, an id, a file, STORE:/path, or a kith:// address.")
    ],
    stores: Stores = None,
    lines: Annotated[str | None, Option(metavar="A:B", help="Only these lines, from 1.")] = None,
    version: Annotated[int | None, Option(metavar="N", help="An earlier version of a note.")] = None,
    original: Annotated[
        bool, Option("--original", help="The file's own bytes, verified, instead of its text.")
    ] = False,
) -> None:
    """Print a document's text, byte for byte."""
    if original:
        if lines is not None or version is not None:
            raise BadInputError("An original is the whole file as it is now. Leave out --lines and --version.")
        _print_original(path, stores)
        return
    with kith.Node() as node:
        document = node.get(path, store=stores, lines=lines, version=version)
    if terminal.as_json:
        terminal.show(document, "")
    elif not sys.stdout.isatty():
        terminal.write(document.text.encode())
        if _is_extracted(document.type):
            terminal.say(f"That is the text of {document.path}, not the file. For the file itself, add --original.")
    else:
        terminal.write(safe_text(document.text).encode())
        for cited in document.cites:
            chain = " → ".join(person.name for person in (cited.provenance.origin, *cited.provenance.via))
            terminal.say(f"cites {cited.path}:{cited.lines.start}, verified, from {chain}")


def _is_extracted(kind: str) -> bool:
    from kith.ingest.extract.formats import UNSUPPORTED, format_of

    format = format_of(kind)
    return format.isolated if format else kind in UNSUPPORTED


def _print_original(path: str, stores: list[str] | None) -> None:
    with kith.Node() as node:
        found = node.original(path, store=stores, progress=terminal.progress)
    if terminal.as_json:
        terminal.show(found, "")
    elif sys.stdout.isatty():  # a file's bytes could control the terminal
        terminal.show(found, f"{found.file} is the verified file. To save a copy, add > and a name to the command.")
    else:
        with open(found.file, "rb") as file:
            while data := file.read(1 << 20):
                terminal.write(data)


@app.command("list")
def list_documents(
    path: Folder = "/",
    store: Store = None,
    recursive: Annotated[bool, Option("--recursive", help="All that lies under it.")] = False,
    dates: Annotated[bool, Option("--dates", help="Show when each was changed.")] = False,
    deleted: Annotated[bool, Option("--deleted", help="The notes that can be brought back.")] = False,
    limit: Annotated[int | None, Option("-n", "--limit", metavar="N", help="At most this many.")] = None,
) -> None:
    """List a folder of a store."""
    from kith.api.documents import MOST_ENTRIES

    def lines(listing: Any) -> Iterator[str]:
        for each in listing["entries"]:
            name = safe_line(each["path"]) + ("/" if each["kind"] == "folder" else "")
            yield f"{each.get('modified_at', ''):<20}  {name}" if dates else name

    asked: dict[str, Any] = {"store": store, "recursive": recursive, "deleted": deleted}
    with kith.Node() as node:
        page = node.list_documents(path, limit=MOST_ENTRIES if limit is None else limit, **asked)
        entries = list(page.entries)
        while page.next and limit is None:
            page = node.list_documents(path, after=page.next, limit=MOST_ENTRIES, **asked)
            entries += page.entries
    terminal.show(plain(page) | {"entries": plain(entries)}, lines)


@app.command()
def tree(
    path: Folder = "/",
    store: Store = None,
    max_depth: Annotated[int | None, Option(metavar="N", help="How deep to go.")] = None,
) -> None:
    """Draw a store's folders."""

    def label(branch: Any) -> str:
        is_folder = branch["children"] or branch["documents"] > 1
        return f"{branch['name']}/ ({branch['documents']:,})" if is_folder else branch["name"]

    with kith.Node() as node:
        root = node.tree(path, store=store, max_depth=max_depth)
    terminal.show(root, lambda value: [safe_line(root.name), *branches(value["children"], "children", label)])


@app.command()
def links(path: Annotated[str, Argument(metavar="PATH", help="The document.")], store: Store = None) -> None:
    """Show a document's links and backlinks."""
    with kith.Node() as node:
        found = node.links(path, store=store)
    rows = [("→", each.path or each.target, each.title or "(missing)") for each in found.links]
    rows += [("←", each.path or "", each.title or "") for each in found.backlinks]
    terminal.show(found, lambda _: table(rows) if rows else ["No links."])
