"""The notes that were written last."""

from collections.abc import Sequence

from msgspec import Struct

from kith.api.parts import Parts, listed
from kith.errors import BadInputError
from kith.store.content import documents, versions
from kith.store.content.draft import title_of
from kith.support.times import iso

MOST_RECENT = 10_000


class RecentNote(Struct, frozen=True):
    store: str
    path: str
    title: str
    version: int
    written_at: str


class RecentNotes(Struct, frozen=True):
    notes: list[RecentNote]
    next: int | None  # give it as `offset` for more


def recent_notes(
    parts: Parts, *, store: str | Sequence[str] | None = None, limit: int = 20, offset: int = 0
) -> RecentNotes:
    """The notes of one's own stores, by when they were last written, newest first."""
    end = offset + limit
    if limit < 1 or offset < 0 or end > MOST_RECENT:
        raise BadInputError(f"Ask for 1 or more of the latest {MOST_RECENT:,} notes.")
    found: list[tuple[int, RecentNote]] = []
    for name in listed(store) or parts.catalogue.names():
        with parts.own_store(name).read() as snapshot:
            for id, latest in versions.last_written(snapshot, end + 1):
                if stored := documents.with_id(snapshot, id):
                    record = stored.record
                    note = RecentNote(name, record.path, title_of(record), latest.number, iso(latest.written))
                    found.append((latest.written, note))
    found.sort(key=lambda each: -each[0])
    return RecentNotes([note for _, note in found[offset:end]], end if len(found) > end else None)
