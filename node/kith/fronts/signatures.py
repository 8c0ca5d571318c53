"""Reads a typed method as the shape of a request, so that HTTP and MCP describe and check it without restating it."""

import inspect
import os
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from kith.errors import BadInputError

_NOT_SENT = ("progress",)


def _sendable(hint: Any) -> Any:
    """The nearest type that JSON has."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is os.PathLike:
        return str
    if origin is Sequence:
        return list[_sendable(parts[0])]  # type: ignore[misc]
    if origin is Mapping:
        return dict[parts[0], parts[1]]  # type: ignore[valid-type]
    if isinstance(hint, type(int | str)) or origin is typing.Union:
        return typing.Union[tuple(map(_sendable, parts))]  # noqa: UP007
    return Any if hint is object else hint


def request_type(method: Callable[..., Any], defaults: Mapping[str, Any] = {}) -> type[msgspec.Struct]:
    hints = typing.get_type_hints(method)
    fields: list[Any] = []
    for name, parameter in inspect.signature(method).parameters.items():
        if name not in _NOT_SENT:
            default = defaults.get(name, parameter.default)
            fields.append((name, _sendable(hints[name]), *(() if default is parameter.empty else [default])))
    title = method.__name__.title().replace("_", "")
    return msgspec.defstruct(f"{title}Request", fields, kw_only=True, forbid_unknown_fields=True)


def result_type(method: Callable[..., Any]) -> Any:
    return typing.get_type_hints(method)["return"]


def summary(method: Callable[..., Any]) -> str:
    return " ".join((method.__doc__ or "").split())


def arguments(kind: type[msgspec.Struct], given: object, *, from_text: bool = False) -> dict[str, Any]:
    try:
        return msgspec.structs.asdict(msgspec.convert(given, kind, strict=not from_text))
    except msgspec.ValidationError as error:
        known = ", ".join(kind.__struct_fields__) or "none"
        raise BadInputError(f"The request is not valid: {error}. Its fields are: {known}.") from error
