"""Indexing: bringing sources up to date, and what was left out."""

import math
import os
from collections.abc import Mapping, Sequence

from msgspec import Struct

from kith.access.overview import audience_of, readers_of
from kith.api import folder_stores
from kith.api.consent import require_consent
from kith.api.locating import place_in_sources
from kith.api.parts import Parts, listed
from kith.api.stores import embed_waiting
from kith.errors import KithError, ModelError, NotFoundError
from kith.ingest.indexing import IndexReport, read_sources
from kith.ingest.sources.addresses import places_at
from kith.ingest.sources.layout import Place
from kith.ingest.sources.passes import Pass
from kith.peers.originals.offering import sign_offered
from kith.store.content import scans, sources
from kith.store.content.sources import WAITING, Skip
from kith.store.store import Store
from kith.store.writing.audience import Audience
from kith.support.progress import Progress, quiet
from kith.support.wording import first_few

_WAITING_NAMED = 10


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
    if path:
        stores, path = place_in_sources(parts, os.fspath(path), listed(stores))
    folder_stores.note_use(parts, listed(stores))
    report = IndexReport(notices=folder_stores.expire_unused(parts))
    names = listed(stores) or parts.catalogue.names()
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
    """Let the files that wait join a shared store: `skipped` lists them, each with why it waits."""
    if waiting := [skip.path for skip in skipped(parts, store).skipped if skip.reason == WAITING]:
        require_consent(parts, store, yes, f"what was left out until now: {first_few(waiting, _WAITING_NAMED)}")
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
    id = parts.identify(store).id

    def audience() -> Audience:
        return Audience() if agreed else audience_of(parts.book, id)

    report = read_sources(store, parts.identity, places, Pass(bool(audience().readers), audience, rebuild, progress))
    sign_offered(parts.network, store, progress)
    if report.waiting:
        readers = ", ".join(readers_of(parts.book, id))
        report.notices.append(
            f"{store.name} is shared with {readers}, so some files wait for your consent. "
            f"`kith status --skipped` says why, and `kith approve {store.name}` lets them in."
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
    ocr_seconds: float = math.inf,
) -> IndexReport:
    """The stages in turn, each for all the stores: text, so that it can be searched at once, then vectors, then OCR."""
    progress("reading", 0, 0)
    reports = {
        store: read_places(parts, store, places, progress, rebuild=rebuild, agreed=agreed)
        for store, places in work.items()
    }
    for store in work if embed else ():
        reports[store].include(embed_waiting(parts, store, progress))
    whole = IndexReport()
    for store, report in reports.items():
        if recognise_places(parts, store, work[store], report, embed, progress, ocr_seconds):
            report.notices.append(f"Some scans and images are not read yet. Finish with `kith index -s {store.name}`.")
        whole.include(report)
    return whole


def recognise_places(
    parts: Parts,
    store: Store,
    places: Sequence[Place] | None,
    report: IndexReport,
    embed: bool,
    progress: Progress,
    patience: float = math.inf,
) -> bool:
    """Run OCR on what waits in these places, or anywhere, and amend `report`. Returns whether there is more to do."""
    with store.read() as snapshot:
        if not scans.count_unfinished(snapshot.db):
            return False
    from kith.ingest.ocr.stage import Stage

    def read_again(files: list[Place]) -> None:
        before = set(_skips_of(store, files))
        again = read_places(parts, store, files)
        # Its documents were counted when their names or their real text came in.
        report.skipped = [skip for skip in report.skipped if skip not in before] + _skips_of(store, files)
        report.removed += again.removed
        if embed:
            embedded = embed_waiting(parts, store, progress)
            report.embedded += embedded.embedded
            report.notices += [notice for notice in embedded.notices if notice not in report.notices]

    others = [other for name in parts.catalogue.names() if name != store.name and (other := parts.catalogue.find(name))]
    stage = Stage(store, others, parts.config.providers, read_again)
    try:
        return stage.run(places, progress, patience)
    except ModelError as error:
        report.notices.append(f"The scans and images of {store.name} are found by name alone for now. {error}")
        return False
    finally:
        report.recognised += stage.recognised


def _skips_of(store: Store, places: Sequence[Place]) -> list[Skip]:
    with store.read() as snapshot:
        return [skip for place in places for skip in sources.skips(snapshot.db, place.source, place.part)]
