"""Small shapes that several commands print: tables, trees, sizes, ages and places."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from kith.fronts.text import safe_line

ORDINARY_SKIPS = ("unsupported", "no-text")  # every folder has programs and photos


def count(number: int, thing: str) -> str:
    return f"1 {thing}" if number == 1 else f"{number:,} {thing}s"


def size(bytes: int | None) -> str:
    if bytes is None:
        return ""
    for unit, scale in ("TB", 1e12), ("GB", 1e9):
        if round(bytes / scale, 4) >= 1:
            return f"{bytes / scale:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{bytes / 1e6:,.1f} MB" if bytes >= 1e5 else f"{bytes / 1e3:.1f} kB"


def empty_part_line(part: Any) -> str:
    mend = "If its folder was renamed or moved, share the new folder with `kith share STORE:/FOLDER --to NAME`."
    if part["by_tag"]:
        mend = "If its tag or folder was renamed, share the new one with `kith share`."
    return safe_line(f"The shared part {part['store']} (from {part['part_of']}) is now empty. {mend}")


def age(moment: str) -> str:
    from datetime import UTC, datetime

    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [[safe_line("" if cell is None else cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def branches(items: Sequence[Any], below: str, label: Callable[[Any], str], indent: str = "") -> Iterator[str]:
    for at, item in enumerate(items, 1):
        yield f"{indent}{'└── ' if at == len(items) else '├── '}{safe_line(label(item))}"
        yield from branches(item[below], below, label, indent + ("    " if at == len(items) else "│   "))


def share_path(origin: Any, via: Sequence[Any]) -> str:
    """Through whom a friend's store reached you."""
    return " → ".join([origin["name"], *(person["name"] for person in via), "you"])


def file_of(citation: Any) -> str | None:
    """The user's own file, unless the document is only one of several in it, as a message in a mailbox is."""
    from kith.home.system.disk import location_in

    if citation["untrusted"] or not citation["uri"].startswith("file://"):
        return None
    file = os.fsdecode(location_in(citation["uri"]))
    return file if os.path.basename(file) == citation["path"].rpartition("/")[2] else None


def place_of(citation: Any) -> str:
    """The real file where there is one, so that an editor can open it; and otherwise what `kith get` takes."""
    if not (file := file_of(citation)):
        return f"{citation['store']}:{citation['path']}"
    try:
        return file.removeprefix(os.getcwd() + os.sep)
    except OSError:  # the working folder has been deleted
        return file
