"""How a store's sources lie on disk, one inside another, and the rules that the inner ones inherit."""

import os
from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from kith.home.system.disk import real_path
from kith.ingest.sources.ignore import in_git_syntax
from kith.ingest.sources.names import name_within
from kith.ingest.sources.patterns import Patterns, seen_from, sparing
from kith.store.content.sources import Source
from kith.store.store import Store


class Place(Struct, frozen=True):
    """A source, or one file or subfolder of it."""

    source: str
    part: str = ""


class Layout:
    def __init__(self, known: Iterable[Source]) -> None:
        self.sources = {source.location: source for source in known}
        self._locations = {source.name: location for location, source in self.sources.items()}

    def put(self, source: Source) -> None:
        """Add a source, or replace the one of its name."""
        self.sources.pop(self._locations.get(source.name, b""), None)
        self.sources[source.location], self._locations[source.name] = source, source.location

    def named(self, name: str) -> Source:
        return self.sources[self._locations[name]]

    def holders(self, location: bytes) -> Iterator[tuple[Source, str]]:
        """The sources that a file or URL lies in, innermost first, each with its name there."""
        if same := self.sources.get(location):
            yield same, ""
        folder = location
        while folder != (folder := os.path.dirname(folder)):
            if (source := self.sources.get(folder)) and source.kind == "folder":
                yield source, name_within(folder, location) or ""

    def holder(self, location: bytes) -> tuple[Source, str] | None:
        return next(self.holders(location), None)

    def inside(self, location: bytes) -> list[tuple[Source, str]]:
        """The sources that lie below a folder, each with its name there."""
        return [(source, name) for source in self.sources.values() if (name := name_within(location, source.location))]

    def in_force(self, source: Source) -> Source:
        """A source with the rules of those around it added to its own."""
        for outer, down in self.holders(source.location):
            if down:
                source = inheriting(source, outer, down)
        return source


def home_of(store: Store) -> bytes:
    return os.fsencode(real_path(str(store.path.parent.parent)))


def inheriting(inner: Source, outer: Source, down: str) -> Source:
    """Exclusions add up. An inner source's own `--include` stands in for the outer one's."""
    excluded = seen_from(sparing(in_git_syntax(outer.exclude), down), down)
    return structs.replace(
        inner,
        exclude=tuple(dict.fromkeys([*excluded, *inner.exclude])),
        include=inner.include or _included(in_git_syntax(outer.include), down),
        reach=max(inner.reach, outer.reach + down.count("/") + 1),
    )


def _included(patterns: list[str], down: str) -> tuple[str, ...]:
    if Patterns(patterns).selects(down, True):  # the whole subfolder, but for what is taken back
        return ("*", *(line for line in seen_from(patterns, down) if line.startswith("!")))
    return tuple(seen_from(patterns, down))
