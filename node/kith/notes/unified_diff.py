"""Unified diffs, applied exactly or not at all."""

import difflib
import re

from kith.errors import BadInputError, ConflictError

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_HUNK = re.compile(r"@@ -([0-9]{1,9})(?:,([0-9]{1,9}))? \+[0-9]{1,9}(?:,([0-9]{1,9}))? @@")
_NO_NEWLINE = "\n\\ No newline at end of file\n"


def make_diff(before: str, after: str, names: tuple[str, str]) -> str:
    lines = difflib.unified_diff(_LINE.findall(before), _LINE.findall(after), *names)
    return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in lines)


def apply_diff(text: str, diff: str) -> str:
    """No hunk is moved or fuzzed. A diff whose line ends were changed in transit takes those of the text."""
    old, result, done = _LINE.findall(text), [], 0
    diff = diff.removeprefix("\ufeff")
    if "\r\n" not in text and re.search(r"^@@ .*\r$", diff, re.MULTILINE):
        diff = diff.replace("\r\n", "\n")
    elif "\r" not in diff and text.count("\r\n") == text.count("\n") > 0:
        diff = re.sub(r"\n(?!\\)", "\r\n", diff.removesuffix("\n") + "\n")
    for number, (start, removed, added) in enumerate(_hunks(diff), 1):
        if start < done or start > len(old) or old[start : start + len(removed)] != removed:
            raise ConflictError(
                f"Hunk {number} does not match the note at line {start + 1}. Read the note again and make a new diff."
            )
        result += [*old[done:start], *added]
        done = start + len(removed)
    lines = result + old[done:]
    if not all(line.endswith("\n") for line in lines[:-1]):
        raise ConflictError("The diff does not match how the note's last line ends. Make a new diff.")
    return "".join(lines)


def _hunks(diff: str) -> list[tuple[int, list[str], list[str]]]:
    """Each hunk's first line from 0, the lines that it expects there, and those that replace them."""
    lines, at = _LINE.findall(diff.removesuffix("\n") + "\n"), 0
    hunks: list[tuple[int, list[str], list[str]]] = []
    while at < len(lines):
        header, at = _HUNK.match(lines[at]), at + 1
        if not header:
            if hunks and lines[at - 1].strip() not in ("", "```"):
                raise BadInputError(f"Line {at} of the diff is outside any hunk. Check the counts in its @@ line.")
            continue
        sizes = int(header[2] or 1), int(header[3] or 1)
        removed: list[str] = []
        added: list[str] = []
        while (len(removed), len(added)) != sizes:
            # Editors strip the space from a blank line of context.
            line = f" {lines[at]}" if at < len(lines) and not lines[at].strip("\r\n") else "".join(lines[at : at + 1])
            if line[:1] not in (" ", "-", "+") or len(removed) > sizes[0] or len(added) > sizes[1]:
                raise BadInputError(
                    f"Hunk {len(hunks) + 1} does not have the lines that its @@ line counts. Correct it."
                )
            at += 1
            if at < len(lines) and lines[at].startswith("\\"):
                line, at = line[:-1], at + 1
            if line[0] != "+":
                removed.append(line[1:])
            if line[0] != "-":
                added.append(line[1:])
        # A hunk names its first line, or, if it only adds, the line before it.
        start = int(header[1]) - 1 if removed else int(header[1])
        hunks.append((start, removed, added))
    if not hunks:
        raise BadInputError(
            "That is not a unified diff: it has no line such as @@ -1,3 +1,4 @@. Make one with diff -u."
        )
    return hunks
