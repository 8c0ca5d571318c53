"""Indexes a store's sources: text first, so that it can be searched at once, then vectors, and then OCR."""

import os
from collections.abc import Sequence

from msgspec import Struct, structs

from kith.home.locks import turn
from kith.ingest.sources.ignore import Rules, is_dependency
from kith.ingest.sources.layout import Layout, Place, home_of
from kith.ingest.sources.moving import follow_inner_moves
from kith.ingest.sources.passes import Pass
from kith.store.content import sources
from kith.store.content.sources import WAITING, Skip, Source
from kith.store.store import Store
from kith.support.times import now_ms
from kith_protocol.keys import Identity


class IndexReport(Struct):
    """Counts are of documents. `skipped` lists all that is left out, whether this run or an earlier one met it."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: list[Skip] = []
    embedded: int = 0  # chunks that were given a vector
    notices: list[str] = []
    waiting: int = 0  # those of `skipped` that join a shared store once its owner agrees
    recognised: int = 0  # scanned pages and images that OCR looked at

    def include(self, other: "IndexReport") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))


def read_sources(store: Store, identity: Identity, places: Sequence[Place], how: Pass) -> IndexReport:
    """Bring these places up to date. The parts of one source are read together, so a move between them is seen."""
    report, wanted = IndexReport(), dict[str, list[str]]()
    for place in dict.fromkeys(places):
        wanted.setdefault(place.source, []).append(place.part)
    with turn(store.path, "reading", how.progress):
        with store.read() as snapshot:
            layout = Layout(sources.all_sources(snapshot.db))
            chosen = [sources.require(snapshot.db, name) for name in wanted]
        for source in chosen:
            follow_inner_moves(store, source, outermost(wanted[source.name]), layout)
        _mark_dependencies(store, layout)
        avoid = places_to_avoid(store, layout)
        learnt: list[Source] = []
        try:
            for source in (layout.in_force(layout.named(name)) for name in wanted):
                found, after = _read_source(store, identity, source, outermost(wanted[source.name]), avoid, how)
                report.include(found)
                if after != source:
                    learnt.append(after)
        finally:
            _record(store, learnt)
        tend_keywords(store)
    return report


def places_to_avoid(store: Store, layout: Layout) -> set[bytes]:
    """A source leaves out the others that lie inside it, and the home, which holds the node's key and token."""
    return {home_of(store), *layout.sources}


def outermost(parts: Sequence[str]) -> list[str]:
    """Those files and folders that lie in none of the others."""
    every = set(parts)

    def is_covered(part: str) -> bool:
        folder = part.rpartition("/")[0]
        return bool(part) and (folder in every or is_covered(folder))

    return sorted(part for part in every if not is_covered(part))


def tend_keywords(store: Store) -> None:
    state = store.state()
    if state.next_chunk - state.packed_below > 500 + state.chunks // 20:
        from kith.store.keyword_index.postings import repack

        repack(store)


def _mark_dependencies(store: Store, layout: Layout) -> None:
    """kith 0.1 made a source of each match of `proj/*`. A node_modules beside other sources was not named alone."""
    for source in [each for each in layout.sources.values() if each.kind == "folder" and each.alone]:
        if source.agreed or source.read_at or not is_dependency(source.location):
            continue
        folder = os.path.dirname(source.location)
        if any(other != source.location and os.path.dirname(other) == folder for other in layout.sources):
            with store.write() as snapshot:
                marked = structs.replace(sources.require(snapshot.db, source.name), alone=False)
                sources.save(snapshot.db, marked)
            layout.put(marked)


def _read_source(
    store: Store, identity: Identity, source: Source, parts: list[str], avoid: set[bytes], how: Pass
) -> tuple[IndexReport, Source]:
    """Also returns the source as it now stands."""
    from kith.ingest.pipeline import credentials
    from kith.ingest.pipeline.intake import Intake
    from kith.ingest.sources.files import refresh_files

    intake = Intake(store, identity, source, Rules(source), how.rebuild, how.audience)
    began, whole = now_ms(), parts == [""]
    if whole and source.screened < credentials.VERSION:
        intake.screen_stored()
    if source.kind == "url":
        from kith.ingest.sources.fetch import Fetcher
        from kith.ingest.sources.web import refresh_url

        after = refresh_url(store, source, intake, Fetcher(), how)
    else:
        after = refresh_files(store, source, intake, parts, avoid, how)
    if whole:
        agreed = source.agreed or not how.shared
        after = structs.replace(after, agreed=agreed, screened=credentials.VERSION, read_at=began)
    with store.read() as snapshot:
        skipped = [*after.unread, *(skip for part in parts for skip in sources.skips(snapshot.db, source.name, part))]
        held = sum(sources.count_documents(snapshot.db, source.name, part) for part in parts)
    tally = intake.tally
    report = IndexReport(
        tally.added,
        tally.updated,
        tally.removed,
        unchanged=max(held - tally.added - tally.updated, 0),
        skipped=skipped,
        notices=[f"{skip.path} cannot be read: {skip.detail}." for skip in after.unread if skip.reason == "unreadable"],
        waiting=sum(1 for skip in skipped if skip.reason == WAITING),
    )
    return report, after if whole else structs.replace(after, unread=source.unread)


def _record(store: Store, learnt: Sequence[Source]) -> None:
    """Save what a pass found out, and nothing else: the user may have changed the sources' settings meanwhile."""
    if not learnt:
        return
    findings = ("due_at", "retry_at", "mounts", "unread", "identities", "agreed", "screened", "read_at")
    with store.write() as snapshot:
        for after in learnt:
            if (now := sources.find(snapshot.db, after.name)) and now.location == after.location:
                sources.save(snapshot.db, structs.replace(now, **{name: getattr(after, name) for name in findings}))
