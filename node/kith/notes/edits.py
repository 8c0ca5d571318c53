"""Changes to a note's text that name the text itself, and no line numbers: replace one passage, or add to the end."""

import difflib
import heapq
import json
import re
from itertools import accumulate

from kith.errors import BadInputError, ConflictError

_MATCHES_SHOWN = 3
_SHOWN_CHARACTERS = 600
_COMPARED_CHARACTERS = 4000  # difflib is quadratic
_WORD = re.compile(r"\w+")


def replace_once(text: str, old: str, new: str) -> str:
    """`old` must stand in the text exactly once. Otherwise the error shows where it does, or what is near it."""
    if not old:
        raise BadInputError("The old text is empty. Give the text to replace, or append to the note.")
    old, new = _with_line_ends_of(text, old), _with_line_ends_of(text, new)
    first = text.find(old)
    if first < 0:
        near = "; ".join(f"line {line}: {_quoted(passage)}" for line, passage in _near(text, old))
        advice = f"The nearest is at {near}. Copy it exactly." if near else "Read the note again."
        raise ConflictError(f"The old text is not in the note. {advice}")
    if text.find(old, first + 1) >= 0:
        places = "; ".join(f"line {line}: {_quoted(passage)}" for line, passage in _occurrences(text, old))
        raise ConflictError(f"The old text stands more than once, as at {places}. Include more of the text around it.")
    return text[:first] + new + text[first + len(old) :]


def appended(text: str, addition: str) -> str:
    """The addition begins on a line of its own, and ends one."""
    if not addition.strip():
        raise BadInputError("There is no text to append. Give some.")
    if text and not text.endswith("\n"):
        addition = f"\n{addition}"
    if not addition.endswith("\n"):
        addition += "\n"
    return text + _with_line_ends_of(text, addition)


def _with_line_ends_of(text: str, part: str) -> str:
    """Nobody types a carriage return, so in a text whose lines all end with one it is implied."""
    if text.count("\r\n") == text.count("\n") > 0:
        return part.replace("\r\n", "\n").replace("\n", "\r\n")
    return part


def _quoted(passage: str) -> str:
    """As a JSON string, which shows its white space."""
    return json.dumps(passage[:_SHOWN_CHARACTERS], ensure_ascii=False)


def _occurrences(text: str, old: str) -> list[tuple[int, str]]:
    """The first few, each with its line's number and the text around it."""
    found: list[tuple[int, str]] = []
    at = -1
    while len(found) < _MATCHES_SHOWN and (at := text.find(old, at + 1)) >= 0:
        found.append((text.count("\n", 0, at) + 1, text[max(at - 30, 0) : at + len(old) + 30]))
    return found


def _near(text: str, old: str) -> list[tuple[int, str]]:
    """The runs of lines that are most like `old`, best first, each with the number of its first line."""
    lines, height = text.split("\n"), old.strip("\r\n").count("\n") + 1
    wanted = set(_WORD.findall(old.lower()))
    # Shared words pick a few runs cheaply; only those are compared character by character.
    shared = [0, *accumulate(len(wanted.intersection(_WORD.findall(line.lower()))) for line in lines)]
    starts = range(max(len(lines) - height + 1, 1))
    likely = heapq.nlargest(20, starts, key=lambda at: shared[min(at + height, len(lines))] - shared[at])
    compared = [(*_closest_part("\n".join(lines[at : at + height]), old), at) for at in likely]
    found: list[tuple[int, str]] = []
    for likeness, passage, at in sorted(compared, key=lambda each: -each[0]):
        if likeness >= 0.5 and all(abs(at + 1 - line) >= height for line, _ in found):
            found.append((at + 1, passage))
    return found[:_MATCHES_SHOWN]


def _closest_part(run: str, old: str) -> tuple[float, str]:
    """The part of a run of lines that answers to `old`, since one line may be a whole paragraph; and their likeness."""
    run, old = run[:_COMPARED_CHARACTERS], old[:_SHOWN_CHARACTERS]
    anchor = difflib.SequenceMatcher(None, run, old, autojunk=False).find_longest_match()
    start = max(anchor.a - anchor.b, 0)
    likeness = difflib.SequenceMatcher(None, run[start : start + len(old)], old, autojunk=False).ratio()
    return likeness, run[max(start - 20, 0) : start + len(old) + 20]
