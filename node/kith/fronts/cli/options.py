"""The options that commands in several modules take."""

from typing import Annotated, Any

from typer import Option

import kith
from kith.errors import BadInputError, KithError


def store_names() -> list[str]:
    """What the shell offers after --store."""
    try:
        with kith.Node() as node:
            return [store.name for store in node.list_stores().stores]
    except KithError:
        return []


def store_option(purpose: str) -> Any:
    return Option("-s", "--store", metavar="NAME", help=purpose, autocompletion=store_names)


Store = Annotated[str | None, store_option("The store; `default` unless named.")]
Stores = Annotated[list[str] | None, store_option("A store; all of them unless named.")]
NoEmbed = Annotated[bool, Option("--no-embed", help="Leave vectors for later; keyword search works at once.")]
KeepAll = Annotated[bool, Option("--keep-all", help="Keep every version.")]
KeepLast = Annotated[int | None, Option(metavar="N", help="Keep the latest N versions.")]
KeepWithin = Annotated[str | None, Option(metavar="AGE", help="Keep versions this young, such as 30d.")]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user gave, so that the library's own defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def pairs(options: list[str] | None) -> dict[str, str | list[str]] | None:
    """`K=V` options. A key that repeats has several values."""
    if options is None:
        return None
    found: dict[str, list[str]] = {}
    for pair in filter(None, options):
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise BadInputError(f"{pair!r} is not metadata. Write it as KEY=VALUE.")
        found.setdefault(key.strip(), []).append(value)
    return {key: values[0] if len(values) == 1 else values for key, values in found.items()}
