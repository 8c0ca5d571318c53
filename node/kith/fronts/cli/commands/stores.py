"""`store add`, `list`, `set` and `remove`."""

from collections.abc import Iterable
from typing import Annotated, Any

from typer import Argument, Option

import kith
from kith.fronts.cli.app import group
from kith.fronts.cli.layout import age, count, size, table
from kith.fronts.cli.options import KeepAll, KeepLast, KeepWithin, NoEmbed, store_names
from kith.fronts.cli.terminal import terminal

app = group("store", "Create, list, change and remove stores.")

StoreName = Annotated[str, Argument(metavar="NAME", help="The store.", autocompletion=store_names)]
Model = Annotated[
    str | None,
    Option("--model", metavar="MODEL", help="A hub name, a folder, https://host/v1#model, multilingual, or none."),
]


@app.command("add")
def add_store(
    name: Annotated[str, Argument(metavar="NAME", help="Its name.")],
    model: Model = None,
    language: Annotated[
        str | None, Option("--language", metavar="LANGUAGE", help="What to stem Latin text as (english).")
    ] = None,
) -> None:
    """Create a store."""
    with kith.Node() as node:
        store = node.add_store(name, model=model, language=language)
    terminal.show(store, f"Created {store.name}. Fill it with `kith add -s {store.name} FOLDER`.")


@app.command("list")
def list_stores() -> None:
    """List your stores and your friends'."""
    with kith.Node() as node:
        terminal.show(node.list_stores(), lambda value: store_lines(value["stores"]))


def store_lines(stores: list[Any]) -> Iterable[str]:
    if not stores:
        return ["There are no stores yet. Add a folder with `kith add FOLDER`."]
    return table([("STORE", "KIND", "DOCUMENTS", "CHUNKS", "EMBEDDED", "SIZE", ""), *map(_store_row, stores)])


def _store_row(store: Any) -> tuple[object, ...]:
    embedded = "" if store["embedded"] is None or store["model"] == "none" else f"{int(store['embedded'] * 100)}%"
    if store["problem"]:
        remark = store["problem"]
    elif store["waiting"]:
        remark = f"shared; {count(store['waiting'], 'file')} waiting for `kith approve {store['name']}`"
    elif store["synced_at"]:
        remark = f"synced {age(store['synced_at'])}"
    else:
        remark = "shared" if store["shared"] else ""
    remarks = [remark] if remark else []
    if store["keyword_only"]:
        remarks.append(f"{count(store['keyword_only'], 'chunk')} of data by keyword only")
    if store["unrecognised"]:
        remarks.append(f"{count(store['unrecognised'], 'scan')} left for OCR")
    remark = ", ".join(remarks)
    return store["name"], store["kind"], store["documents"], store["chunks"], embedded, size(store["bytes"]), remark


@app.command("set")
def configure_store(
    name: StoreName,
    model: Model = None,
    no_embed: NoEmbed = False,
    keep_all: KeepAll = False,
    keep_last: KeepLast = None,
    keep_within: KeepWithin = None,
    embed_data: Annotated[
        bool | None, Option("--embed-data/--no-embed-data", help="Whether to embed logs and other data whole (no).")
    ] = None,
) -> None:
    """Change a store's model, or which versions its notes keep."""
    with kith.Node() as node:
        store = node.configure_store(
            name, model=model, keep_all=keep_all, keep_last=keep_last, keep_within=keep_within, embed_data=embed_data
        )
        if (model or embed_data) and not no_embed:
            for notice in node.index(stores=[name], progress=terminal.progress).notices:
                terminal.say(notice)
            store = node.configure_store(name)
    terminal.show(store, lambda value: table([(key, value[key]) for key in ("name", "model", "language", "retention")]))


@app.command("remove")
def remove_store(name: StoreName) -> None:
    """Delete a store and its notes."""
    with kith.Node() as node:
        store = node.remove_store(name, dry_run=True)
        notes = "any notes in it" if store.notes is None else f"{count(store.notes, 'note')} that exist nowhere else"
        terminal.confirm(f"This deletes {store.name}, with {count(store.documents or 0, 'document')} and {notes}.")
        removed = node.remove_store(name)
    terminal.show(removed, f"Removed {store.name}. {removed.problem}".strip())
