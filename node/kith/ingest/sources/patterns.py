"""Patterns as a `.gitignore` file writes them.

Written here because pathspec differs from git on `d/**/`, `!b/**/` and `[[:upper:]]`, and a difference is a leak.
Patterns and paths are compared composed (NFC), since a Mac stores names decomposed.
"""

import functools
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+(?:\[:[a-z]*:\]|\\.|[^\]\\])*+\]|\*+|.", re.DOTALL)
_BRACKET_ITEM = re.compile(r"\[:([a-z]*):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_ANY_FOLDERS = "**"


class _Pattern(Struct, frozen=True):
    segments: tuple[str, ...]  # between its slashes
    negated: bool
    folders_only: bool
    anchored: bool  # it is matched against the whole path, not only the last name


def composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def is_pattern(line: str) -> bool:
    return _parse(line) is not None


class Patterns:
    """The lines of one ignore file. Those that are not patterns are passed over, as git does."""

    def __init__(self, lines: Sequence[str], ignore_case: bool = False) -> None:
        self._runs = _compile(tuple(lines), ignore_case)

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last line that matches this very path ignores it; None if no line matches."""
        path = composed(path)
        name = path.rpartition("/")[2]
        for run in self._runs:
            if (is_folder or not run.folders_only) and run.matcher.fullmatch(path if run.anchored else name):
                return not run.negated
        return None

    def covers(self, path: str, is_folder: bool) -> bool:
        """Whether a path is ignored, or lies in a folder that is."""
        folder = path.rpartition("/")[0]
        return bool(self.verdict(path, is_folder)) or (bool(folder) and self.covers(folder, True))

    def selects(self, path: str, is_folder: bool = False) -> bool:
        """For `--include`: the verdict on a path, or else on the nearest folder above it that has one."""
        if (verdict := self.verdict(path, is_folder)) is not None:
            return verdict
        folder = path.rpartition("/")[0]
        return bool(folder) and self.selects(folder, True)


def seen_from(lines: Sequence[str], subfolder: str) -> list[str]:
    """The same rules, rewritten for paths that begin in a subfolder."""
    names = composed(subfolder).split("/")
    return [rewritten for line in lines for rewritten in _descend(line, names)]


def sparing(lines: Sequence[str], subfolder: str) -> list[str]:
    """Without the lines that ignore a subfolder as a whole, for when the user has asked for that very folder."""
    if not Patterns(lines).covers(subfolder, True):
        return list(lines)
    return [line for line in lines if not Patterns([line]).covers(subfolder, True)]


def literal(path: str) -> str:
    """The pattern that matches one path alone."""
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)


@functools.lru_cache(maxsize=4096)
def _parse(line: str) -> _Pattern | None:
    negated = line.startswith("!")
    tokens = _TOKEN.findall(composed(line).removeprefix("!"))
    while tokens[-1:] == [" "]:
        tokens.pop()
    if folders_only := tokens[-1:] == ["/"]:
        tokens.pop()
    text = "".join("\0" if token in ("/", r"\/") else token for token in tokens)
    segments = tuple(re.sub(r"^\*{2,}$", _ANY_FOLDERS, each) for each in text.removeprefix("\0").split("\0"))
    if line.startswith("#") or not all(segments) or not all(map(_is_valid, tokens)):
        return None
    return _Pattern(segments, negated, folders_only, anchored="/" in "".join(tokens))


def _is_valid(token: str) -> bool:
    if token.startswith("["):
        return token != "[" and all(name in _CLASSES for name in re.findall(r"\[:([a-z]*):\]", token[1:]))
    return token != "\\"


def _descend(line: str, names: Sequence[str]) -> list[str]:
    pattern = _parse(line)
    if not pattern or not pattern.anchored:
        return [line]
    rests = [pattern.segments]
    for name in names:
        rests = list(dict.fromkeys(after for rest in rests for after in _after(rest, name)))
    mark, end = "!" if pattern.negated else "", "/" if pattern.folders_only else ""
    return [f"{mark}/{'/'.join(rest)}{end}" for rest in rests if rest]


def _after(segments: tuple[str, ...], name: str) -> list[tuple[str, ...]]:
    """What may be left of a pattern once it has matched one folder's name."""
    if not segments:
        return []
    if segments[0] == _ANY_FOLDERS:
        return [segments, *_after(segments[1:], name)]
    return [segments[1:]] if re.fullmatch(_name_expression(segments[0]), name, re.DOTALL) else []


class _Run(Struct, frozen=True):
    """Lines of one kind that stand together, so that one expression tries them all."""

    matcher: re.Pattern[str]
    negated: bool
    folders_only: bool
    anchored: bool


@functools.lru_cache(maxsize=1024)
def _compile(lines: tuple[str, ...], ignore_case: bool) -> list[_Run]:
    """Last line first, since the last that matches decides."""
    runs, flags = [], re.DOTALL | re.IGNORECASE if ignore_case else re.DOTALL
    for negated, group in groupby(filter(None, map(_parse, reversed(lines))), lambda pattern: pattern.negated):
        kinds: dict[tuple[bool, bool], list[str]] = {}
        for pattern in group:
            kinds.setdefault((pattern.folders_only, pattern.anchored), []).append(_expression(pattern))
        runs += [_Run(re.compile("|".join(each), flags), negated, *kind) for kind, each in kinds.items()]
    return runs


def _expression(pattern: _Pattern) -> str:
    if not pattern.anchored:
        return _name_expression(pattern.segments[0])
    segments = pattern.segments
    if segments[-1] == _ANY_FOLDERS:  # at the end, it needs at least one name
        segments = (*segments, "*")
    stretches = [""]
    for segment in segments:
        if segment == _ANY_FOLDERS:
            stretches.append("")
        else:
            stretches[-1] += _name_expression(segment) + r"(?:/|\Z)"
    return _joined(stretches, "(?:[^/]+/)*").removesuffix(r"(?:/|\Z)")


def _name_expression(segment: str) -> str:
    stretches = [""]
    for token in _TOKEN.findall(segment):
        if token.startswith("*"):
            stretches.append("")
        elif token.startswith("["):
            stretches[-1] += _bracket_expression(token[1:-1])
        else:
            stretches[-1] += "[^/]" if token == "?" else re.escape(token[-1])
    return "(?=[^/])" + _joined(stretches, "[^/]*")


def _joined(stretches: Sequence[str], gap: str) -> str:
    """Each middle stretch takes its first match for good, so that `*a*a*a*a*b` cannot take exponential time."""
    if len(stretches) == 1:
        return stretches[0]
    return stretches[0] + "".join(f"(?>{gap}?{each})" for each in stretches[1:-1]) + gap + stretches[-1]


def _bracket_expression(body: str) -> str:
    negated, members = body[0] in "!^", ""
    for name, low, high in _BRACKET_ITEM.findall(body[1:] if negated else body):
        if name:
            members += _CLASSES[name]
        elif high and low[-1] <= high[-1]:
            members += f"{re.escape(low[-1])}-{re.escape(high[-1])}"
        else:
            members += re.escape(low[-1])
    return f"(?!/)[{'^' if negated else ''}{members}]"
