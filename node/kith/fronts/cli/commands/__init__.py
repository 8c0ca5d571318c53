"""The commands, by topic. Every module is imported on every run, so each imports what is heavy inside its functions."""

import copy
import importlib
from typing import Any

import typer

from kith.fronts.cli.app import app

# In the order of `kith --help`.
_TOPICS = (
    "searching",
    "opening",
    "facets",
    "indexing",
    "documents",
    "notes",
    "history",
    "dumps",
    "stores",
    "sources",
    "identity",
    "sharing",
    "tickets",
    "mirrors",
    "news",
    "keepers",
    "peers",
    "serving",
    "service",
    "assistants",
    "health",
    "about",
    "databases",
)


def command_tree(first_word: str | None = None) -> Any:
    """typer's group of every command, or of just the one that `first_word` names, which is quicker to build."""
    for topic in _TOPICS:
        importlib.import_module(f"{__name__}.{topic}")
    chosen = copy.copy(app)
    chosen.registered_commands = [each for each in app.registered_commands if _name(each) == first_word]
    chosen.registered_groups = [each for each in app.registered_groups if each.name == first_word]
    return typer.main.get_group(chosen if chosen.registered_commands or chosen.registered_groups else app)


def _name(command: Any) -> str:
    return command.name or typer.main.get_command_name(command.callback.__name__)
