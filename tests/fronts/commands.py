"""The command line's own description of itself, for tests and for the manual."""

from kith.fronts.cli.app import shared_options
from kith.fronts.cli.commands import command_tree


def every_command():
    """Each command by its words, such as "store add"."""
    found = {}
    for name, command in command_tree().commands.items():
        below = getattr(command, "commands", None)
        found |= {f"{name} {word}": each for word, each in below.items()} if below else {name: command}
    return found


def own_parameters(command):
    return [each for each in command.params if each not in shared_options()]
