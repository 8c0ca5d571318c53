"""`add`, `index` and `approve`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Exit, Option

import kith
from kith.errors import BadInputError
from kith.fronts.cli.app import app
from kith.fronts.cli.layout import ORDINARY_SKIPS, count, table
from kith.fronts.cli.options import NoEmbed, Store, Stores, given, store_names
from kith.fronts.cli.terminal import plain, terminal
from kith.home.system.console import expand_wildcards

_SKIPS_SHOWN = 10

Include = Annotated[list[str] | None, Option(metavar="GLOB", help="Read only the files that match.")]
Exclude = Annotated[list[str] | None, Option(metavar="GLOB", help="Leave out the files that match.")]
Refresh = Annotated[str | None, Option(metavar="AGE", help="How often the daemon fetches a URL again (1h).")]
Ocr = Annotated[bool | None, Option("--ocr/--no-ocr", help="Whether to recognise the text of scans and images (yes).")]
Strict = Annotated[bool, Option("--strict", help="Fail, with exit code 2, if any file is skipped.")]


@app.command()
def add(
    targets: Annotated[list[str], Argument(metavar="TARGET", help="A path or URL.")],
    store: Store = None,
    no_embed: NoEmbed = False,
    include: Include = None,
    exclude: Exclude = None,
    refresh: Refresh = None,
    ocr: Ocr = None,
    strict: Strict = False,
) -> None:
    """Add folders, files, URLs or feeds, and index them."""
    targets = [each for typed in targets for each in expand_wildcards(typed)]
    asked = given(store=store, include=include, exclude=exclude, refresh=refresh, ocr=ocr, embed=not no_embed)
    with kith.Node() as node:
        report = terminal.with_consent(lambda yes: node.add(targets, **asked, yes=yes, progress=terminal.progress))
    show_report(plain(report), strict)


@app.command()
def index(
    path: Annotated[str | None, Argument(metavar="PATH", help="Only this file, folder or URL.")] = None,
    stores: Stores = None,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Read and embed all files again; notes are not touched.")
    ] = False,
    no_embed: NoEmbed = False,
    strict: Strict = False,
) -> None:
    """Bring sources up to date."""
    with kith.Node() as node:
        asked = given(stores=stores, rebuild=rebuild, embed=not no_embed, yes=terminal.yes)
        report = node.index(path, **asked, progress=terminal.progress)
    show_report(plain(report), strict)


@app.command()
def approve(
    store: Annotated[str, Argument(metavar="STORE", help="The store.", autocompletion=store_names)],
    no_embed: NoEmbed = False,
) -> None:
    """Let the files that wait for your consent join a shared store."""
    with kith.Node() as node:
        report = terminal.with_consent(
            lambda yes: node.approve(store, embed=not no_embed, yes=yes, progress=terminal.progress)
        )
    show_report(plain(report))


def show_report(report: Any, strict: bool = False) -> None:
    terminal.show(report, _report_lines)
    if strict and report["skipped"]:
        terminal.say("kith: Some files were skipped, and --strict was given.")
        raise Exit(BadInputError.exit_code)


def _report_lines(report: Any) -> Iterator[str]:
    yield ", ".join(f"{report[name]:,} {name}" for name in ("added", "updated", "removed", "unchanged")) + "."
    if report["recognised"]:
        yield f"OCR read {count(report['recognised'], 'scan')}."
    if skipped := sorted(report["skipped"], key=lambda skip: skip["reason"] in ORDINARY_SKIPS):
        yield f"Skipped {count(len(skipped), 'file')}:"
        yield from skip_lines(skipped[:_SKIPS_SHOWN])
        if len(skipped) > _SKIPS_SHOWN:
            yield "  … `kith status --skipped` lists them all."


def skip_lines(skipped: list[Any]) -> Iterator[str]:
    return (f"  {line}" for line in table([(skip["reason"], skip["path"], skip["detail"]) for skip in skipped]))
