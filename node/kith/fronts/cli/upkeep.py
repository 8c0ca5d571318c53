"""`status`, `doctor`, `token` and `db`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any

from kith.api.node import Node
from kith.api.upkeep import Databases
from kith.errors import UnavailableError
from kith.fronts.cli.layout import count, size, table
from kith.fronts.cli.stores import skip_lines, store_lines
from kith.fronts.cli.terminal import Terminal, plain
from kith.fronts.text import safe_line


def status(options: Namespace, terminal: Terminal) -> None:
    def lines(value: Any, terminal: Terminal) -> Iterator[str]:
        peers = f"{value['peers']}" + f", with {count(value['waiting'], 'errand')} waiting" * bool(value["waiting"])
        node = f"{value['name']} ({value['id']})"
        yield from table(
            [("node", node), ("home", value["home"]), ("daemon", value["daemon"] or "not running"), ("peers", peers)]
        )
        yield ""
        yield from store_lines(value["stores"])
        for each in value["skipped"]:
            total = next(store["skipped"] for store in value["stores"] if store["name"] == each["store"])
            yield f"\n{each['store']} skips {count(total, 'file')}" + (
                ":" if options.skipped or total <= 5 else "; add --skipped to list them."
            )
            yield from skip_lines(each["skipped"]) if options.skipped or total <= 5 else ()

    with Node() as node:
        value = plain(node.status())
        for each in value["skipped"] if options.skipped else ():
            each |= plain(node.skipped(each["store"]))
    terminal.show(value, lines)


def doctor(options: Namespace, terminal: Terminal) -> int:
    styles = {"ok": "good", "warning": "warn", "problem": "bad"}
    with Node() as node:
        diagnosis = node.doctor()
    terminal.show(
        diagnosis,
        lambda value, _: [
            f"{terminal.paint(styles[each.state], each.state.ljust(8))} {safe_line(f'{each.check}: {each.detail}')}"
            for each in diagnosis.checks
        ],
    )
    return 0 if diagnosis.ok else UnavailableError.exit_code


def token(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        terminal.show({"token": node.token()}, lambda value, _: [value["token"]])


def _databases(terminal: Terminal, work: Callable[[Node], Databases]) -> int:
    def state(each: Any) -> str:
        if each["problems"] or each["format"] == each["newest"]:
            return "; ".join(each["problems"]) or "ok"
        return (
            "from a newer kith: upgrade, or `kith db downgrade`"
            if each["format"] > each["newest"]
            else "older: `kith db migrate`"
        )

    with Node() as node:
        result = work(node)
    header = ("DATABASE", "FORMAT", "SIZE", "STATE")
    terminal.show(
        result,
        lambda value, _: table(
            [header, *((each["name"], each["format"], size(each["bytes"]), state(each)) for each in value["databases"])]
        ),
    )
    return 0 if result.ok else UnavailableError.exit_code


def db_status(options: Namespace, terminal: Terminal) -> int:
    return _databases(terminal, Node.db_status)


def db_migrate(options: Namespace, terminal: Terminal) -> int:
    return _databases(terminal, Node.db_migrate)


def db_downgrade(options: Namespace, terminal: Terminal) -> int:
    return _databases(terminal, lambda node: node.db_downgrade(options.to))


def db_check(options: Namespace, terminal: Terminal) -> int:
    return _databases(terminal, Node.db_check)


def db_vacuum(options: Namespace, terminal: Terminal) -> int:
    return _databases(terminal, Node.db_vacuum)


def db_backup(options: Namespace, terminal: Terminal) -> int:
    with Node() as node:
        backup = node.db_backup(options.file)
    said = f"Wrote {count(len(backup.stores), 'store')} to {backup.file}. It holds your key: keep it private."
    terminal.show(backup, lambda value, _: [safe_line(said)])
    return UnavailableError.exit_code if backup.notices else 0


def db_restore(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        if replaces := node.db_restore(options.file, dry_run=True).replaces:
            terminal.confirm(
                f"This replaces {', '.join(replaces)}. What is there now will be moved aside.", options.yes
            )
        restored = node.db_restore(options.file)
    aside = f" What was replaced is in {restored.kept_in}." * bool(restored.kept_in)
    terminal.show(restored, lambda value, _: [safe_line(f"Restored {count(len(restored.stores), 'store')}.{aside}")])
