"""Reads plain arguments without pydantic, which typer would import for them at more than its own cost."""

from typing import Any

import typer

_NAMES = {str: "text", int: "a whole number", float: "a number"}


class _PlainValues:
    """Stands in for the object through which a typer parameter converts its value."""

    def coerce(self, value: Any, param: Any, ctx: Any) -> Any:
        if value is None:
            return None
        if param.type_descriptor.is_variadic:
            return [_converted(each, param) for each in value]
        return _converted(value, param)


def _converted(value: Any, param: Any) -> Any:
    kind, choices = param.type_descriptor.item_type, param.type_descriptor.choices
    if choices:
        if value not in choices:
            raise typer.BadParameter(f"{value!r} is not one of {', '.join(choices)}.")
        return value
    try:
        return kind(value)
    except ValueError:
        raise typer.BadParameter(f"{value!r} is not {_NAMES[kind]}.") from None


def read_plainly(params: list[Any]) -> list[Any]:
    """For text, numbers, flags and choices of words. Any other parameter is left to typer."""
    for param in params:
        described = param.type_descriptor
        is_words = described.choices and all(type(choice) is str for choice in described.choices)
        if (described.item_type in (*_NAMES, bool) or is_words) and not described.is_ranged:
            param.get_runtime_param = _PlainValues
    return params
