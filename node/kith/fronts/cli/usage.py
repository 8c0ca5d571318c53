"""Spells a command's parameters, for `--help` and for the manual. typer's own spelling shows Python's types."""

from typing import Any


def is_argument(parameter: Any) -> bool:
    return parameter.param_type_name == "argument"


def spelled(parameter: Any) -> str:
    """As in a usage line: `...` repeats, and brackets mark an argument that may be left out."""
    repeats = parameter.multiple or parameter.nargs < 0
    value = (parameter.metavar or parameter.name.upper()) + ("..." if repeats else "")
    if is_argument(parameter):
        return value if parameter.required else f"[{value}]"
    names = ", ".join(parameter.opts + parameter.secondary_opts)
    return names if parameter.is_flag else f"{names} {value}"


def explained(parameter: Any) -> tuple[str, str]:
    """The two columns of a parameter's row in `--help`."""
    if parameter.required and not is_argument(parameter):
        return spelled(parameter), f"{parameter.help} Required."
    return spelled(parameter), parameter.help
