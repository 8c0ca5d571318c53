"""Adds sources, changes their rules and removes them. Rules add up: nothing here drops one unless that is the request.

Each change says what it would let into the store, before it commits, so that the owner of a shared store is asked.
"""

import itertools
import os
from collections.abc import Callable, Collection, Sequence

from msgspec import Struct, structs

from kith.errors import NotFoundError
from kith.ingest.sources import moving
from kith.ingest.sources.addresses import without_password
from kith.ingest.sources.ignore import EXCLUDED, Rules, checked_patterns
from kith.ingest.sources.layout import Layout, Place, home_of, inheriting
from kith.ingest.sources.names import name_of
from kith.ingest.sources.patterns import literal
from kith.ingest.sources.targets import Settings, Target, from_inside, judge
from kith.store.content import documents, sources
from kith.store.content.sources import Skip, Source
from kith.store.store import Snapshot, Store
from kith.store.writing.editor import editing
from kith.support.wording import first_few
from kith_protocol.keys import Identity

DEFAULT_REFRESH_MS = 3_600_000

_NAMED_IN_A_QUESTION = 5

# Is told what would join the store, in words and by the sources' names, and raises to refuse it.
Agree = Callable[[str, Collection[str]], None]


class Mounted(Struct):
    places: list[Place] = []  # what must now be read
    removed: int = 0  # the documents of sources that a new `--exclude` covers
    skipped: list[Skip] = []  # targets that the rules leave out
    notices: list[str] = []


def mount(store: Store, identity: Identity, typed: Sequence[str], settings: Settings, agree: Agree) -> Mounted:
    """Add places to a store: all of them, or none."""
    with store.write() as snapshot:
        mounting = _Mounting(snapshot, settings)
        for target in judge(typed, settings, mounting.layout):
            mounting.add(target)
        if joining := mounting.joining:
            agree(first_few(list(joining.values()), _NAMED_IN_A_QUESTION), joining)
    result = mounting.result
    result.removed = sum(unmount(store, identity, name) for name in mounting.excluded)
    result.places = [place for place in result.places if place.source not in mounting.excluded]
    if result.skipped and len(typed) > 1:
        result.notices.append("Some of what you named is left out. To add one all the same, name it alone.")
    return result


def drop_rules(store: Store, name: str, patterns: Sequence[str], agree: Agree) -> list[Place]:
    """Take patterns out of a source's `--include` and `--exclude`. Returns what must now be read."""
    dropped = checked_patterns(patterns)
    with store.write() as snapshot:
        old, layout = sources.require(snapshot.db, name), Layout(sources.all_sources(snapshot.db))
        include, exclude = checked_patterns(old.include), checked_patterns(old.exclude)
        if unknown := [pattern for pattern in dropped if pattern not in include + exclude]:
            raise NotFoundError(f"/{name} has no rule {unknown[0]!r}. See `kith source list`.")
        spellings = from_inside(dropped, os.fsdecode(old.location))
        new = structs.replace(
            old,
            include=tuple(pattern for pattern in include if pattern not in spellings),
            exclude=tuple(pattern for pattern in exclude if pattern not in spellings),
            screened=0,  # an --include may have spelled out the name of some credentials
        )
        if _admits_more(old, new):
            agree(f"what {', '.join(dropped)} left out of {_shown(old)}", [name])
        return _change_rules(snapshot, layout, new)


def move(store: Store, name: str, to: Source, agree: Agree) -> list[Place]:
    """Say where a source is now. Returns what must be read."""
    with store.write() as snapshot:
        source, layout = sources.require(snapshot.db, name), Layout(sources.all_sources(snapshot.db))
        moved = moving.move(snapshot.db, layout, source, to)
        if to.location != source.location:
            agree(_shown(to), [each.name for each in moved])
        return [*(Place(each.name) for each in moved), *_taken_over(layout, to.location)]


def unmount(store: Store, identity: Identity, name: str) -> int:
    """Remove a source and its documents, and count them. The files themselves are never touched."""
    removed = 0
    with store.write() as snapshot:  # so that, if this is cut off, indexing would read the files again
        sources.doubt_files(snapshot.db, name)
    while True:
        with editing(store, identity) as editor:
            numbers = documents.numbers_of_source(editor.snapshot, name, 500)
            for number in numbers:
                editor.remove(number)
            if not numbers:
                _bequeath(editor.snapshot, name)
                sources.remove(editor.snapshot.db, name)
                return removed
        removed += len(numbers)


def keep_rules(restored: Snapshot, today: Sequence[Source]) -> list[str]:
    """Give a store from a backup the rules that its sources have today, or it would read what was excluded since.

    Returns the names of its sources that have been removed since.
    """
    before, removed = sources.all_sources(restored.db), []
    by_place, old_places = {each.location: each for each in today}, {each.location for each in before}
    moved = {each.name: each for each in today if each.location not in old_places}
    for old in before:
        if now := by_place.get(old.location) or moved.get(old.name):
            sources.save(restored.db, structs.replace(now, name=old.name, screened=old.screened))
        else:
            removed.append(old.name)
    layout = Layout(sources.all_sources(restored.db))
    for inner in today:
        if inner.location not in layout.sources and layout.holder(inner.location):  # it may be stricter than its holder
            sources.save(restored.db, structs.replace(inner, name=_free_name(restored, inner.name)))
    return removed


def _bequeath(snapshot: Snapshot, name: str) -> None:
    """Removing a source must let nothing in: those inside keep its rules, and the one around does not take it over."""
    if not (source := sources.find(snapshot.db, name)):
        return
    layout = Layout(sources.all_sources(snapshot.db))
    for inner, down in layout.inside(source.location):
        sources.save(snapshot.db, inheriting(inner, layout.in_force(source), down))
    for outer, down in list(layout.holders(source.location))[1:2]:
        sources.save(snapshot.db, structs.replace(outer, exclude=_merged(outer.exclude, [literal(down)])))


class _Mounting:
    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        self.layout = Layout(sources.all_sources(snapshot.db))
        self.result = Mounted()
        self.joining: dict[str, str] = {}  # by source
        self.excluded: set[str] = set()
        self._snapshot, self._settings = snapshot, settings
        self._home = home_of(snapshot.store)
        self._vanished = moving.vanished(self.layout)

    def add(self, target: Target) -> None:
        new = target.source
        if new.location == self._home:
            target = structs.replace(target, objection="it is kith's own home")
        if target.objection:
            self._leave_out(target)
            return
        self._follow_moves(new)
        holder = self.layout.holder(new.location)
        if holder and not holder[1]:
            self._add_again(holder[0], new)
        elif holder and self._settings == Settings() and self._admits(*holder, new):
            self.result.places.append(Place(holder[0].name, holder[1]))
        else:
            self._add_new(new, holder)
        excluded = Rules(new)
        for inner, down in self.layout.inside(new.location) if new.exclude else ():
            if excluded.excludes(down, inner.kind == "folder"):
                self._exclude(inner)

    def _leave_out(self, target: Target) -> None:
        self.result.skipped.append(Skip(name_of(target.typed), "ignored", target.objection))
        if target.objection == EXCLUDED and (same := self.layout.sources.get(target.source.location)):
            self._exclude(same)

    def _exclude(self, source: Source) -> None:
        self.excluded.add(source.name)
        self.result.notices.append(f"The source /{source.name} was removed, since --exclude covers it.")

    def _follow_moves(self, new: Source) -> None:
        for gone in self._vanished if new.kind != "url" else ():
            waits = self.layout.sources.get(gone.location) == gone  # it has not moved along with another
            location = moving.new_location(self._snapshot.db, gone, new) if waits else None
            if location and location not in self.layout.sources:
                to = structs.replace(gone, location=location)
                self.result.places += [
                    Place(each.name) for each in moving.move(self._snapshot.db, self.layout, gone, to)
                ]
                self.result.notices.append(f"/{gone.name} has moved from {_shown(gone)} to {_shown(to)}.")
                self.joining[to.name] = _shown(to)

    def _add_again(self, old: Source, given: Source) -> None:
        new = structs.replace(
            old,
            kind=given.kind,
            include=_merged(old.include, given.include),
            exclude=_merged(old.exclude, given.exclude),
            refresh_ms=given.refresh_ms or old.refresh_ms,
            due_at=0 if given.refresh_ms else old.due_at,
            alone=old.alone or given.alone,
            ocr=old.ocr if self._settings.ocr is None else self._settings.ocr,
        )
        was_ignored = new.alone != old.alone and any(skip.reason == "ignored" for skip in old.unread)
        if _admits_more(self.layout.in_force(old), self.layout.in_force(new)) or was_ignored:
            self.joining[old.name] = f"more of {_shown(old)}"
        if new.ocr != old.ocr:  # reading its files again finds their scans, or drops what was recognised in them
            sources.doubt_files(self._snapshot.db, old.name)
        self.result.places += [Place(old.name)] if new == old else _change_rules(self._snapshot, self.layout, new)

    def _add_new(self, new: Source, holder: tuple[Source, str] | None) -> None:
        new = structs.replace(new, name=_free_name(self._snapshot, new.name))
        if new.kind == "url":
            new = structs.replace(new, refresh_ms=new.refresh_ms or DEFAULT_REFRESH_MS)
        if holder and self._settings.ocr is None:
            new = structs.replace(new, ocr=holder[0].ocr)
        self.joining[new.name] = _shown(new)
        self.result.places += _change_rules(self._snapshot, self.layout, new) + _taken_over(self.layout, new.location)

    def _admits(self, outer: Source, down: str, new: Source) -> bool:
        return not Rules(self.layout.in_force(outer)).objection_on_route(down, new.kind == "folder")


def _free_name(snapshot: Snapshot, wanted: str) -> str:
    def is_free(name: str) -> bool:
        taken = documents.at_path(snapshot, f"/{name}") or documents.under(snapshot, f"/{name}", "", 1)
        return not taken and not sources.find(snapshot.db, name)

    return next(filter(is_free, itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))))


def _change_rules(snapshot: Snapshot, layout: Layout, source: Source) -> list[Place]:
    """Save a source. It must be read again, and so must those inside it, which inherit its rules."""
    old = sources.find(snapshot.db, source.name)
    only_excludes = old and old.include == source.include and not _admits_more(old, source)
    sources.save(snapshot.db, source)
    layout.put(source)
    inside = layout.inside(source.location) if source.kind == "folder" else []
    affected = [source, *(inner for inner, _ in inside)]
    for each in affected:
        if only_excludes:
            sources.doubt_holders_of_excluded(snapshot.db, each.name, Rules(layout.in_force(each)).excludes)
        else:
            sources.doubt_screened_files(snapshot.db, each.name)
    return [Place(each.name) for each in affected]


def _taken_over(layout: Layout, location: bytes) -> list[Place]:
    """The part of an outer source whose files now belong to the source at this place."""
    return [Place(outer.name, down) for outer, down in list(layout.holders(location))[1:2]]


def _merged(old: Sequence[str], given: Sequence[str]) -> tuple[str, ...]:
    """The last pattern that matches decides, so one that is given again goes to the end."""
    return (*(pattern for pattern in old if pattern not in given), *given)


def _admits_more(old: Source, new: Source) -> bool:
    """Whether a change of settings may let in anything that was left out."""
    if new.kind != old.kind or (new.ocr and not old.ocr):
        return True
    if old.include:
        included = not new.include or not _only_narrows(old.include, new.include, narrowing="!")
    else:  # a first --include narrows, except that a name which it spells out overrides the default rules
        included = any(not set(part) & set("*?[") for glob in new.include for part in glob.split("/") if part)
    return included or not _only_narrows(old.exclude, new.exclude, narrowing="")


def _only_narrows(old: Sequence[str], new: Sequence[str], narrowing: str) -> bool:
    """`narrowing` is how a pattern that leaves files out begins: with nothing in --exclude, with `!` in --include."""

    def split(patterns: Sequence[str]) -> list[tuple[str, set[str]]]:
        """Each pattern that lets files in, with the later ones that overrule it. The first entry stands for none."""
        entries: list[tuple[str, set[str]]] = [("", set())]
        for pattern in patterns:
            if pattern.startswith("!") == bool(narrowing):
                for _, later in entries:
                    later.add(pattern)
            else:
                entries.append((pattern, set()))
        return entries

    before = dict(split(old))
    return all(pattern in before and later >= before[pattern] for pattern, later in split(new))


def _shown(source: Source) -> str:
    return without_password(name_of(os.fsdecode(source.location)))
