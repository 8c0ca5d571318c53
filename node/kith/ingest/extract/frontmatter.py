"""YAML or TOML frontmatter, as Dublin Core metadata and tags."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kith.ingest.extract.writer import dublin_core, one_line
from kith_protocol.vocabulary import DUBLIN_CORE_NAMES

_BLOCK = re.compile(
    rb"(?:\xef\xbb\xbf)?\s{0,8}?(---|\+\+\+)[ \t]*\r?\n(.{0,65536}?)^(?:\1|\.\.\.)[ \t]*\r?$", re.DOTALL | re.MULTILINE
)
_FIELD = re.compile(r"^([\w -]{1,60}):[ \t]+(\S.*)$", re.MULTILINE)
_STANDARD = "title creator subject description publisher contributor date type format identifier source language rights"
_TAG_KEYS = ("tags", "tag", "keywords", "categories")
_MOST_VALUES = 1000


class Frontmatter(NamedTuple):
    end: int  # where the body begins
    text: str
    metadata: dict[str, str | list[str]]
    tags: list[str]


class _Value(NamedTuple):
    key: str  # dotted, if it is nested
    text: str
    in_list: bool


def read_frontmatter(text: bytes) -> Frontmatter:
    block = _BLOCK.match(text)
    stated = _parse(block[1], block[2].decode()) if block else None
    if not block or not isinstance(stated, dict):  # a rule, with prose after it
        return Frontmatter(0, "", {}, [])
    fields: dict[str, list[str]] = {}
    tags: list[str] = []
    for key, value, listed in _flatten(stated):
        lower = key.lower().removeprefix("dc.").removeprefix("dc:")
        if lower in _TAG_KEYS:
            words = [value] if listed else value.split("," if "," in value or lower != "tags" else None)
            tags += [one_line(word).removeprefix("#") for word in words]
        else:
            fields.setdefault(DUBLIN_CORE_NAMES.get(lower, lower if lower in _STANDARD.split() else key), []).append(
                value
            )
    if "date" not in fields and (dated := fields.get("created") or fields.get("published")):
        fields["date"] = dated
    return Frontmatter(block.end(), block[2].decode(), dublin_core(fields), list(filter(None, tags)))


def _parse(fence: bytes, body: str) -> Any:
    import tomllib

    import yaml

    try:
        if max(body.count("["), body.count("{"), body.count("- -")) > _MOST_VALUES:  # libyaml recurses on the C stack
            raise ValueError
        # The base loader keeps every value as typed: `no` stays a word, and 1.10 a version.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        return tomllib.loads(body) if fence == b"+++" else yaml.load(body, loader) or {}
    except (ValueError, yaml.YAMLError, RecursionError):
        # As people type it: `title: Rust: a tour` is not YAML, but its meaning is plain.
        return {key: value.strip("[] \r") for key, value in _FIELD.findall(body)} or None


def _flatten(stated: dict[str, Any]) -> Iterator[_Value]:
    """The count stops YAML aliases that multiply."""
    waiting: list[tuple[str, Any, bool]] = [("", stated, False)]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        key, value, listed = waiting.pop()
        if isinstance(value, dict):
            waiting += [(f"{key}.{name}".lstrip(".")[:100], inner, listed) for name, inner in reversed(value.items())]
        elif isinstance(value, list):
            waiting += [(key, inner, True) for inner in reversed(value)]
        else:
            yield _Value(key, str(value).lower() if isinstance(value, bool) else str(value), listed)
