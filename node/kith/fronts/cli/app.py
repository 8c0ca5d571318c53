"""The typer application and its groups. A command is a function in `commands/`, decorated with `@app.command()`."""

import functools
import logging
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from kith.fronts.cli.terminal import terminal
from kith.fronts.cli.usage import explained, is_argument, spelled
from kith.fronts.cli.values import read_plainly
from kith.fronts.cli.words import options_first

COMPLETE_VARIABLE = "_KITH_COMPLETE"


def _agree(yes: bool) -> None:
    terminal.yes = yes


def _log_to_stderr(verbose: bool) -> None:
    if verbose:
        logger = logging.getLogger("kith")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(_DebugLines())
        logger.propagate = False


class _DebugLines(logging.Handler):
    """Writes through the terminal, since a line may quote a peer."""

    def emit(self, record: logging.LogRecord) -> None:
        for line in logging.Formatter("%(asctime)s %(name)s: %(message)s").format(record).split("\n"):
            terminal.say(line)


def _shared(
    json: Annotated[bool, typer.Option("--json", expose_value=False, help="Print one JSON value.")] = False,
    yes: Annotated[
        bool, typer.Option("-y", "--yes", expose_value=False, callback=_agree, help="Answer yes to a prompt.")
    ] = False,
    verbose: Annotated[
        bool,
        typer.Option("--verbose", expose_value=False, callback=_log_to_stderr, help="Log what kith does, to stderr."),
    ] = False,
) -> None:
    """Declares the options that every command takes."""


@functools.cache
def shared_options() -> list[Any]:
    holder = typer.Typer(add_completion=False)
    holder.command()(_shared)
    return typer.main.get_command(holder).params


class Command(TyperCommand):
    """A command that takes the shared options, lets text begin with a dash, and drops no option in silence."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params += shared_options()
        self.short_help = self.help  # or a list of commands would cut it off at the end of the line

    def get_params(self, ctx: Any) -> list[Any]:
        return read_plainly(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            options = [each for each in self.get_params(ctx) if isinstance(each, TyperOption)]
            args = options_first(args, options, has_query=self.name == "search")
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(spelled(each) for each in self.params if is_argument(each))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = [each for each in self.params if is_argument(each)]
        options = [each for each in self.get_params(ctx) if not is_argument(each)]
        for heading, parameters in (("Arguments", arguments), ("Options", options)):
            if parameters:
                with formatter.section(heading):
                    formatter.write_dl([explained(each) for each in parameters])


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return read_plainly(super().get_params(ctx))


class _App(typer.Typer):
    def command(self, name: str | None = None, **settings: Any) -> Callable[[Any], Any]:
        return super().command(name, cls=Command, **settings)


# Rich would read "[/etc/hosts]" in an error as markup, and it passes control characters through.
app = _App(
    name="kith",
    cls=_Group,
    help="Search your files, notes and friends' stores, and verify every hit.",
    epilog="`kith COMMAND --help` says more. Any command takes --json, --yes and --verbose.",
    rich_markup_mode=None,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def group(name: str, purpose: str) -> typer.Typer:
    """A word that has commands under it, as `kith store add` is under `store`."""
    commands = _App(cls=_Group, help=purpose, short_help=purpose)
    app.add_typer(commands, name=name)
    return commands
