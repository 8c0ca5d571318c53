"""Turns what the user named into sources, leaving out what the rules do not admit."""

import os
import re
from collections.abc import Collection, Sequence
from urllib.parse import urlsplit

from msgspec import Struct, structs

from kith.errors import BadInputError, NotFoundError
from kith.home.system.disk import has_link, real_path, with_slashes
from kith.ingest.sources.ignore import EXCLUDED, Rules, checked_patterns, in_git_syntax
from kith.ingest.sources.layout import Layout
from kith.ingest.sources.names import name_of, name_within
from kith.ingest.sources.patterns import Patterns, composed
from kith.store.content.sources import Source


class Settings(Struct, frozen=True):
    """What the user asks of a source. Whatever is left out stays as it is."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    refresh_ms: int = 0
    ocr: bool | None = None


class Target(Struct, frozen=True):
    typed: str
    source: Source  # as it would be, were it new
    objection: str = ""  # why it is left out


def is_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def real_location(target: str) -> bytes:
    return os.fsencode(real_path(os.path.expanduser(_checked(target))))


def _checked(target: str) -> str:
    if "\0" in target or not target:
        raise BadInputError("That is not a path. Give a file, a folder, or an http or https address.")
    return target


def describe(target: str, settings: Settings = Settings()) -> Source:  # noqa: B008
    """A source that no store has yet. Its name is shared with friends, so it holds no password or query."""
    new = Source("", "url", b"", agreed=True, ocr=settings.ocr is not False)
    if is_url(target):
        return structs.replace(new, name=_name_of_url(target), location=target.encode(), refresh_ms=settings.refresh_ms)
    location = real_location(target)
    if not os.path.isdir(location) and not os.path.isfile(location):
        raise NotFoundError(f"There is no file or folder at {target}. Check the path.")
    return structs.replace(
        new,
        name=name_of(os.path.basename(_absolute(target))) or "root",
        kind="folder" if os.path.isdir(location) else "file",
        location=location,
        include=from_inside(checked_patterns(settings.include), target),
        exclude=from_inside(checked_patterns(settings.exclude), target),
    )


def judge(typed: Sequence[str], settings: Settings, layout: Layout) -> list[Target]:
    """Several targets may be a shell's `proj/*`, so each is judged as an entry of the folder that holds them all.

    One that is named alone is wanted even if it is hidden or a dependency, and a folder even if it is ignored.
    """
    on_disk = {each: _absolute(each) for each in typed if not is_url(each)}
    if len(set(on_disk.values())) < 2:
        return [_alone(each, describe(each, settings), layout) for each in typed]
    shared = _common_folder(on_disk.values())
    given = Patterns(in_git_syntax(from_inside(checked_patterns(settings.exclude), shared or os.sep)))
    targets = []
    for each in typed:
        if each not in on_disk:
            targets.append(Target(each, describe(each, settings)))
            continue
        folder = shared or os.path.dirname(on_disk[each])
        top, down = os.fsencode(real_path(folder)), os.fsencode(os.path.relpath(on_disk[each], folder))
        if has_link(entry := os.path.normpath(os.path.join(top, down))):
            targets.append(Target(each, Source("", "file", entry), "it is, or lies behind, a symbolic link"))
            continue
        path = name_within(top, entry) or ""
        source = structs.replace(describe(each, settings), reach=path.count("/") + 1, alone=False)
        spellings = [path, with_slashes(os.path.normpath(each))]
        excluded = any(given.covers(spelling, source.kind == "folder") for spelling in spellings)
        targets.append(Target(each, source, EXCLUDED if excluded else _among_others(source, top, path, layout)))
    return targets


def _common_folder(paths: Collection[str]) -> str:
    """Empty if they have only a drive's root in common, as no glob's matches do."""
    if len({os.path.splitdrive(path)[0] for path in paths}) > 1:
        return ""
    folder = os.path.commonpath([os.path.dirname(path) for path in paths])
    return "" if folder == os.path.dirname(folder) else folder


def _alone(typed: str, source: Source, layout: Layout) -> Target:
    name = name_of(os.path.basename(source.location))
    if source.kind == "file" and Rules(layout.in_force(source)).excludes(name):
        return Target(typed, source, EXCLUDED)
    return Target(typed, source)


def _among_others(source: Source, top: bytes, path: str, layout: Layout) -> str:
    folder = Source("", "folder", top)
    name, own = path.rpartition("/")[2], Rules(source)
    if source.location in layout.sources or own.spells_out(name):
        return ""
    if source.kind == "file" and not own.includes(name):
        return "--include does not match it"
    if holder := layout.holder(source.location):
        folder, path = layout.in_force(holder[0]), holder[1]
    return Rules(structs.replace(folder, include=() if source.include else folder.include)).objection_on_route(
        path, source.kind == "folder"
    )


def _absolute(target: str) -> str:
    return os.path.abspath(os.path.expanduser(_checked(target)))


def from_inside(patterns: tuple[str, ...], target: str) -> tuple[str, ...]:
    """People write `add docs --exclude docs/private`, as the shell completes it. That means `/private` too."""
    ways = (
        os.path.normpath(target),
        _absolute(target),
        os.path.realpath(_absolute(target)),
        os.path.basename(_absolute(target)),
    )
    starts = [composed(with_slashes(way).rstrip("/")) + "/" for way in ways]
    inner = [
        "/" + pattern[len(start) :]
        for pattern in (with_slashes(os.path.expanduser(each)) for each in in_git_syntax(patterns))
        for start in starts
        if pattern.startswith(start) and pattern != start
    ]
    return tuple(dict.fromkeys([*patterns, *inner]))


def _name_of_url(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if not parts.hostname:
        raise BadInputError(f"{url} is not a web address. Check its spelling.")
    return re.sub(r"[^\w.]+", "-", f"{parts.hostname} {parts.path}").strip("-")[:80]
