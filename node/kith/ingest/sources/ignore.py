"""Which files of a folder are admitted: the default rules, the ignore files, `--include` and `--exclude`."""

import os
import re
from collections.abc import Collection, Iterable

from kith.errors import BadInputError
from kith.home.system.disk import IGNORES_CASE, with_slashes
from kith.ingest.sources import ignore_files
from kith.ingest.sources.ignore_files import Layers
from kith.ingest.sources.names import location_of
from kith.ingest.sources.patterns import Patterns, composed, is_pattern
from kith.store.content.sources import Source

EXCLUDED = "--exclude matches it"
FOLDER_MARKS = frozenset(["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"])  # of environments and build output

_DEPENDENCIES = ("node_modules", "bower_components", "__pycache__", "site-packages")
_DISCARDED_MAIL = re.compile(r"\.(trash|junk|spam|bin|deleted)\b", re.IGNORECASE)
_CLUTTER_FOLDER = re.compile(
    rf"""\.|({"|".join(_DEPENDENCIES)}|__MACOSX|\$RECYCLE\.BIN|lost\+found)$
    |.*\.(download|partial)$  # Safari keeps an unfinished download in a folder""",
    re.VERBOSE | re.DOTALL,
)
_CLUTTER_FILE = re.compile(
    r"""\.|~\$|.*~$|\#.*\#$|(thumbs\.db|desktop\.ini|package-lock\.json|(yarn|cargo|uv|poetry)\.lock)$
    |.*\.(swp|part|partial|download|crdownload|opdownload|filepart|aria2|!ut|!qb)$""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def checked_patterns(globs: Iterable[str]) -> tuple[str, ...]:
    """Patterns as typed, in the form in which a source keeps them."""
    globs = [composed(with_slashes(glob)) for glob in globs]
    if bad := [glob for glob in globs if not is_pattern(glob)]:
        raise BadInputError(f"{bad[0]!r} is not a pattern. Write it as in a .gitignore file, such as '*.md'.")
    return tuple(dict.fromkeys(globs))


def is_dependency(location: bytes) -> bool:
    """Whether a folder holds a project's packages, environment or cache."""
    place = os.fsdecode(location)
    return os.path.basename(place) in _DEPENDENCIES or _is_marked(place)


def _is_marked(place: str) -> bool:
    return any(os.path.lexists(os.path.join(place, mark)) for mark in FOLDER_MARKS)


def _is_mail_folder(place: str) -> bool:
    """A Maildir keeps its folders, such as `.Sent`, under names that look hidden."""
    maildir, name = os.path.split(place)
    if not name.startswith(".") or _DISCARDED_MAIL.search(name):
        return False
    return all(os.path.isdir(os.path.join(folder, part)) for folder in (place, maildir) for part in ("cur", "new"))


def in_git_syntax(globs: Iterable[str]) -> list[str]:
    """People write `./drafts`, which git would match with nothing."""
    return [glob.removeprefix("./") for glob in globs]


class Rules:
    """The rules of one source. Paths are relative to it. Ignore files are read once, so keep it for one pass only."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._include = Patterns(in_git_syntax(source.include)) if source.include else None
        self._exclude = Patterns(in_git_syntax(source.exclude), IGNORES_CASE)
        self._named = {composed(part) for glob in source.include for part in glob.split("/")}
        self._layers: dict[str, Layers] = {}

    def spells_out(self, name: str) -> bool:
        """Only an `--include` that spells a name out in full overrides the default rules."""
        return bool(self._named) and composed(name) in self._named

    def includes(self, file: str) -> bool:
        return not self._include or self._include.selects(file)

    def excludes(self, path: str, is_folder: bool = False) -> bool:
        """Whether `--exclude` covers a path, which may lead into an archive or a mailbox."""
        return bool(self._source.exclude) and self._exclude.covers(path, is_folder)

    def layers_in(self, folder: str, names: Collection[str] | None = None) -> Layers:
        """The ignore files in force inside a folder. `names` are its entries, if the caller has listed them."""
        if (layers := self._layers.get(folder)) is None:
            place = self._place(folder)
            outer = (
                self.layers_in(folder.rpartition("/")[0]) if folder else ignore_files.above(place, self._source.reach)
            )
            names = ignore_files.present_in(place) if names is None else names
            layers = self._layers[folder] = ignore_files.entering(outer, place, f"{folder}/".lstrip("/"), names)
        return layers

    def objection(self, path: str, is_folder: bool, layers: Layers) -> str:
        """Why an entry of an admitted folder is left out; empty if it is admitted."""
        if self._source.exclude and self._exclude.verdict(path, is_folder):
            return EXCLUDED
        if layers.ignore(path, is_folder):
            return "an ignore file matches it"
        if self._is_clutter(path, is_folder):
            return "it is hidden, unfinished or a dependency"
        if not is_folder and not self.includes(path):
            return "--include does not match it"
        return ""

    def objection_on_route(self, path: str, is_folder: bool) -> str:
        """The same for any path, which is left out with any folder on the way to it."""
        folder = path.rpartition("/")[0]
        if folder and (objection := self.objection_on_route(folder, True)):
            return objection
        if is_folder and _is_marked(self._place(path)):
            return "it is an environment or a cache"
        return self.objection(path, is_folder, self.layers_in(folder))

    def _is_clutter(self, path: str, is_folder: bool) -> bool:
        name = path.rpartition("/")[2]
        if not (_CLUTTER_FOLDER if is_folder else _CLUTTER_FILE).match(name) or self.spells_out(name):
            return False
        return not (is_folder and _is_mail_folder(self._place(path)))

    def _place(self, path: str) -> str:
        return os.fsdecode(location_of(self._source.location, path))
