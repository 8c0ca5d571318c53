"""Finds and reads the ignore files that bear on a folder: kith's own, and all of git's."""

import errno
import functools
import os
import re
from collections.abc import Callable, Collection, Mapping
from itertools import pairwise
from pathlib import Path

from msgspec import Struct, structs

from kith.home.system.disk import IGNORES_CASE, openable
from kith.ingest.sources.patterns import Patterns, seen_from, sparing

GIT_IGNORE, KITH_IGNORE, GIT = ".gitignore", ".kithignore", ".git"
NAMES = (GIT_IGNORE, KITH_IGNORE, GIT)

Rewrite = Callable[[list[str]], list[str]]


class Layer(Struct, frozen=True):
    prefix: str  # its folder in the source, with a final slash; empty at or above the top
    patterns: Patterns


class Layers(Struct, frozen=True):
    """The ignore files in force in one folder, innermost first. Any `.kithignore` outranks all of git's."""

    kith: tuple[Layer, ...] = ()
    git: tuple[Layer, ...] = ()
    ignore_case: bool = IGNORES_CASE

    def ignore(self, path: str, is_folder: bool) -> bool:
        for layer in self.kith + self.git:
            if (verdict := layer.patterns.verdict(path[len(layer.prefix) :], is_folder)) is not None:
                return verdict
        return False


def present_in(folder: str) -> list[str]:
    return [name for name in NAMES if os.path.lexists(openable(os.path.join(folder, name)))]


def entering(layers: Layers, folder: str, prefix: str, names: Collection[str], rewrite: Rewrite = list) -> Layers:
    """Add a folder's own ignore files.

    Raises OSError if one cannot be read: going on without it would index what it hides.
    """

    def stacked(below: tuple[Layer, ...], lines: list[str]) -> tuple[Layer, ...]:
        return (Layer(prefix, Patterns(rewrite(lines), layers.ignore_case)), *below) if lines else below

    if GIT in names:
        repository = _repository(Path(folder))
        layers = structs.replace(layers, ignore_case=repository.ignore_case or IGNORES_CASE)
        lines = [line for file in repository.exclude_files if file.exists() for line in _lines(file)]
        layers = structs.replace(layers, git=stacked(layers.git, lines))
    if GIT_IGNORE in names:
        layers = structs.replace(layers, git=stacked(layers.git, _lines(Path(folder, GIT_IGNORE))))
    if KITH_IGNORE in names:
        layers = structs.replace(layers, kith=stacked(layers.kith, _lines(Path(folder, KITH_IGNORE))))
    return layers


def above(root: str, reach: int) -> Layers:
    """Every `.kithignore` above a folder; and git's files up to the top of its repository, or `reach` folders up.

    If they ignore the folder itself, the lines that do so are passed over, since the user has asked for it.
    """
    found = {folder: names for folder, names in reversed(_found_above(root, reach)) if names}
    spare, layers = _is_ignored(Path(root), found), Layers()
    for folder, names in found.items():
        rewrite = functools.partial(_rewritten, Path(root).relative_to(folder).as_posix(), spare)
        layers = entering(layers, str(folder), "", names, rewrite)
    return layers


def _rewritten(down: str, spare: bool, lines: list[str]) -> list[str]:
    return seen_from(sparing(lines, down) if spare else lines, down)


def _is_ignored(root: Path, found: Mapping[Path, list[str]]) -> bool:
    layers, prefix = Layers(), ""
    for folder, inner in pairwise([*reversed(root.parents), root]) if found else ():
        layers = entering(layers, str(folder), prefix, found.get(folder, ()))
        if layers.ignore(prefix + inner.name, True):
            return True
        prefix += f"{inner.name}/"
    return False


def files_outside(root: str, reach: int) -> list[Path]:
    """The files that bear on a folder, or would if they were made, and that a watch on that folder does not see.

    `reach` is how many folders up git's ignore files count, where there is no repository.
    """
    files = []
    for folder, names in [(Path(root), present_in(root)), *_found_above(root, reach)]:
        files += _repository(folder).exclude_files if GIT in names else []
    return files + [folder / name for folder in Path(root).parents for name in (GIT_IGNORE, KITH_IGNORE)]


def _found_above(root: str, reach: int) -> list[tuple[Path, list[str]]]:
    found = [(folder, present_in(str(folder))) for folder in Path(root).parents]
    if GIT not in present_in(root):
        reach = max(reach, next((up for up, (_, names) in enumerate(found, 1) if GIT in names), 0))
    return found[:reach] + [(folder, [KITH_IGNORE]) for folder, names in found[reach:] if KITH_IGNORE in names]


class _Repository(Struct, frozen=True):
    exclude_files: list[Path]  # the user's own for all repositories, then this one's
    ignore_case: bool


def _repository(top: Path) -> _Repository:
    folder = top / GIT
    if folder.is_file():  # in a submodule or a linked work tree, it says where the real one is
        folder = top / _text(folder).removeprefix("gitdir:").strip()
        folder = folder / _text(folder / "commondir").strip()
    personal = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    config = "\n".join(map(_text, [personal / "config", Path(os.path.expanduser("~/.gitconfig")), folder / "config"]))
    named = _setting(config, "excludesfile")
    global_file = top / os.path.expanduser(named) if named else personal / "ignore"
    return _Repository([global_file, folder / "info" / "exclude"], _setting(config, "ignorecase") == "true")


def _setting(config: str, name: str) -> str:
    values = re.findall(rf'^\s*{name}\s*=\s*"?([^"\r\n#;]*)', config, re.IGNORECASE | re.MULTILINE)
    return values[-1].strip() if values else ""


def _text(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).replace("\0", "") if file.is_file() else ""


def _lines(file: Path) -> list[str]:
    from kith.ingest.extract.decoding import as_utf8
    from kith.ingest.extract.result import SkippedError

    file = Path(openable(str(file)))
    if file.exists() and not file.is_file():
        return []
    try:
        return re.split(r"\r\n?|\n", as_utf8(file.read_bytes()).decode("utf-8-sig"))
    except SkippedError as error:
        raise OSError(errno.EINVAL, f"its {file.name} is not text") from error
