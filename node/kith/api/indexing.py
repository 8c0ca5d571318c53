"""Indexing: bringing sources up to date, and what was left out."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct

from kith.api.consent import require_consent
from kith.api.parts import Parts, listed
from kith.api.stores import embed_waiting
from kith.errors import KithError, NotFoundError
from kith.ingest.indexing import IndexReport, read_sources
from kith.ingest.sources.addresses import places_at
from kith.ingest.sources.layout import Place
from kith.ingest.sources.passes import Pass
from kith.store.content import sources
from kith.store.content.sources import WAITING, Skip
from kith.store.store import Store
from kith.support.progress import Progress, quiet

_WAITING_NAMED = 3


class SkipList(Struct, frozen=True):
    skipped: list[Skip]


def index(
    parts: Parts,
    path: str | os.PathLike[str] | None = None,
    *,
    stores: Sequence[str] | None = None,
    rebuild: bool = False,
    embed: bool = True,
    yes: bool = False,
    progress: Progress = quiet,
) -> IndexReport:
    """Bring every source up to date, or only what lies at `path`. `rebuild` reads and embeds it all again.

    `yes` lets in what waits for consent in shared stores, as `approve` does.
    """
    work: dict[Store, list[Place]] = {}
    report, names = IndexReport(), listed(stores) or parts.catalogue.names()
    for opened in map(parts.own_store, names):
        try:
            places = places_at(opened, os.fspath(path) if path else None)
        except KithError as error:  # one damaged store does not stop the others
            if len(names) == 1:
                raise
            report.include(IndexReport(skipped=[Skip(opened.name, "unreadable", str(error))], notices=[str(error)]))
            continue
        if places or not path:
            work[opened] = places
    if path and not work:
        raise NotFoundError(f"{os.fspath(path)} is not in any source. Add it with `kith add`.")
    report.include(index_places(parts, work, embed, progress, rebuild=rebuild, agreed=yes))
    return report


def approve(
    parts: Parts, store: str, *, embed: bool = True, yes: bool = False, progress: Progress = quiet
) -> IndexReport:
    """Let the files that wait join a shared store: those that an older kith left out, and this one can index."""
    if waiting := [skip.path for skip in skipped(parts, store).skipped if skip.reason == WAITING]:
        more = f" and {len(waiting) - _WAITING_NAMED:,} more" if len(waiting) > _WAITING_NAMED else ""
        require_consent(parts, store, yes, f"what was left out until now: {', '.join(waiting[:_WAITING_NAMED])}{more}")
    return index(parts, stores=[store], embed=embed, yes=yes, progress=progress)


def skipped(parts: Parts, store: str) -> SkipList:
    """The files of a store's sources that are left out, and why."""
    with parts.own_store(store).read() as snapshot:
        unread = [skip for source in sources.all_sources(snapshot.db) for skip in source.unread]
        return SkipList(unread + sources.skips(snapshot.db))


def read_places(
    parts: Parts,
    store: Store,
    places: Sequence[Place],
    progress: Progress = quiet,
    *,
    rebuild: bool = False,
    agreed: bool = False,
) -> IndexReport:
    """Read text, and embed nothing. `agreed` is the owner's own answer: nothing that runs unasked may give it."""
    readers = [] if agreed else parts.readers(store.name)
    report = read_sources(store, parts.identity, places, Pass(bool(readers), rebuild, progress))
    if report.waiting:
        report.notices.append(
            f"In {store.name}, files that were left out before now wait for your consent ({report.waiting:,}), since "
            f"it is shared with {', '.join(readers)}. Let them in with `kith approve {store.name}`."
        )
    return report


def index_places(
    parts: Parts,
    work: Mapping[Store, Sequence[Place]],
    embed: bool,
    progress: Progress,
    *,
    rebuild: bool = False,
    agreed: bool = False,
) -> IndexReport:
    report = IndexReport()
    progress("reading", 0, 0)
    for store, places in work.items():
        report.include(read_places(parts, store, places, progress, rebuild=rebuild, agreed=agreed))
    for store in work if embed else ():
        report.include(embed_waiting(parts, store, progress))
    return report
