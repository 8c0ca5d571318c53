"""Puts the words that people type into the order that typer reads without doubt."""

import re
from collections.abc import Sequence

from typer.core import TyperOption

from kith.errors import BadInputError

_LEADING_FLAGS = ("--json", "--yes", "-y", "--verbose")
_LEADING_OPTIONS = ("-s", "--store")
_NEGATIVE_NUMBER = re.compile(r"-\.?\d")
_EXCLUSION = re.compile(r"""-(?!n\d+$)(?:[^\W\d_]|["“])""")  # -word and -"a phrase", but not -n3


def command_first(words: list[str]) -> list[str]:
    """Move options typed before the command to after it, and spell `help X` and `--version` as commands."""
    leading: list[str] = []
    while words and (words[0] in _LEADING_FLAGS or words[0].partition("=")[0] in _LEADING_OPTIONS):
        taken = 2 if words[0] in _LEADING_OPTIONS else 1
        leading, words = leading + words[:taken], words[taken:]
    if not words or words[0] == "help":
        return [*words[1:], "--help"]
    if words[0] in ("--version", "-V"):
        words = ["version", *words[1:]]
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], *leading, *words[end:]] or ["--help"]


def options_first(words: list[str], options: Sequence[TyperOption], *, has_query: bool) -> list[str]:
    """Put the options first and the arguments after `--`. Refuse an option whose value would be lost."""
    by_name = {name: option for option in options for name in (*option.opts, *option.secondary_opts)}
    ordered: list[str] = []
    arguments: list[str] = []
    seen: set[TyperOption] = set()
    remaining = iter(words)
    for word in remaining:
        name = word.partition("=")[0] if word.startswith("--") else word[:2]
        if word == "--":
            arguments += remaining
        elif word not in by_name and _is_argument(word, has_query):
            arguments.append(word)
        else:
            ordered.append(word)
            option = by_name.get(name)
            if option is None or option.is_flag:
                continue
            if option in seen and not option.multiple:
                raise BadInputError(f"{name} is given twice, and takes one value. Give it once.")
            seen.add(option)
            if word == name:
                value = next(remaining, None)
                if value is None or value == "--" or (value.startswith("-") and value in by_name):
                    raise BadInputError(f"{name} needs a value after it.")
                ordered.append(value)
    return [*ordered, "--", *arguments]


def _is_argument(word: str, has_query: bool) -> bool:
    """Some words that begin with a dash are text: a list, front matter, a number, or a word to exclude."""
    if word == "-" or not word.startswith("-") or word.startswith("---") or _NEGATIVE_NUMBER.match(word):
        return True
    is_prose = re.search(r"\s", word.partition("=")[0]) is not None
    return is_prose or (has_query and _EXCLUSION.match(word) is not None)
