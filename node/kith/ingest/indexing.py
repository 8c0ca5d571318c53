"""Indexes a store's sources: text first, so that it can be searched at once, and vectors afterwards."""

import os
from collections.abc import Sequence

from msgspec import Struct, structs

from kith.home.locks import turn
from kith.ingest.pipeline.intake import Intake
from kith.ingest.sources.files import refresh_files
from kith.store.content import sources
from kith.store.content.sources import Skip, Source
from kith.store.store import Store
from kith.support.progress import Progress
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

    def include(self, other: "IndexReport") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))


def read_sources(
    store: Store, identity: Identity, places: Sequence[tuple[str, str]], rebuild: bool, progress: Progress
) -> IndexReport:
    """`places` are sources' names, each with the one file or subfolder to read, or "" for all of it."""
    report = IndexReport()
    with turn(store.path, "reading", progress):
        for name, under in places:
            report.include(_read_source(store, identity, name, under, rebuild, progress))
        tend_keywords(store)
    return report


def tend_keywords(store: Store) -> None:
    state = store.state()
    if state.next_chunk - state.packed_below > 500 + state.chunks // 20:
        from kith.store.keyword_index.postings import repack

        repack(store)


def _read_source(
    store: Store, identity: Identity, name: str, under: str, rebuild: bool, progress: Progress
) -> IndexReport:
    with store.read() as snapshot:
        source, others = sources.require(snapshot.db, name), sources.all_sources(snapshot.db)
    intake = Intake(store, identity, name, rebuild)
    if source.kind == "url":
        from kith.ingest.sources.fetch import Fetcher
        from kith.ingest.sources.web import refresh_url

        after, unread = refresh_url(store, source, intake, Fetcher(), rebuild, progress)
    else:
        home = os.fsencode(os.path.realpath(store.path.parent.parent))  # it holds the node's key and token
        avoid = [home, *(other.location for other in others)]
        after, unread = refresh_files(store, source, intake, under, avoid, rebuild, progress)
    _record(store, source, after if under else structs.replace(after, unread=tuple(unread)))
    with store.read() as snapshot:
        skipped = unread + sources.skips(snapshot.db, name, under)
    notices = [f"{skip.path} cannot be read: {skip.detail}." for skip in unread]
    return IndexReport(*structs.astuple(intake.tally), skipped=skipped, notices=notices)  # type: ignore[misc]


def _record(store: Store, before: Source, after: Source) -> None:
    if after != before:
        with store.write() as snapshot:
            if now := sources.find(snapshot.db, after.name):
                sources.save(snapshot.db, structs.replace(after, include=now.include, exclude=now.exclude))
