"""Writing notes, and their versions.

A write is durable once its method returns. With `prune` false, it removes no version, whatever the retention.
"""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, structs

from kith.api.parts import DEFAULT_STORE, Parts, listed
from kith.api.stores import embed_waiting
from kith.errors import BadInputError, ConflictError, ModelError, NotFoundError
from kith.ingest.indexing import tend_keywords
from kith.ingest.pipeline.embedding import embed_document
from kith.notes import dumps, edits, retention, writing
from kith.notes.dumps import Entry, LoadReport
from kith.notes.unified_diff import apply_diff, make_diff
from kith.notes.writing import Written
from kith.search.verify import verify
from kith.store.content import versions as version_rows
from kith.store.content.paths import note_path, rooted
from kith.store.content.versions import Content, Note
from kith.store.store import Snapshot, Store
from kith.store.writing.editor import editing
from kith.support.progress import Progress, quiet
from kith.support.times import iso
from kith_protocol.codec import from_base64

Change = Callable[[Snapshot], tuple[Note | None, Content]]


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


def put(
    parts: Parts,
    path: str,
    body: str,
    *,
    store: str = DEFAULT_STORE,
    tags: Sequence[str] | None = None,
    meta: Mapping[str, str | list[str]] | None = None,
    refs: Sequence[str] | None = None,
    ref_ids: Sequence[str] | None = None,
    cite: object = None,
    type: str | None = None,
    if_version: int | None = None,
    embed: bool = True,
    prune: bool = True,
) -> Written:
    """Write a note. What is not named stays as it was. `cite` takes citations, whose proofs the note keeps."""
    cited = _proofs_of(parts, cite)
    links = [*map(rooted, listed(refs)), *(f"id:{id}" for id in listed(ref_ids))]
    fresh = Content(note_path(path), body.encode(), type or writing.type_of(path))
    writing.check(fresh)

    def change(snapshot: Snapshot) -> tuple[Note | None, Content]:
        note = writing.find(snapshot, fresh.path, deleted=True)
        writing.expect_version(snapshot, note, if_version)
        old = writing.content_of(snapshot, note) if note and not note.deleted else fresh
        return note, Content(
            fresh.path,
            fresh.body,
            type or old.type,
            old.tags if tags is None else tuple(filter(None, (tag.strip().removeprefix("#") for tag in listed(tags)))),
            old.metadata if meta is None else dict(meta),
            old.refs if refs is None and ref_ids is None else tuple(links),
            () if cite == [] else tuple(dict.fromkeys([*old.cited, *cited])),
        )

    return _write(parts, parts.own_or_new_store(store), change, embed, prune)


def patch(
    parts: Parts,
    path: str,
    diff: str,
    *,
    store: str = DEFAULT_STORE,
    check: bool = False,
    if_version: int | None = None,
    embed: bool = True,
    prune: bool = True,
) -> Written:
    """Apply a unified diff exactly, or not at all. With `check`, only find out whether it would apply."""

    def change(snapshot: Snapshot) -> tuple[Note, Content]:
        note = writing.require(snapshot, path)
        writing.expect_version(snapshot, note, if_version)
        old = writing.content_of(snapshot, note)
        return note, structs.replace(old, body=apply_diff(old.body.decode(), diff).encode())

    if not check:
        return _write(parts, parts.own_store(store), change, embed, prune)
    with parts.own_store(store).read() as snapshot:
        note, content = change(snapshot)
        writing.check(content)
        return Written(store, note.path, note.id, version_rows.latest(snapshot, note.id))


def edit(
    parts: Parts,
    path: str,
    old: str,
    new: str,
    *,
    store: str = DEFAULT_STORE,
    cite: object = None,
    if_version: int | None = None,
    embed: bool = True,
    prune: bool = True,
) -> Written:
    """Replace `old`, which must stand in the note exactly once, with `new`."""
    cited = _proofs_of(parts, cite)

    def change(snapshot: Snapshot) -> tuple[Note, Content]:
        note = writing.require(snapshot, path)
        writing.expect_version(snapshot, note, if_version)
        before = writing.content_of(snapshot, note)
        return note, _revised(before, edits.replace_once(before.body.decode(), old, new), cited)

    return _write(parts, parts.own_store(store), change, embed, prune)


def append(
    parts: Parts,
    path: str,
    text: str,
    *,
    store: str = DEFAULT_STORE,
    cite: object = None,
    if_version: int | None = None,
    embed: bool = True,
    prune: bool = True,
) -> Written:
    """Add lines to the end of a note, which is made if there is none."""
    cited = _proofs_of(parts, cite)
    empty = Content(note_path(path), b"", writing.type_of(path))

    def change(snapshot: Snapshot) -> tuple[Note | None, Content]:
        note = writing.find(snapshot, path, deleted=True)
        writing.expect_version(snapshot, note, if_version)
        before = writing.content_of(snapshot, note) if note and not note.deleted else empty
        return note, _revised(before, edits.appended(before.body.decode(), text), cited)

    return _write(parts, parts.own_or_new_store(store), change, embed, prune)


def move(
    parts: Parts, path: str, to: str, *, store: str = DEFAULT_STORE, if_version: int | None = None, prune: bool = True
) -> Written:
    """Give a note another path, or with a final slash another folder. It keeps its id, and overwrites nothing."""

    def change(snapshot: Snapshot) -> tuple[Note, Content]:
        note = writing.require(snapshot, path)
        writing.expect_version(snapshot, note, if_version)
        target = note_path(to + note.path.rpartition("/")[2] * to.endswith("/"))
        if target == note.path:
            raise ConflictError(f"The note is at {target} already.")
        return note, structs.replace(writing.content_of(snapshot, note), path=target)

    return _write(parts, parts.own_store(store), change, False, prune)


def restore_note(
    parts: Parts, path: str, *, store: str = DEFAULT_STORE, version: int | None = None, embed: bool = True
) -> Written:
    """Bring back a note that an agent deleted, or make an earlier version the latest."""

    def change(snapshot: Snapshot) -> tuple[Note, Content]:
        note = writing.require(snapshot, path, deleted=True)
        if version is None and not note.deleted:
            raise BadInputError(f"{note.path} is not deleted. Say which version to go back to.")
        return note, structs.replace(writing.content_of(snapshot, note, version), path=note.path)

    return _write(parts, parts.own_store(store), change, embed, False)


def delete(
    parts: Parts,
    path: str,
    *,
    store: str = DEFAULT_STORE,
    recursive: bool = False,
    keep_versions: bool = False,
    if_version: int | None = None,
    dry_run: bool = False,
) -> Removal:
    """Delete a note with all its versions; with `keep_versions`, so that it can be brought back."""
    with editing(parts.own_store(store), parts.identity) as editor:
        snapshot = editor.snapshot
        doomed = (
            version_rows.notes_at(snapshot, rooted(path))
            if recursive
            else [writing.require(snapshot, path, deleted=not keep_versions)]
        )
        if not doomed:
            raise NotFoundError(f"There is no note at or under {path} in {store}. See `kith list`.")
        writing.expect_version(snapshot, doomed[0], if_version)
        lost = 0 if keep_versions else sum(len(version_rows.history(snapshot, note.id)) for note in doomed)
        for note in () if dry_run else doomed:
            writing.delete(editor, note, keep_versions)
    return Removal(store, [note.path for note in doomed], lost)


def versions(parts: Parts, path: str, *, store: str = DEFAULT_STORE) -> History:
    """The versions of a note that are kept, oldest first."""
    with parts.own_store(store).read() as snapshot:
        note = writing.require(snapshot, path, deleted=True)
        kept = [
            NoteVersion(each.number, iso(each.written), each.size) for each in version_rows.history(snapshot, note.id)
        ]
        policy = note.retention or snapshot.state.retention or retention.KEEP_ALL
    return History(store, note.path, note.id, policy, bool(note.deleted), kept)


def diff(parts: Parts, path: str, old: int, new: int | None = None, *, store: str = DEFAULT_STORE) -> Difference:
    """A unified diff from one version of a note to another, or to the latest."""
    with parts.own_store(store).read() as snapshot:
        note = writing.require(snapshot, path, deleted=True)
        before, after = (writing.content_of(snapshot, note, each).body.decode() for each in (old, new))
    return Difference(make_diff(before, after, (f"version {old}", f"version {new}" if new else "latest")))


def retain(
    parts: Parts,
    path: str,
    *,
    store: str = DEFAULT_STORE,
    keep_all: bool = False,
    keep_last: int | None = None,
    keep_within: str | None = None,
) -> History:
    """Set which versions a note keeps from its next write on. With no rule, it follows its store again."""
    kept = retention.policy(keep_all, keep_last, keep_within) or ""
    with parts.own_store(store).write() as snapshot:
        version_rows.save(snapshot, structs.replace(writing.require(snapshot, path), retention=kept))
    return versions(parts, path, store=store)


def prune(
    parts: Parts, path: str, *, store: str = DEFAULT_STORE, keep_last: int | None = None, keep_within: str | None = None
) -> Removal:
    """Remove a note's older versions, once. The latest always stays."""
    if not (kept := retention.policy(False, keep_last, keep_within)):
        raise BadInputError("Say what to keep, with --keep-last or --keep-within.")
    with parts.own_store(store).write() as snapshot:
        note = writing.require(snapshot, path, deleted=True)
        version_rows.remove(snapshot, note.id, gone := retention.expired(kept, version_rows.history(snapshot, note.id)))
    return Removal(store, [note.path], len(gone))


def remove_version(parts: Parts, path: str, version: int, *, store: str = DEFAULT_STORE) -> Removal:
    """Remove one earlier version of a note."""
    with parts.own_store(store).write() as snapshot:
        note = writing.require(snapshot, path, deleted=True)
        writing.content_of(snapshot, note, version)
        if version == version_rows.latest(snapshot, note.id):
            raise ConflictError("That is the latest version. Write a newer one first, or delete the note.")
        version_rows.remove(snapshot, note.id, [version])
    return Removal(store, [note.path], 1)


def dump(parts: Parts, path: str = "/", *, store: str = DEFAULT_STORE, with_versions: bool = False) -> Iterator[Entry]:
    """The notes at or under a path, from one snapshot. `with_versions` adds their history, and deleted notes."""
    opened = parts.own_store(store)

    def entries() -> Iterator[Entry]:
        with opened.read() as snapshot:
            yield from dumps.dump(snapshot, rooted(path), with_versions)

    return entries()


def dump_files(
    parts: Parts,
    folder: str | os.PathLike[str],
    path: str = "/",
    *,
    store: str = DEFAULT_STORE,
    with_versions: bool = False,
) -> int:
    """Write each note as a file in a new folder, with `notes.jsonl` for `load`. Returns how many."""
    return dumps.write_files(dump(parts, path, store=store, with_versions=with_versions), Path(folder))


def load(
    parts: Parts, lines: Iterable[bytes], *, store: str = DEFAULT_STORE, embed: bool = True, progress: Progress = quiet
) -> LoadReport:
    """Read a dump's JSON Lines: all of them, or none. A note that exists and differs gains a version."""
    opened = parts.own_or_new_store(store)
    with dumps.spooled(lines) as spool, editing(opened, parts.identity) as editor:
        report = dumps.load(editor, spool)
    tend_keywords(opened)
    if embed:
        embed_waiting(parts, opened, progress)
    return report


def _proofs_of(parts: Parts, cite: object) -> list[bytes]:
    """The proofs of some citations, once they are verified."""
    checked = verify(cite, parts.name_for, parts.identity.key, check_files=False).citations if cite else []
    return [from_base64(each.citation.proof or "") for each in checked]


def _revised(before: Content, body: str, cited: list[bytes]) -> Content:
    return structs.replace(before, body=body.encode(), cited=tuple(dict.fromkeys([*before.cited, *cited])))


def _write(parts: Parts, store: Store, change: Change, embed: bool, prune: bool) -> Written:
    with editing(store, parts.identity) as editor:
        written, number = writing.write(editor, *change(editor.snapshot), prune=prune)
    tend_keywords(store)
    if embed:
        with contextlib.suppress(ModelError):  # the note is safe, and each search says what is not embedded
            embed_document(store, parts.config.providers, number)
    return written
