"""`dump` and `load`."""

import os
import sys
from typing import Annotated

from typer import Argument, Option

import kith
from kith.errors import NotFoundError
from kith.fronts.cli.app import app
from kith.fronts.cli.layout import count
from kith.fronts.cli.options import NoEmbed, Store, given
from kith.fronts.cli.terminal import plain, terminal
from kith.fronts.text import safe_text


@app.command()
def dump(
    path: Annotated[str, Argument(metavar="PATH", help="Only those under this path.")] = "/",
    store: Store = None,
    output_dir: Annotated[
        str | None, Option(metavar="DIR", help="Write them as files in a new folder, with notes.jsonl.")
    ] = None,
    versions: Annotated[bool, Option("--versions", help="With their history, and with deleted notes.")] = False,
) -> None:
    """Print notes as JSON Lines."""
    import msgspec

    asked = given(store=store, with_versions=versions)
    with kith.Node() as node:
        if output_dir:
            written = node.dump_files(output_dir, path, **asked)
            terminal.show({"notes": written}, f"Wrote {count(written, 'note')}.")
        elif terminal.as_json:
            terminal.show({"notes": plain(list(node.dump(path, **asked)))}, "")
        else:
            for entry in node.dump(path, **asked):
                line = msgspec.json.encode(entry) + b"\n"
                sys.stdout.buffer.write(safe_text(line.decode()).encode() if sys.stdout.isatty() else line)


@app.command()
def load(
    file: Annotated[str, Argument(metavar="FILE", help="JSON Lines, a dump's folder, or - for standard input.")],
    store: Store = None,
    no_embed: NoEmbed = False,
) -> None:
    """Read notes from a dump."""
    name = os.path.join(file, "notes.jsonl") if os.path.isdir(file) else file
    if name != "-" and not os.path.exists(name):
        raise NotFoundError(f"There is no file {name}. Check the path, or give - for standard input.")
    with kith.Node() as node, open(0 if name == "-" else name, "rb") as lines:
        asked = given(store=store, embed=not no_embed, progress=terminal.progress)
        report = plain(terminal.with_consent(lambda yes: node.load(lines, **asked, yes=yes)))
    counts = [f"{number:,} {what}" for what, number in report.items() if isinstance(number, int)]
    terminal.show(report, ", ".join(counts) + ".")
