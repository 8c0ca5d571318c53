"""`source add`, `list`, `move`, `drop-rule` and `remove`."""

import shlex
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument

import kith
from kith.fronts.cli.app import group
from kith.fronts.cli.commands.indexing import Exclude, Include, Ocr, Refresh, show_report
from kith.fronts.cli.layout import count, table
from kith.fronts.cli.options import NoEmbed, Store, given, store_option
from kith.fronts.cli.terminal import plain, terminal

app = group("source", "Add, list, move and remove a store's sources.")

SourceName = Annotated[str, Argument(metavar="NAME", help="Its name or place.")]


@app.command("add")
def add_source(
    target: Annotated[str, Argument(metavar="TARGET", help="A path or URL.")],
    store: Store = None,
    include: Include = None,
    exclude: Exclude = None,
    refresh: Refresh = None,
    ocr: Ocr = None,
) -> None:
    """Add a source without indexing it."""
    asked = given(store=store, include=include, exclude=exclude, refresh=refresh, ocr=ocr)
    with kith.Node() as node:
        source = terminal.with_consent(lambda yes: node.add_source(target, **asked, yes=yes))
    terminal.show(source, f"Added /{source.name}. Run `kith index` to read it.")


@app.command("list")
def list_sources(store: Annotated[str | None, store_option("Only this store's.")] = None) -> None:
    """List sources."""
    with kith.Node() as node:
        terminal.show(node.list_sources(store), _source_lines)


def _source_lines(listed: Any) -> Iterator[str]:
    columns = ("store", "name", "kind", "documents", "location")
    rows = [[*(source[column] for column in columns), _rules(source)] for source in listed["sources"]]
    return table([[*(column.upper() for column in columns), "RULES"], *rows])


def _rules(source: Any) -> str:
    rules = [f"--{kind} {shlex.quote(pattern)}" for kind in ("include", "exclude") for pattern in source[kind]]
    return " ".join(rules if source["ocr"] else [*rules, "--no-ocr"])


@app.command("move")
def move_source(
    name: SourceName,
    place: Annotated[str, Argument(metavar="PLACE", help="Where it is now.")],
    store: Store = None,
    no_embed: NoEmbed = False,
) -> None:
    """Say where a source has moved to; its documents keep their paths and ids."""
    asked = given(store=store, embed=not no_embed, progress=terminal.progress)
    with kith.Node() as node:
        show_report(plain(terminal.with_consent(lambda yes: node.move_source(name, place, **asked, yes=yes))))


@app.command("drop-rule")
def drop_rules(
    name: SourceName,
    patterns: Annotated[list[str], Argument(metavar="GLOB", help="A pattern, as `kith source list` shows it.")],
    store: Store = None,
    no_embed: NoEmbed = False,
) -> None:
    """Take an --include or --exclude pattern away from a source."""
    asked = given(store=store, embed=not no_embed, progress=terminal.progress)
    with kith.Node() as node:
        show_report(plain(terminal.with_consent(lambda yes: node.drop_rules(name, patterns, **asked, yes=yes))))


@app.command("remove")
def remove_source(name: SourceName, store: Store = None) -> None:
    """Remove a source and its documents; the files stay."""
    with kith.Node() as node:
        source = node.remove_source(name, **given(store=store), dry_run=True)
        if source.documents and not source.replaceable:
            lost = f"{count(source.documents, 'document')}, which kith may not be able to read again"
            terminal.confirm(f"This removes /{source.name} and its {lost}.")
        terminal.show(node.remove_source(source.name, store=source.store), f"Removed /{source.name}.")
