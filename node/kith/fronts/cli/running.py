"""Hands a command line to typer, and gives every failure its sentence and its exit code."""

import os
import sys

import typer
from typer.completion import completion_init

from kith.errors import BadInputError, KithError, UnavailableError
from kith.fronts.cli.app import COMPLETE_VARIABLE
from kith.fronts.cli.commands import command_tree
from kith.fronts.cli.terminal import terminal
from kith.fronts.cli.words import command_first
from kith.home.system.console import is_closed_pipe, write_utf8


class _InterruptedError(KithError):
    code = "interrupted"
    exit_code = 130


def run_command(words: list[str]) -> int:
    write_utf8()
    # The flag is looked for before parsing, so that a usage error is JSON too.
    terminal.reset(as_json="--json" in (words[: words.index("--")] if "--" in words else words))
    try:
        _invoke(words)
        sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except typer.TyperException as error:
        return terminal.fail(_usage_error(error))
    except KithError as error:
        return terminal.fail(error)
    except KeyboardInterrupt:
        return terminal.fail(
            _InterruptedError("Stopped. What was done so far is kept; run the command again to finish.")
        )
    except OSError as error:
        if is_closed_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            return 0
        what = error.filename or "its input or output"
        return terminal.fail(UnavailableError(f"kith cannot use {what} ({error.strerror})."))
    except Exception as error:  # a fault in kith
        if os.environ.get("KITH_DEBUG"):
            raise
        return terminal.fail(KithError(f"This is a fault in kith: {error!r}. KITH_DEBUG=1 shows where it happened."))
    return 0


def _invoke(words: list[str]) -> None:
    if COMPLETE_VARIABLE in os.environ:  # the shell is asking for completions
        completion_init()
        command_tree().main([], "kith", COMPLETE_VARIABLE)
    words = command_first(words)
    root = command_tree(words[0])
    # typer's own `main` would swallow Ctrl-C and a closed pipe.
    with root.make_context("kith", words) as context:
        root.invoke(context)


def _usage_error(error: typer.TyperException) -> BadInputError:
    message = " ".join(error.format_message().split())
    if not message.endswith((".", "?")):
        message += "."
    context = getattr(error, "ctx", None)
    return BadInputError(f"{message} See `{context.command_path if context else 'kith'} --help`.")
