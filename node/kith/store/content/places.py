"""Finds documents by a path as people type it: in any case or Unicode form, by a bare name, or by a glob."""

import fnmatch
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

import apsw

from kith.store.content.paths import composed, rooted

_WILDCARD = re.compile(r"[*?]|\[.+\]")
_MOST_GLOB_CHARACTERS = 256  # a peer may send one, and each is tried on every path


def folder_range(folder: str) -> tuple[str, str]:
    """The paths under a folder lie between these two, since "0" follows "/"."""
    return folder.rstrip("/") + "/", folder.rstrip("/") + "0"


def loose(path: str) -> str:
    """A path without its case, and composed: a Mac stores names decomposed, and keyboards type them composed."""
    return unicodedata.normalize("NFC", path).casefold()


def is_glob(path: str) -> bool:
    return _WILDCARD.search(path) is not None


def every_path(db: apsw.Connection) -> Iterator[tuple[int, str]]:
    """Each document's number and path, in order of path."""
    return iter(db.execute("SELECT number, path FROM documents ORDER BY path"))


def holding(db: apsw.Connection, text: str) -> list[tuple[int, str]]:
    """The number and path of each document whose path may hold `text`, which comes from `loose`. In order of path.

    LIKE ignores the case only of ASCII, so every path that is not ASCII is returned too, for the caller to test.
    """
    found = "SELECT number, path FROM documents WHERE path LIKE ? OR length(path) != octet_length(path) ORDER BY path"
    return db.execute(found, (f"%{text[:_MOST_GLOB_CHARACTERS].replace('%', '_')}%",)).fetchall()


def spelling(db: apsw.Connection, path: str) -> str | None:
    """A folder's or document's path as the store spells it, if it is there."""
    at_or_under = "SELECT 1 FROM documents WHERE path = ? OR path >= ? AND path < ? LIMIT 1"
    if db.execute(at_or_under, (path, *folder_range(path))).get:
        return path
    wanted = loose(path) + "/"
    found = [each for _, each in holding(db, loose(path)) if f"{loose(each)}/".startswith(wanted)]
    return "/".join(found[0].split("/")[: path.count("/") + 1]) if found else None


def at_or_under(db: apsw.Connection, path: str) -> list[int]:
    within = "SELECT number FROM documents WHERE path = ? OR path >= ? AND path < ?"
    return [number for (number,) in db.execute(within, (path, *folder_range(path)))]


def listing(db: apsw.Connection, folder: str, after: str, shallow: bool) -> Iterator[int]:
    """The documents under a folder whose paths follow `after`, in order. If `shallow`, one for each subfolder."""
    low, high = folder_range(folder)
    following = "SELECT number, path FROM documents WHERE path > ? AND path < ? ORDER BY path LIMIT 1"
    while found := db.execute(following, (max(low, after), high)).get:
        number, after = found
        yield number
        name, deeper, _ = after.removeprefix(low).partition("/")
        if shallow and deeper:
            after = f"{low}{name}/\U0010ffff"


def _is_document(db: apsw.Connection, path: str) -> bool:
    return bool(db.execute("SELECT 1 FROM documents WHERE path = ?", (path,)).get)


def matching(db: apsw.Connection, typed: str) -> list[int]:
    """The documents that a path filter means. The first of these readings that finds any is taken:

    1. A whole folder or document, so that /rust does not bring /rustic.
    2. A glob.
    3. The start of a path; and, with no leading slash, a folder or file of that name at any depth.
    """
    path = rooted(typed) + ("/" if typed.endswith("/") else "")
    if (path.isascii() or _is_document(db, path)) and (found := at_or_under(db, path)):
        return found
    start = loose(path)
    whole = start.rstrip("/") + "/"
    paths = _loosened(holding(db, start.rstrip("/")))
    if found := [number for number, each in paths if each.startswith(whole)]:
        return found
    if is_glob(typed):
        return globbed(_loosened(holding(db, _literal_in(loose(typed)))), loose(typed))
    anywhere = not typed.startswith("/")
    return [number for number, each in paths if each.startswith(start) or (anywhere and whole in each)]


def _loosened(paths: list[tuple[int, str]]) -> list[tuple[int, str]]:
    return [(number, loose(path) + "/") for number, path in paths]


def _literal_in(glob: str) -> str:
    """The longest text that every match must hold. Looking for it first is far quicker than trying the glob."""
    return max(re.split(r"\[.*\]|[*?/]", glob), key=len)


def globbed(paths: list[tuple[int, str]], glob: str) -> list[int]:
    """Those that match, or lie in a folder that does. With no leading slash, a glob may begin at any depth."""
    if len(glob) > _MOST_GLOB_CHARACTERS:
        return []
    names = rooted(glob).split("/")[1:]
    if not glob.startswith("/"):
        names.insert(0, "**")
    # Name by name, since one regular expression with several `**` could backtrack for ever.
    steps = [None if name == "**" else re.compile(fnmatch.translate(name)) for name in names]
    literal = _literal_in(glob)
    return [number for number, path in paths if literal in path and _fits(steps, path.strip("/").split("/"))]


def _fits(steps: list[re.Pattern[str] | None], names: list[str]) -> bool:
    reached = [0]  # each is a count of names that the steps so far can have taken
    for step in steps:
        if step is None:
            reached = list(range(reached[0], len(names) + 1))
        elif not (reached := [at + 1 for at in reached if at < len(names) and step.match(names[at])]):
            return False
    return True


def named(paths: Iterable[str], name: str) -> dict[int, list[str]]:
    """The paths that end in a name, by how they differ from it: 0, not at all; 1, in case; 2, by an ending."""
    found: dict[int, list[str]] = {}
    exact = composed(name)
    wanted = loose(exact)
    for path in paths:
        folded = loose(path)
        if folded.endswith(wanted):
            found.setdefault(0 if unicodedata.normalize("NFC", path).endswith(exact) else 1, []).append(path)
        elif folded.rpartition(".")[0].endswith(wanted) and "/" not in folded.rpartition(".")[2]:
            found.setdefault(2, []).append(path)
    return found


def parent_sizes(db: apsw.Connection, folder: str) -> list[tuple[str, int]]:
    """How many documents lie directly in each folder at or under this one."""
    # Trimming every character but the slash leaves the folder.
    parents = """SELECT rtrim(rtrim(path, replace(path, '/', '')), '/') AS parent, count(*) FROM documents
                 WHERE path > ? AND path < ? GROUP BY parent"""
    return db.execute(parents, folder_range(folder)).fetchall()


def folder_sizes(db: apsw.Connection, depth: int) -> Counter[str]:
    """How many documents lie under each folder, down to a depth."""
    sizes: Counter[str] = Counter()
    for parent, size in parent_sizes(db, "/"):
        names = parent.split("/")
        for end in range(2, min(len(names), depth + 1) + 1):
            sizes["/".join(names[:end])] += size
    return sizes
