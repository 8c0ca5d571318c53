"""`version` and `completion`, which need no home."""

from typing import Annotated, Literal

from typer import Argument
from typer.completion import get_completion_script

from kith import __version__
from kith.fronts.cli.app import COMPLETE_VARIABLE, app
from kith.fronts.cli.terminal import terminal

Shell = Literal["bash", "zsh", "fish", "powershell"]


@app.command()
def version() -> None:
    """Print kith's version."""
    terminal.show({"version": __version__}, f"kith {__version__}")


@app.command()
def completion(shell: Annotated[Shell, Argument(metavar="SHELL", help="bash, zsh, fish or powershell.")]) -> None:
    """Print a completion script."""
    script = get_completion_script(prog_name="kith", complete_var=COMPLETE_VARIABLE, shell=shell)
    terminal.show({"script": script}, lambda _: [script])
