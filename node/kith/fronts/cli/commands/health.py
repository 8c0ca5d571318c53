"""`status`, `doctor` and `token`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Exit, Option

import kith
from kith.errors import UnavailableError
from kith.fronts.cli.app import app
from kith.fronts.cli.commands.indexing import skip_lines
from kith.fronts.cli.commands.keepers import lease_lines
from kith.fronts.cli.commands.stores import store_lines
from kith.fronts.cli.layout import count, empty_part_line, table
from kith.fronts.cli.terminal import plain, terminal
from kith.fronts.text import safe_line

_FEW_SKIPS = 5  # so few are listed unasked
_STYLES = {"ok": "good", "warning": "warn", "problem": "bad"}


@app.command()
def status(
    skipped: Annotated[bool, Option("--skipped", help="List each skipped file, with its reason.")] = False,
) -> None:
    """Show counts, sizes, coverage, the daemon and peers."""
    with kith.Node() as node:
        found = plain(node.status())
        if skipped:
            for each in found["skipped"]:
                each |= plain(node.skipped(each["store"]))
    terminal.show(found, lambda value: _status_lines(value, skipped))


def _status_lines(found: Any, all_skips: bool) -> Iterator[str]:
    peers = str(found["peers"])
    if found["waiting"]:
        peers += f", with {count(found['waiting'], 'message')} waiting"
    yield from table(
        [
            ("node", f"{found['name']} ({found['id']})"),
            ("home", found["home"]),
            ("daemon", found["daemon"] or "not running"),
            ("peers", peers),
        ]
    )
    yield ""
    if found["stores"] or not found["kept"]:
        yield from store_lines(found["stores"])
    if found["kept"]:
        yield safe_line(f"It keeps {', '.join(found['kept'])} for others to read. See `kith keeper list`.")
    if found["keepers"]:
        yield ""
        yield from lease_lines(found["keepers"])
    for each in found["empty_parts"]:
        yield ""
        yield empty_part_line(each)
    for each in found["skipped"]:
        total = next(store["skipped"] for store in found["stores"] if store["name"] == each["store"])
        said = f"\n{each['store']} skips {count(total, 'file')}"
        if all_skips or total <= _FEW_SKIPS:
            yield f"{said}:"
            yield from skip_lines(each["skipped"])
        else:
            yield f"{said}; add --skipped to list them."


@app.command()
def doctor() -> None:
    """Check the node, and whether friends can reach it."""
    with kith.Node() as node:
        diagnosis = node.doctor()
    terminal.show(diagnosis, lambda value: map(_check_line, value["checks"]))
    if not diagnosis.ok:
        raise Exit(UnavailableError.exit_code)


def _check_line(check: Any) -> str:
    state = terminal.paint(_STYLES[check["state"]], check["state"].ljust(8))
    return f"{state} {safe_line(check['check'])}: {safe_line(check['detail'])}"


@app.command()
def token(
    mcp: Annotated[bool, Option("--mcp", help="The one for an assistant, which opens only /mcp.")] = False,
) -> None:
    """Print the secret that HTTP requests carry."""
    with kith.Node() as node:
        secret = node.token(mcp=mcp)
    terminal.show({"token": secret}, secret)
