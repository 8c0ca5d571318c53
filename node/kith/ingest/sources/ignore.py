"""Which files of a folder are read: the default rules, `.gitignore`, `.kithignore`, `--include` and `--exclude`."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from kith.errors import BadInputError

IGNORE_FILES = (".gitignore", ".kithignore")  # the later one wins

_DEPENDENCIES = frozenset(
    ["node_modules", "bower_components", "__pycache__", "site-packages", "__MACOSX", "$RECYCLE.BIN", "lost+found"]
)
_FOLDER_MARKS = frozenset(["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"])  # of environments and build output
_UNWANTED = re.compile(
    r"""\.|~\$|.*~$|\#.*\#$|(thumbs\.db|desktop\.ini|package-lock\.json|(yarn|cargo|uv|poetry)\.lock)$
    |id_(rsa|dsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx|ppk|jks|keystore|kdbx|env|tfstate|tfvars|ovpn|gpg|swp|crdownload)$
    |(credentials?|secrets?|client_secret.*|service[-_]?account.*|token|auth)(\.(json|ya?ml|toml|ini|csv|xml))?$
    |(_netrc|htpasswd|kubeconfig|(.*[ _-])?(passwords|accesskeys|credentials)\.csv)$""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)

# Each ignore file, outermost first: its folder in the source, the way down to the source if it is above, its patterns.
Layers = tuple[tuple[str, str, Any], ...]


def _patterns(lines: Iterable[str]) -> Any:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(lines)


def _valid(line: str) -> bool:
    try:
        _patterns([line])
    except (ValueError, re.error):
        return False
    return True


def is_environment(names: Iterable[str]) -> bool:
    return not _FOLDER_MARKS.isdisjoint(names)


def with_ignore_files(layers: Layers, folder: str, prefix: str, names: Iterable[str], down: str = "") -> Layers:
    """Raises OSError if one cannot be read: going on without it would index what it hides."""
    lines: list[str] = []
    for name in sorted(set(IGNORE_FILES).intersection(names)):
        from kith.ingest.extract.decoding import as_utf8

        with open(os.path.join(folder, name), "rb") as file:
            lines += as_utf8(file.read(1 << 20)).decode("utf-8-sig").splitlines()
    return (*layers, (prefix, down, _patterns(filter(_valid, lines)))) if lines else layers


def inherited(root: str) -> Layers:
    """The ignore files above a source, up to the top of its git repository; but none that would ignore all of it."""
    folders = [Path(root), *Path(root).parents]
    top = next((at for at, folder in enumerate(folders) if os.path.exists(folder / ".git")), 0)
    layers: Layers = ()
    for folder in folders[top:0:-1]:
        names = [name for name in IGNORE_FILES if os.path.exists(folder / name)]
        layers = with_ignore_files(layers, str(folder), "", names, f"{Path(root).relative_to(folder)}/")
    return tuple(layer for layer in layers if not layer[2].match_file(layer[1]))


class Rules:
    def __init__(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        if bad := [glob for glob in (*include, *exclude) if not _valid(glob)]:
            raise BadInputError(f"{bad[0]!r} is not a pattern. Write it as in a .gitignore file, such as '*.md'.")
        self._include = _patterns(glob.removeprefix("./") for glob in include) if include else None
        self._exclude = _patterns(glob.removeprefix("./") for glob in exclude) if exclude else None
        self._named = {part for glob in include for part in glob.split("/")}

    def admits(self, path: str, name: str, is_folder: bool, layers: Layers) -> bool:
        """Only an `--include` that spells a name out in full overrides the default rules."""
        unwanted = name[0] == "." or name in _DEPENDENCIES if is_folder else _UNWANTED.match(name)
        if unwanted and name not in self._named:
            return False
        path += "/" * is_folder
        if self._exclude and self._exclude.match_file(path):
            return False
        for prefix, down, patterns in reversed(layers):
            if (ignored := patterns.check_file(down + path[len(prefix) :]).include) is not None:
                if ignored:
                    return False
                break
        return is_folder or not self._include or bool(self._include.match_file(path))
