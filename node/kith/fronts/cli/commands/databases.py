"""`db …`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import kith
from kith.errors import ConsentError, RefusedError, UnavailableError
from kith.fronts.cli.app import group
from kith.fronts.cli.layout import count, size, table
from kith.fronts.cli.terminal import terminal

if TYPE_CHECKING:
    from kith.api.upkeep import Databases

app = group("db", "Check, migrate, shrink, back up and restore the databases.")


def _show(result: "Databases") -> None:
    rows = []
    for each in result.databases:
        if each.problems or each.format is None or each.format == each.newest:
            state = "; ".join(each.problems) or "ok"
        elif each.format > each.newest:
            state = "from a newer kith: upgrade, or `kith db downgrade`"
        else:
            state = "older: `kith db migrate`"
        rows.append((each.name, each.format, size(each.bytes), state))
    terminal.show(result, lambda _: table([("DATABASE", "FORMAT", "SIZE", "STATE"), *rows]))
    if not result.ok:
        raise Exit(UnavailableError.exit_code)


@app.command()
def status() -> None:
    """Show each database's format and size."""
    with kith.Node() as node:
        _show(node.db_status())


@app.command()
def migrate() -> None:
    """Bring the databases to this kith's format."""
    with kith.Node() as node:
        _show(node.db_migrate())


@app.command()
def downgrade(
    to: Annotated[int | None, Option(metavar="N", help="The format; this kith's unless given.")] = None,
) -> None:
    """Step the databases down for an older kith."""
    with kith.Node() as node:
        _show(node.db_downgrade(to))


@app.command()
def check() -> None:
    """Check every database, index and signed manifest."""
    with kith.Node() as node:
        _show(node.db_check())


@app.command()
def vacuum() -> None:
    """Return free space, and erase deleted text."""
    with kith.Node() as node:
        _show(node.db_vacuum())


@app.command()
def backup(file: Annotated[str, Argument(metavar="FILE", help="A new file.")]) -> None:
    """Write stores, key and grants to one file."""
    with kith.Node() as node:
        made = node.db_backup(file)
    terminal.show(made, f"Wrote {count(len(made.stores), 'store')} to {made.file}. It holds your key: keep it private.")
    if made.notices:
        raise Exit(UnavailableError.exit_code)


@app.command()
def restore(file: Annotated[str, Argument(metavar="FILE", help="The backup.")]) -> None:
    """Put a backup into this home."""
    with kith.Node() as node:
        planned = node.db_restore(file, dry_run=True)
        consequences = list(planned.exposes)
        if planned.replaces:
            consequences.insert(0, f"This replaces {', '.join(planned.replaces)}, moving aside what is there now.")
        if consequences:
            consequences += planned.notices
            terminal.confirm(" ".join(consequences), ConsentError if planned.exposes else RefusedError)
        for line in planned.exposes if terminal.yes else ():
            terminal.say(line)
        restored = node.db_restore(file, yes=bool(planned.exposes))
    said = f"Restored {count(len(restored.stores), 'store')}."
    if restored.kept_in:
        said += f" What was replaced is in {restored.kept_in}."
    said += " Run `kith index` for files that have changed since, then `kith sync` for notes that keepers hold."
    terminal.show(restored, said)
