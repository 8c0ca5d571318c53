"""Paths in a store, as people and agents type them."""

import re
import unicodedata

from kith.errors import BadInputError

MOST_PATH_CHARACTERS = 1024
MOST_PATH_DEPTH = 64

_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")


def rooted(path: str) -> str:
    """For reading: a file's name stays verbatim, whatever it holds."""
    return "/" + "/".join(part for part in path.encode(errors="replace").decode().split("/") if part not in ("", "."))


def composed(path: str) -> str:
    """Rooted, and in NFC, as a note's path is kept."""
    return unicodedata.normalize("NFC", rooted(path))


def note_path(path: str) -> str:
    normal = composed(path.strip())
    if normal == "/" or ".." in normal.split("/") or _UNPRINTABLE.search(path.strip()):
        raise BadInputError(f"{path!r} cannot be a note's path. Write one such as /notes/plan.md, with no `..`.")
    if len(normal) > MOST_PATH_CHARACTERS or normal.count("/") > MOST_PATH_DEPTH:
        raise BadInputError(
            f"A path may have {MOST_PATH_CHARACTERS} characters and {MOST_PATH_DEPTH} parts. Shorten it."
        )
    return normal
