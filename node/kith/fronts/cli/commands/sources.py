"""`source add`, `list` and `remove`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument

import kith
from kith.fronts.cli.app import group
from kith.fronts.cli.commands.indexing import Exclude, Include, Refresh
from kith.fronts.cli.layout import count, table
from kith.fronts.cli.options import Store, given, store_option
from kith.fronts.cli.terminal import terminal

app = group("source", "Add, list and remove a store's sources.")

SourceName = Annotated[str, Argument(metavar="NAME", help="Its name or place.")]


@app.command("add")
def add_source(
    target: Annotated[str, Argument(metavar="TARGET", help="A path or URL.")],
    store: Store = None,
    include: Include = None,
    exclude: Exclude = None,
    refresh: Refresh = None,
) -> None:
    """Add a source without indexing it."""
    with kith.Node() as node:
        source = node.add_source(target, **given(store=store, include=include, exclude=exclude, refresh=refresh))
    terminal.show(source, f"Added /{source.name}. Run `kith index` to read it.")


@app.command("list")
def list_sources(store: Annotated[str | None, store_option("Only this store's.")] = None) -> None:
    """List sources."""
    with kith.Node() as node:
        terminal.show(node.list_sources(store), _source_lines)


def _source_lines(listed: Any) -> Iterator[str]:
    columns = ("store", "name", "kind", "documents", "location")
    rows = [[source[column] for column in columns] for source in listed["sources"]]
    return table([[column.upper() for column in columns], *rows])


@app.command("remove")
def remove_source(name: SourceName, store: Store = None) -> None:
    """Remove a source and its documents; the files stay."""
    with kith.Node() as node:
        source = node.remove_source(name, **given(store=store), dry_run=True)
        if source.documents and not source.replaceable:
            lost = f"{count(source.documents, 'document')}, which kith may not be able to read again"
            terminal.confirm(f"This removes /{source.name} and its {lost}.")
        terminal.show(node.remove_source(source.name, store=source.store), f"Removed /{source.name}.")
