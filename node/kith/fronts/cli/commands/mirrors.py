"""`manifest`, `mirror` and `sync`."""

from typing import Annotated, Any

from typer import Argument, Exit, Option

import kith
from kith.errors import KithError
from kith.fronts.cli.app import app
from kith.fronts.cli.commands.keepers import pushed_lines
from kith.fronts.cli.commands.stores import StoreName
from kith.fronts.cli.layout import size, table
from kith.fronts.cli.options import NoEmbed, store_names
from kith.fronts.cli.terminal import terminal
from kith.fronts.text import safe_line


@app.command()
def manifest(name: StoreName) -> None:
    """Show a store's signed head."""
    with kith.Node() as node:
        terminal.show(node.manifest(name), lambda value: table([pair for pair in value.items() if pair[0] != "head"]))


def _synced_line(report: Any) -> str:
    changes = ", ".join(f"{report[name]:,} {name}" for name in ("added", "updated", "removed"))
    through = f", from {report['keeper']}" if report["keeper"] else ""
    return safe_line(report["error"] or f"{report['store']}: {changes} ({size(report['received'])}{through}).")


def _sync_lines(synced: Any) -> list[str]:
    lines = []
    for report in synced["stores"]:
        lines.append(_synced_line(report))
        lines += [safe_line(f"  {each['change']} {each['path']}  {each['title']}") for each in report["arrived"]]
    lines += pushed_lines(synced["pushed"])
    return lines or ["There are no mirrors and no keepers."]


@app.command()
def mirror(
    name: StoreName,
    remove: Annotated[bool, Option("--remove", help="Delete the copy instead.")] = False,
    no_embed: NoEmbed = False,
) -> None:
    """Copy a friend's store, to search it in private."""
    with kith.Node() as node:
        if remove:
            node.drop_mirror(name)
            terminal.show({"store": name}, "The mirror is deleted.")
        else:
            report = node.mirror(name, embed=not no_embed, progress=terminal.progress)
            terminal.show(report, lambda value: [_synced_line(value)])


@app.command()
def sync(
    name: Annotated[str | None, Argument(metavar="NAME", help="Only this store.", autocompletion=store_names)] = None,
    no_embed: NoEmbed = False,
) -> None:
    """Bring mirrors and keepers up to date, and finish joins that were waiting."""
    with kith.Node() as node:
        synced = node.sync(name, embed=not no_embed, progress=terminal.progress)
    terminal.show(synced, _sync_lines)
    exit_codes = {kind.code: kind.exit_code for kind in KithError.__subclasses__()}
    codes = [*(report.code for report in synced.stores), *(report.code for report in synced.pushed)]
    raise Exit(max((exit_codes.get(code, 0) for code in codes), default=0))
