"""Joins an edit of a note with what was written to it meanwhile."""

from merge3 import Merge3
from msgspec import Struct

from kith.api import documents
from kith.api.parts import Parts


class Merged(Struct, frozen=True):
    text: str
    conflicts: int  # places that both sides changed, where the text now has both
    path: str
    version: int | None  # save it with this as `if_version`


def merge(parts: Parts, store: str, note: str, base: str, mine: str) -> Merged:
    """`base` is the text that the edit began from, and `mine` the edit. Nothing is written."""
    latest = documents.get(parts, note, store=store)
    lines, conflicts = [], 0
    for kind, *groups in Merge3(_lines(base), _lines(mine), _lines(latest.text)).merge_groups():
        if kind == "conflict":
            conflicts += 1
            lines += ["<<<<<<< yours\n", *groups[1], "=======\n", *groups[2], ">>>>>>> saved meanwhile\n"]
        else:
            lines += groups[0]
    return Merged("".join(lines), conflicts, latest.path, latest.version)


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n")]
