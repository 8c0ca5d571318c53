"""`add`, `index`, `store` and `source`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from kith.api.node import Node
from kith.api.parts import DEFAULT_STORE
from kith.errors import BadInputError
from kith.fronts.cli.layout import age, count, size, table
from kith.fronts.cli.terminal import Terminal
from kith.ingest.indexing import IndexReport

_SKIPS_SHOWN = 10


def _source(options: Namespace) -> dict[str, Any]:
    rules = {"include": options.include or (), "exclude": options.exclude or (), "refresh": options.refresh}
    return {"store": options.store or DEFAULT_STORE, **rules}


def add(options: Namespace, terminal: Terminal) -> int:
    with Node() as node:
        report = node.add(options.target, **_source(options), embed=not options.no_embed, progress=terminal.progress)
    return _indexed(report, options.strict, terminal)


def index(options: Namespace, terminal: Terminal) -> int:
    with Node() as node:
        embed = not options.no_embed
        report = node.index(
            options.path, stores=options.store, rebuild=options.rebuild, embed=embed, progress=terminal.progress
        )
    return _indexed(report, options.strict, terminal)


def _indexed(report: IndexReport, strict: bool, terminal: Terminal) -> int:
    def lines(value: Any, terminal: Terminal) -> Iterator[str]:
        yield ", ".join(f"{value[name]:,} {name}" for name in ("added", "updated", "removed", "unchanged")) + "."
        if skipped := sorted(value["skipped"], key=lambda skip: skip["reason"] == "unsupported"):
            yield f"Skipped {count(len(skipped), 'file')}:"
            yield from skip_lines(skipped[:_SKIPS_SHOWN])
            yield from ["  … `kith status --skipped` lists them all."] * (len(skipped) > _SKIPS_SHOWN)

    terminal.show(report, lines)
    if strict and report.skipped:
        terminal.say("kith: Some files were skipped, and --strict was given.")
        return BadInputError.exit_code
    return 0


def skip_lines(skipped: list[Any]) -> Iterator[str]:
    return (f"  {line}" for line in table([(skip["reason"], skip["path"], skip["detail"]) for skip in skipped]))


def store_lines(stores: list[Any]) -> Iterator[str]:
    rows = [
        (
            each["name"],
            each["kind"],
            each["documents"],
            each["chunks"],
            "" if each["embedded"] is None or each["model"] == "none" else f"{int(each['embedded'] * 100)}%",
            size(each["bytes"]),
            each["problem"] or (f"synced {age(each['synced_at'])}" if each["synced_at"] else "shared" * each["shared"]),
        )
        for each in stores
    ]
    header = ("STORE", "KIND", "DOCUMENTS", "CHUNKS", "EMBEDDED", "SIZE", "")
    return table([header, *rows]) if rows else iter(["There are no stores yet. Add a folder with `kith add FOLDER`."])


def store_add(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        store = node.add_store(options.name, model=options.model, language=options.language)
    terminal.show(store, lambda value, _: [f"Created {store.name}. Fill it with `kith add -s {store.name} FOLDER`."])


def store_list(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(node.list_stores(), lambda value, _: store_lines(value["stores"]))


def store_set(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        kept = {"keep_all": options.keep_all, "keep_last": options.keep_last, "keep_within": options.keep_within}
        store = node.configure_store(options.name, model=options.model, **kept)
        if options.model and not options.no_embed:
            for notice in node.index(stores=[options.name], progress=terminal.progress).notices:
                terminal.say(notice)
            store = node.configure_store(options.name)
    terminal.show(
        store, lambda value, _: table([(name, value[name]) for name in ("name", "model", "language", "retention")])
    )


def store_remove(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        store = node.remove_store(options.name, dry_run=True)
        notes = (
            f"{count(store.notes, 'note')} that exist nowhere else" if store.notes is not None else "any notes in it"
        )
        terminal.confirm(
            f"This deletes {store.name}, with {count(store.documents or 0, 'document')} and {notes}.", options.yes
        )
        terminal.show(node.remove_store(options.name), lambda value, _: [f"Removed {store.name}."])


def source_add(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        source = node.add_source(options.target, **_source(options))
    terminal.show(source, lambda value, _: [terminal.paint("", f"Added /{source.name}. Run `kith index` to read it.")])


def source_list(options: Namespace, terminal: Terminal) -> None:
    columns = ("store", "name", "kind", "documents", "location")
    with Node() as node:
        terminal.show(
            node.list_sources(options.store),
            lambda value, _: table(
                [[name.upper() for name in columns], *([each[name] for name in columns] for each in value["sources"])]
            ),
        )


def source_remove(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        source = node.remove_source(options.name, store=options.store or DEFAULT_STORE, dry_run=True)
        if source.documents and not source.replaceable:
            lost = f"{count(source.documents, 'document')}, which kith may not be able to read again"
            terminal.confirm(f"This removes /{source.name} and its {lost}.", options.yes)
        terminal.show(
            node.remove_source(source.name, store=source.store), lambda value, _: table([[f"Removed /{source.name}."]])
        )
