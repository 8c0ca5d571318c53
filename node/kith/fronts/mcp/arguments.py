"""Tools' arguments as real clients and models send them.

Some clients turn a union into no type at all, and then send numbers and lists as strings. So each parameter is
described by one plain type, and a value that can only mean one thing is taken as meant.
"""

import contextlib
from collections.abc import Collection
from typing import Any

import msgspec

Schema = dict[str, Any]


def input_schema(request: type[msgspec.Struct], hidden: Collection[str] = ()) -> Schema:
    """A request's JSON Schema, with no unions, references, titles or empty defaults."""
    full = msgspec.json.schema(request)["$defs"][request.__name__]
    properties = {name: _plain(field) for name, field in full["properties"].items() if name not in hidden}
    schema: Schema = {"type": "object", "properties": properties}
    if full["required"]:
        schema["required"] = full["required"]
    return schema


def _plain(field: Schema) -> Schema:
    """Of a union, the list if it has one, since a list also stands for a single value; or else its first type."""
    choices = [each for each in field.get("anyOf", [field]) if each.get("type") != "null"]
    chosen = next((each for each in choices if each.get("type") == "array"), choices[0])
    plain: Schema = {"type": chosen.get("type", "string")}
    if "enum" in chosen:
        plain["enum"] = chosen["enum"]
    if "items" in chosen:
        plain["items"] = _plain(chosen["items"])
    if field.get("default"):
        plain["default"] = field["default"]
    return plain


def as_meant(schema: Schema, given: dict[str, Any]) -> dict[str, Any]:
    """Optional arguments that are empty are left out. What cannot be mended is left for validation to refuse."""
    meant = {}
    for name, value in given.items():
        if name in schema.get("required", ()) or value not in (None, "", "null", "None"):
            meant[name] = _converted(value, schema["properties"].get(name, {}).get("type"))
    return meant


def _converted(value: Any, kind: str | None) -> Any:
    if kind in ("array", "object") and isinstance(value, str):
        value = _parsed(value)
    if kind == "array":
        return [_converted(each, "string") for each in (value if isinstance(value, list) else [value]) if each != ""]
    if kind == "object" and isinstance(value, dict):
        return {key: _converted(each, "array" if isinstance(each, list) else "string") for key, each in value.items()}
    if kind == "string" and isinstance(value, int | float):
        return msgspec.json.encode(value).decode()
    if kind in ("integer", "number", "boolean") and isinstance(value, str):
        return value.strip()  # msgspec reads "5", "5.0" and "true" itself
    return value


def _parsed(text: str) -> Any:
    """A list or an object that was sent as its JSON, or a list with commas between its items."""
    with contextlib.suppress(msgspec.DecodeError, RecursionError):
        if isinstance(value := msgspec.json.decode(text), list | dict):
            return value
    return [each.strip(" '\"") for each in text.strip().strip("[]").split(",")]
