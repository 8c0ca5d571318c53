"""A store's sources: adding them, their rules, where they are, and removing them."""

import functools
import math
import os
from collections.abc import Sequence

from msgspec import Struct

from kith.api import folder_stores
from kith.api.consent import require_consent
from kith.api.indexing import index_places
from kith.api.locating import place_in_sources
from kith.api.parts import DEFAULT_STORE, Parts, listed
from kith.errors import BadInputError, DiskFullError, NotFoundError
from kith.ingest.indexing import IndexReport
from kith.ingest.sources import mounting
from kith.ingest.sources.addresses import without_password
from kith.ingest.sources.layout import Layout
from kith.ingest.sources.mounting import Agree, Mounted
from kith.ingest.sources.names import name_of
from kith.ingest.sources.patterns import composed
from kith.ingest.sources.targets import Settings, describe, judge, real_location
from kith.store.content import sources
from kith.support.progress import Progress, quiet
from kith.support.times import iso, parse_age

Target = str | os.PathLike[str]

_OCR_SECONDS_BEFORE_A_SEARCH = 120  # a folder of photos must not keep its first answer waiting for an hour


class SourceInfo(Struct, frozen=True):
    store: str
    name: str
    kind: sources.Kind
    location: str
    documents: int
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    replaceable: bool  # its files are there to be read again, which a feed's old entries are not
    ocr: bool
    refresh_seconds: int | None  # only a URL has it
    indexed_at: str | None  # when all of it was last looked at


class SourceList(Struct, frozen=True):
    sources: list[SourceInfo]


def add(
    parts: Parts,
    targets: Target | Sequence[Target],
    *,
    store: str = DEFAULT_STORE,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    refresh: str | None = None,
    ocr: bool | None = None,
    embed: bool = True,
    yes: bool = False,
    progress: Progress = quiet,
) -> IndexReport:
    """Add folders, files, URLs or feeds to a store, which is created if need be, and index them. Rules add up."""
    typed = [os.fspath(each) for each in ([targets] if isinstance(targets, str | os.PathLike) else targets)]
    mounted = _mount(parts, store, typed, _settings(include, exclude, refresh, ocr), yes)
    report = _index_mounted(parts, store, mounted, embed, progress)
    report.notices += folder_stores.remove_replaced(parts, store, {place.source for place in mounted.places})
    return report


def add_source(
    parts: Parts,
    target: Target,
    *,
    store: str = DEFAULT_STORE,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    refresh: str | None = None,
    ocr: bool | None = None,
    yes: bool = False,
) -> SourceInfo:
    """Add a folder, file, URL or feed without indexing it yet. `refresh` is an age, such as `6h`."""
    mounted = _mount(parts, store, [os.fspath(target)], _settings(include, exclude, refresh, ocr), yes)
    if mounted.skipped:
        raise BadInputError(f"{mounted.skipped[0].path} was not added, since {mounted.skipped[0].detail}.")
    return _find(parts, store, describe(os.fspath(target)).location)


def index_folder(
    parts: Parts, folder: Target, *, embed: bool = True, yes: bool = False, progress: Progress = quiet
) -> tuple[str, IndexReport]:
    """Index or refresh a folder in a store of its own, as `search --in` does. Returns the store's name too."""
    source = describe(os.fspath(folder))
    if source.kind == "url":
        raise BadInputError("--in takes a folder or a file. Add a web address with `kith add`.")
    store = folder_stores.store_name_for(source.location)
    folder_stores.note_use(parts, [store])
    expired = folder_stores.expire_unused(parts)
    try:
        mounted = _mount(parts, store, [os.fspath(folder)], _settings((), (), None, None), yes)
        report = _index_mounted(parts, store, mounted, embed, progress, _OCR_SECONDS_BEFORE_A_SEARCH)
    except DiskFullError as error:
        if not parts.catalogue.find(store):
            raise
        report = IndexReport(notices=[f"The folder is searched as it was last indexed. {error}"])
    report.notices += expired
    return store, report


def list_sources(parts: Parts, store: str | None = None) -> SourceList:
    """The sources of one store, or of all."""
    found = []
    for name in [store] if store else parts.catalogue.names():
        with parts.own_store(name).read() as snapshot:
            for each in sources.all_sources(snapshot.db):
                found.append(_describe(name, each, sources.count_documents(snapshot.db, each.name)))
    return SourceList(found)


def drop_rules(
    parts: Parts,
    name: str,
    patterns: Sequence[str],
    *,
    store: str | None = None,
    embed: bool = True,
    yes: bool = False,
    progress: Progress = quiet,
) -> IndexReport:
    """Take `include` or `exclude` patterns away from a source, given by its name or place, and index it."""
    source = _named(parts, store, name)
    opened = parts.own_store(source.store)
    places = mounting.drop_rules(opened, source.name, listed(patterns), _asking(parts, source.store, yes))
    return index_places(parts, {opened: places}, embed, progress)


def move_source(
    parts: Parts,
    name: str,
    place: Target,
    *,
    store: str | None = None,
    embed: bool = True,
    yes: bool = False,
    progress: Progress = quiet,
) -> IndexReport:
    """Say where a source is now, and index it. Its name and rules stay, as do its documents' ids and vectors."""
    source = _named(parts, store, name)
    opened = parts.own_store(source.store)
    places = mounting.move(opened, source.name, describe(os.fspath(place)), _asking(parts, source.store, yes))
    return index_places(parts, {opened: places}, embed, progress)


def remove_source(parts: Parts, name: str, *, store: str | None = None, dry_run: bool = False) -> SourceInfo:
    """Remove a source, given by its name or place, with its documents. The files themselves stay."""
    source = _named(parts, store, name)
    if not dry_run:
        mounting.unmount(parts.own_store(source.store), parts.identity, source.name)
    return source


def _settings(include: Sequence[str], exclude: Sequence[str], refresh: str | None, ocr: bool | None) -> Settings:
    return Settings(tuple(listed(include)), tuple(listed(exclude)), parse_age(refresh) if refresh else 0, ocr)


def _asking(parts: Parts, store: str, yes: bool) -> Agree:
    return functools.partial(require_consent, parts, store, yes)


def _mount(parts: Parts, store: str, typed: list[str], settings: Settings, yes: bool) -> Mounted:
    if store not in parts.catalogue.names():
        judge(typed, settings, Layout([]))  # a mistake must not leave an empty store behind
    opened = parts.own_or_new_store(store)
    return mounting.mount(opened, parts.identity, typed, settings, _asking(parts, store, yes))


def _index_mounted(
    parts: Parts, store: str, mounted: Mounted, embed: bool, progress: Progress, ocr_seconds: float = math.inf
) -> IndexReport:
    report = IndexReport(removed=mounted.removed, skipped=mounted.skipped, notices=mounted.notices)
    work = {parts.own_store(store): mounted.places}
    report.include(index_places(parts, work, embed, progress, ocr_seconds=ocr_seconds))
    return report


def _describe(store: str, source: sources.Source, documents: int) -> SourceInfo:
    return SourceInfo(
        store,
        source.name,
        source.kind,
        without_password(name_of(source.location)),
        documents,
        source.include,
        source.exclude,
        replaceable=source.kind != "url" and not source.unread and os.path.exists(source.location),
        ocr=source.ocr,
        refresh_seconds=source.refresh_ms // 1000 or None,
        indexed_at=iso(source.read_at) if source.read_at else None,
    )


def _find(parts: Parts, store: str, location: bytes) -> SourceInfo:
    """The source that a place belongs to."""
    with parts.own_store(store).read() as snapshot:
        source, _ = next(Layout(sources.all_sources(snapshot.db)).holders(location))
        return _describe(store, source, sources.count_documents(snapshot.db, source.name))


def _named(parts: Parts, store: str | None, address: str) -> SourceInfo:
    stores, name = place_in_sources(parts, address, listed(store))
    store = stores[0] if stores else DEFAULT_STORE
    known = list_sources(parts, store).sources
    places = (name, name_of(real_location(name)), name_of(os.path.abspath(os.path.expanduser(name))))
    matches = [each for each in known if each.name == name.strip("/")]
    matches += [each for each in known if composed(each.name) == composed(name.strip("/")) or each.location in places]
    if not matches:
        raise NotFoundError(f"There is no source {name} in the store {store}. See `kith source list`.")
    return matches[0]
