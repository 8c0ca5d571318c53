"""A note's versions: listing and comparing them, and which are kept. `path` is any address."""

from msgspec import Struct, structs

from kith.api.locating import existing_note, locate_note
from kith.api.parts import Parts, listed
from kith.errors import BadInputError, ConflictError
from kith.notes import retention, writing
from kith.notes.unified_diff import make_diff
from kith.store.content import versions as version_rows
from kith.support.times import iso


class NoteVersion(Struct, frozen=True):
    version: int
    written_at: str
    size: int


class History(Struct, frozen=True):
    store: str
    path: str
    id: str
    retention: str
    deleted: bool
    versions: list[NoteVersion]


class Removal(Struct, frozen=True):
    store: str
    paths: list[str]
    versions: int  # how many versions are, or would be, gone for good


class Difference(Struct, frozen=True):
    diff: str


def versions(parts: Parts, path: str, *, store: str | None = None) -> History:
    """The versions of a note that are kept, oldest first."""
    opened, reference = locate_note(parts, path, listed(store))
    with opened.read() as snapshot:
        note = writing.require(snapshot, reference, deleted=True)
        kept = [
            NoteVersion(each.number, iso(each.written), each.size) for each in version_rows.history(snapshot, note.id)
        ]
        policy = note.retention or snapshot.state.retention or retention.KEEP_ALL
    return History(opened.name, note.path, note.id, policy, bool(note.deleted), kept)


def diff(parts: Parts, path: str, old: int, new: int | None = None, *, store: str | None = None) -> Difference:
    """A unified diff from one version of a note to another, or to the latest."""
    opened, reference = locate_note(parts, path, listed(store))
    with opened.read() as snapshot:
        note = writing.require(snapshot, reference, deleted=True)
        before, after = (writing.content_of(snapshot, note, each).body.decode() for each in (old, new))
    return Difference(make_diff(before, after, (f"version {old}", f"version {new}" if new else "latest")))


def retain(
    parts: Parts,
    path: str,
    *,
    store: str | None = None,
    keep_all: bool = False,
    keep_last: int | None = None,
    keep_within: str | None = None,
) -> History:
    """Set which versions a note keeps from its next write on. With no rule, it follows its store again."""
    opened, reference = existing_note(parts, path, store)
    kept = retention.policy(keep_all, keep_last, keep_within) or ""
    with opened.write() as snapshot:
        version_rows.save(snapshot, structs.replace(writing.require(snapshot, reference), retention=kept))
    return versions(parts, reference, store=opened.name)


def prune(
    parts: Parts, path: str, *, store: str | None = None, keep_last: int | None = None, keep_within: str | None = None
) -> Removal:
    """Remove a note's older versions, once. The latest always stays."""
    opened, reference = existing_note(parts, path, store)
    if not (kept := retention.policy(False, keep_last, keep_within)):
        raise BadInputError("Say what to keep, with --keep-last or --keep-within.")
    with opened.write() as snapshot:
        note = writing.require(snapshot, reference, deleted=True)
        gone = retention.expired(kept, version_rows.history(snapshot, note.id))
        version_rows.remove(snapshot, note.id, gone)
    return Removal(opened.name, [note.path], len(gone))


def remove_version(parts: Parts, path: str, version: int, *, store: str | None = None) -> Removal:
    """Remove one earlier version of a note."""
    opened, reference = existing_note(parts, path, store)
    with opened.write() as snapshot:
        note = writing.require(snapshot, reference, deleted=True)
        writing.content_of(snapshot, note, version)
        if version == version_rows.latest(snapshot, note.id):
            raise ConflictError("That is the latest version. Write a newer one first, or delete the note.")
        version_rows.remove(snapshot, note.id, [version])
    return Removal(opened.name, [note.path], 1)
