"""Turns the table of commands into a parser, for just the command that was typed."""

import argparse
import re
import sys
from typing import Any, NoReturn

from kith.errors import BadInputError
from kith.fronts.cli.commands import COMMANDS, GROUPS

EVERYWHERE = ("--json: print one JSON value", "-y/--yes: answer yes to a prompt")
_ARGUMENT = re.compile(
    r"(?P<flags>-\S+)? ?(?P<optional>\[)?(?P<value>[A-Z][A-Z=:]*(?<![=:]))?\]?"
    r"(?:=(?P<type>int|float))?(?P<many>…)?(?P<needed>!)?: (?P<help>.*)"
)
_EXCLUSION = re.compile(r"""-(?![nsyh]$|n\d+$)(?:[^\W\d_]|["“])""")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def argument(spelled: str) -> "re.Match[str]":
    found = _ARGUMENT.fullmatch(spelled)
    assert found, spelled
    return found


def parser_for(name: str) -> argparse.ArgumentParser:
    run, purpose, *arguments = COMMANDS[name]
    parser = _Parser(prog=f"kith {name}", description=f"{purpose[0].upper()}{purpose[1:]}.", allow_abbrev=False)
    parser.set_defaults(run=run, command=name)
    for each in map(argument, (*arguments, *EVERYWHERE)):
        more: dict[str, Any] = {"help": each["help"]}
        if each["value"]:
            more |= {"metavar": each["value"], "type": {"int": int, "float": float}.get(each["type"], str)}
        if each["flags"]:
            action = "append" if each["many"] else "store" if each["value"] else "store_true"
            parser.add_argument(*each["flags"].split("/"), action=action, required=bool(each["needed"]), **more)
        else:
            more |= {"nargs": "+" if each["many"] else "?"} if each["many"] or each["optional"] else {}
            parser.add_argument(each["value"].lower(), **more)
    return parser


def parse(words: list[str]) -> argparse.Namespace:
    leading: list[str] = []
    while words[:1] in (["--json"], ["--yes"], ["-y"], ["-s"], ["--store"]):
        taken = 2 if words[0] in ("-s", "--store") else 1
        leading, words = leading + words[:taken], words[taken:]
    if words[:1] in (["--version"], ["-V"]):
        words = ["version"]
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    size = 2 if words and words[0] in GROUPS else 1
    name, rest = " ".join(words[:size]), [*leading, *words[size:]]
    if name not in COMMANDS:
        _explain(words, size)
    # To argparse, an -exclusion or a body that begins with "- " is an option. A NUL, which no argument holds, hides it.
    end = rest.index("--") if "--" in rest else len(rest)
    hidden = [f"\0{word}" if at > end or _is_text(name, word) else word for at, word in enumerate(rest) if at != end]
    options = parser_for(name).parse_intermixed_args(hidden)
    for key, value in vars(options).items():
        if isinstance(value, str | list):
            setattr(
                options, key, value.lstrip("\0") if isinstance(value, str) else [each.lstrip("\0") for each in value]
            )
    return options


def _is_text(command: str, word: str) -> bool:
    prose = (word.startswith("-") and bool(re.search(r"\s", word.partition("=")[0]))) or word.startswith("---")
    return prose or (command == "search" and bool(_EXCLUSION.match(word)))


def _explain(words: list[str], size: int) -> NoReturn:
    group, asked = words[0] if size == 2 else "", words[size - 1 : size]
    listed = {
        name.removeprefix(f"{group} "): entry[1] for name, entry in COMMANDS.items() if name.rpartition(" ")[0] == group
    }
    listed |= {} if group else GROUPS
    prefix = f"kith {group}".strip()
    if asked in (["-h"], ["--help"]) or not words:
        about = GROUPS.get(group, "search your files, notes and friends' stores, and verify every hit")
        lines = "\n".join(f"  {name:<15}{purpose}" for name, purpose in listed.items())
        print(f"{prefix}: {about}\n\n{lines}\n\n`{prefix} COMMAND --help` says more. Any command takes --json.")
        sys.exit(0)
    import difflib

    near = difflib.get_close_matches("".join(asked), listed, 1)
    hint = f"Did you mean `{prefix} {near[0]}`?" if near else f"See `{prefix} --help`."
    raise BadInputError(f"`{' '.join([prefix, *asked])}` is not a command. {hint}")


def pairs(given: list[str] | None) -> dict[str, str | list[str]] | None:
    """`K=V` options. A key that repeats has several values."""
    if given is None:
        return None
    found: dict[str, list[str]] = {}
    for pair in filter(None, given):
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise BadInputError(f"{pair!r} is not metadata. Write it as KEY=VALUE.")
        found.setdefault(key.strip(), []).append(value)
    return {key: values[0] if len(values) == 1 else values for key, values in found.items()}
