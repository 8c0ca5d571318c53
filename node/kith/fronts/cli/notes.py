"""The commands that write notes and look after their versions."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import msgspec

from kith.api.node import Node
from kith.api.parts import DEFAULT_STORE
from kith.errors import BadInputError, NotFoundError
from kith.fronts.cli.grammar import pairs
from kith.fronts.cli.layout import count, table
from kith.fronts.cli.terminal import Terminal, read_input
from kith.fronts.text import safe_line, safe_text
from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.result import SkippedError


def _store(options: Namespace) -> str:
    return str(options.store or DEFAULT_STORE)


def _text(data: bytes) -> str:
    try:
        return as_utf8(data).decode()
    except SkippedError:
        raise BadInputError("That is not text. A note holds Markdown, plain text or JSON.") from None


def _written(value: Any, terminal: Terminal) -> list[str]:
    return [safe_line(f"{value['store']}:{value['path']} is at version {value['version']}.")]


def _pruned(value: Any, terminal: Terminal) -> list[str]:
    return [f"Removed {count(value['versions'], 'version')}."]


def _history(value: Any, terminal: Terminal) -> Iterator[str]:
    yield from table([("VERSION", "WRITTEN", "BYTES"), *(each.values() for each in value["versions"])])
    yield f"It keeps: {value['retention']}." + " It is deleted; `kith restore` brings it back." * value["deleted"]


def put(options: Namespace, terminal: Terminal) -> None:
    if (options.body is None) == (options.body_file is None):
        raise BadInputError("Give the note's text once: after its path, or with --body-file FILE, or --body-file -.")
    file = options.body_file or ("-" if options.body == "-" else None)
    with Node() as node:
        written = node.put(
            options.path,
            _text(read_input(file) if file else os.fsencode(options.body or "")),
            store=_store(options),
            tags=options.tag,
            meta=pairs(options.meta),
            refs=options.ref and list(filter(None, options.ref)),
            ref_ids=options.ref_id,
            cite=(read_input(options.cite) or b" ") if options.cite else [] if options.cite == "" else None,
            type=options.type,
            if_version=options.if_version,
            embed=not options.no_embed,
        )
    terminal.show(written, _written)


def patch(options: Namespace, terminal: Terminal) -> None:
    diff, embed = _text(read_input(options.patch_file)), not options.no_embed
    with Node() as node:
        written = node.patch(
            options.path, diff, store=_store(options), check=options.check, if_version=options.if_version, embed=embed
        )
    terminal.show(written, (lambda value, _: ["It applies."]) if options.check else _written)


def move(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(
            node.move(options.path, options.to, store=_store(options), if_version=options.if_version), _written
        )


def delete(options: Namespace, terminal: Terminal) -> None:
    asked = {"store": _store(options), "recursive": options.recursive, "if_version": options.if_version}
    with Node() as node:
        doomed = node.delete(options.path, dry_run=True, **asked)
        what = doomed.paths[0] if len(doomed.paths) == 1 else f"{count(len(doomed.paths), 'note')} under {options.path}"
        terminal.confirm(f"This deletes {what} for good, with {count(doomed.versions, 'version')}.", options.yes)
        terminal.show(node.delete(options.path, **asked), lambda value, _: [safe_line(f"Deleted {what}.")])


def restore(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(node.restore_note(options.path, store=_store(options), version=options.version), _written)


def versions(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(node.versions(options.path, store=_store(options)), _history)


def diff(options: Namespace, terminal: Terminal) -> None:
    shown = safe_text if sys.stdout.isatty() else str
    with Node() as node:
        difference = node.diff(options.path, options.old, options.new, store=_store(options))
    terminal.show(difference, lambda value, _: [shown(difference.diff.removesuffix("\n"))] * bool(difference.diff))


def retain(options: Namespace, terminal: Terminal) -> None:
    kept = {"keep_all": options.keep_all, "keep_last": options.keep_last, "keep_within": options.keep_within}
    with Node() as node:
        terminal.show(node.retain(options.path, store=_store(options), **kept), _history)


def prune(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        kept = {"keep_last": options.keep_last, "keep_within": options.keep_within}
        terminal.show(node.prune(options.path, store=_store(options), **kept), _pruned)


def remove_version(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show(node.remove_version(options.path, options.n, store=_store(options)), _pruned)


def dump(options: Namespace, terminal: Terminal) -> None:
    path, asked = options.path or "/", {"store": _store(options), "with_versions": options.versions}
    with Node() as node:
        if options.output_dir:
            written = node.dump_files(options.output_dir, path, **asked)
            terminal.show({"notes": written}, lambda value, _: [f"Wrote {count(written, 'note')}."])
        elif terminal.as_json:
            terminal.show({"notes": msgspec.to_builtins(list(node.dump(path, **asked)))}, lambda value, _: ())
        else:
            for entry in node.dump(path, **asked):
                line = msgspec.json.encode(entry) + b"\n"
                sys.stdout.buffer.write(safe_text(line.decode()).encode() if sys.stdout.isatty() else line)


def load(options: Namespace, terminal: Terminal) -> None:
    name = os.path.join(options.file, "notes.jsonl") if os.path.isdir(options.file) else options.file
    if name != "-" and not os.path.exists(name):
        raise NotFoundError(f"There is no file {name}. Check the path, or give - for standard input.")
    with Node() as node, open(0 if name == "-" else name, "rb") as lines:
        report = node.load(lines, store=_store(options), embed=not options.no_embed, progress=terminal.progress)
    terminal.show(report, lambda value, _: [", ".join(f"{number:,} {what}" for what, number in value.items()) + "."])
