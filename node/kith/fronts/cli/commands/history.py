"""The commands that look after a note's versions."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument

import kith
from kith.fronts.cli.app import app
from kith.fronts.cli.commands.notes import Note
from kith.fronts.cli.layout import count, table
from kith.fronts.cli.options import KeepAll, KeepLast, KeepWithin, Store, given
from kith.fronts.cli.terminal import terminal
from kith.fronts.text import safe_text


def _history_lines(history: Any) -> Iterator[str]:
    yield from table([("VERSION", "WRITTEN", "BYTES"), *(each.values() for each in history["versions"])])
    deleted = " It is deleted; `kith restore` brings it back." if history["deleted"] else ""
    yield f"It keeps: {history['retention']}.{deleted}"


def _pruned_lines(pruned: Any) -> list[str]:
    return [f"Removed {count(pruned['versions'], 'version')}."]


@app.command()
def versions(path: Note, store: Store = None) -> None:
    """List a note's versions."""
    with kith.Node() as node:
        terminal.show(node.versions(path, **given(store=store)), _history_lines)


@app.command()
def diff(
    path: Note,
    old: Annotated[int, Argument(metavar="OLD", help="A version.")],
    new: Annotated[int | None, Argument(metavar="NEW", help="Another; the latest unless given.")] = None,
    store: Store = None,
) -> None:
    """Compare two versions of a note."""
    with kith.Node() as node:
        difference = node.diff(path, old, new, **given(store=store))
    text = safe_text(difference.diff) if sys.stdout.isatty() else difference.diff
    terminal.show(difference, lambda _: [text.removesuffix("\n")] if text else [])


@app.command()
def retain(
    path: Note,
    store: Store = None,
    keep_all: KeepAll = False,
    keep_last: KeepLast = None,
    keep_within: KeepWithin = None,
) -> None:
    """Set which versions a note keeps; with no rule, as its store does."""
    asked = given(store=store, keep_all=keep_all, keep_last=keep_last, keep_within=keep_within)
    with kith.Node() as node:
        terminal.show(node.retain(path, **asked), _history_lines)


@app.command()
def prune(path: Note, store: Store = None, keep_last: KeepLast = None, keep_within: KeepWithin = None) -> None:
    """Remove a note's older versions."""
    asked = given(store=store, keep_last=keep_last, keep_within=keep_within)
    with kith.Node() as node:
        terminal.show(node.prune(path, **asked), _pruned_lines)


@app.command()
def remove_version(
    path: Note, version: Annotated[int, Argument(metavar="N", help="The version.")], store: Store = None
) -> None:
    """Remove one earlier version of a note."""
    with kith.Node() as node:
        terminal.show(node.remove_version(path, version, **given(store=store)), _pruned_lines)
