"""Writes notes: documents that exist nowhere else, and keep a version of every write."""

import posixpath

import msgspec
from msgspec import Struct, structs

from kith.errors import BadInputError, ConflictError, NotFoundError, RefusedError
from kith.ingest.extract.markdown import read_markdown
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.writer import one_line
from kith.ingest.pipeline.anchors import Earlier
from kith.ingest.pipeline.drafting import MOST_DESCRIPTION_BYTES, draft_of, earlier_of
from kith.notes import retention
from kith.store.content import documents, sources, versions
from kith.store.content.documents import Stored
from kith.store.content.draft import Draft, new_id
from kith.store.content.note_marks import NOTE_TYPES, as_note
from kith.store.content.paths import note_path
from kith.store.content.versions import Content, Note
from kith.store.store import Snapshot
from kith.store.writing.editor import Editor
from kith.support.times import now_ms

MOST_NOTE_BYTES = 16 << 20
MOST_CITED_BYTES = 256 << 10


class Written(Struct, frozen=True):
    store: str
    path: str
    id: str
    version: int
    readers: tuple[str, ...] = ()  # the friends who can read it, or hold a ticket that would let them


def type_of(path: str) -> str:
    return {".txt": "txt", ".json": "json"}.get(posixpath.splitext(path)[1].lower(), "md")


def find(snapshot: Snapshot, reference: str, *, deleted: bool = False) -> Note | None:
    """The note at exactly this path, or with this id. With `deleted`, also one that waits to be brought back."""
    if (note := versions.with_id(snapshot, reference) if reference.isalnum() else None) and (
        deleted or not note.deleted
    ):
        return note
    path = note_path(reference)
    if stored := documents.at_path(snapshot, path):
        _refuse_source(stored)
        return versions.with_id(snapshot, stored.record.id)
    if reference.isalnum() and (stored := documents.with_id(snapshot, reference)):
        _refuse_source(stored)
    return versions.deleted_at(snapshot, path) if deleted else None


def require(snapshot: Snapshot, reference: str, *, deleted: bool = False) -> Note:
    if note := find(snapshot, reference, deleted=deleted):
        return note
    raise NotFoundError(f"There is no note at {reference} in {snapshot.store.name}. See `kith list`.")


def content_of(snapshot: Snapshot, note: Note, version: int | None = None) -> Content:
    number = versions.latest(snapshot, note.id) if version is None else version
    if abs(number) < 2**53 and (content := versions.content(snapshot, note.id, number)):
        return content
    raise NotFoundError(f"{note.path} has no version {number}. See `kith versions`.")


def expect_version(snapshot: Snapshot, note: Note | None, expected: int | None) -> None:
    """Version 0 means that there is no such note yet."""
    actual = versions.latest(snapshot, note.id) if note and not note.deleted else 0
    if expected is not None and expected != actual:
        raise ConflictError(f"The note is at version {actual}, not {expected}. Read it again, then repeat the change.")


def write(editor: Editor, note: Note | None, content: Content, *, prune: bool = True) -> tuple[Written, int]:
    """Make `content` the next version of a note, or the first of a new one. Also returns its document's number."""
    snapshot, now = editor.snapshot, now_ms()
    note = structs.replace(note or Note(new_id(), "", "", None), path=content.path, deleted=None)
    version = versions.latest(snapshot, note.id) + 1
    number = publish(editor, note, content, now)
    versions.append(snapshot, note.id, version, now, content)
    if prune and (kept := note.retention or snapshot.state.retention) not in ("", retention.KEEP_ALL):
        versions.remove(snapshot, note.id, retention.expired(kept, versions.history(snapshot, note.id)))
    return Written(snapshot.store.name, note.path, note.id, version), number


def publish(editor: Editor, note: Note, content: Content, modified: int) -> int:
    """Make `content` the note's document, leaving its versions as they are."""
    snapshot = editor.snapshot
    old = documents.with_id(snapshot, note.id)
    if not old or old.record.path != content.path:
        _claim(snapshot, content.path)
    versions.save(snapshot, note)
    draft = draft_for(content, modified, earlier_of(snapshot, old)).with_id(note.id)
    return editor.save(structs.replace(draft, record=as_note(draft.record)), old)


def delete(editor: Editor, note: Note, keep_versions: bool) -> None:
    if stored := documents.with_id(editor.snapshot, note.id):
        editor.remove(stored.number)
    if keep_versions:
        versions.save(editor.snapshot, structs.replace(note, deleted=now_ms()))
    else:
        versions.erase(editor.snapshot, note.id)


def _refuse_source(stored: Stored) -> None:
    if stored.source is not None:
        raise RefusedError(f"{stored.record.path} comes from a source and is read-only here. Edit the file itself.")


def _claim(snapshot: Snapshot, path: str) -> None:
    if sources.find(snapshot.db, top := path.split("/")[1]):
        raise RefusedError(f"/{top} is where a source is mounted, and is read-only. Keep notes in another folder.")
    if documents.at_path(snapshot, path):
        raise ConflictError(f"There is already a note at {path}. Choose another path, or delete that one first.")


def check(content: Content) -> None:
    if len(content.body) > MOST_NOTE_BYTES:
        raise BadInputError(f"A note may hold {MOST_NOTE_BYTES >> 20} MB. Split it, or add it as a file.")
    if content.type not in NOTE_TYPES:
        raise BadInputError(f"A note's type is one of {', '.join(NOTE_TYPES)}, not {content.type!r}.")
    if len(msgspec.json.encode([content.tags, content.metadata, content.refs])) > MOST_DESCRIPTION_BYTES // 2:
        raise BadInputError(f"Tags, metadata and references may hold {MOST_DESCRIPTION_BYTES // 2:,} bytes. Use fewer.")
    if sum(map(len, content.cited)) > MOST_CITED_BYTES:
        raise BadInputError(f"A note's citations may hold {MOST_CITED_BYTES >> 10} KB. Spread them over several notes.")
    if content.type == "json":
        try:
            msgspec.json.decode(content.body.removeprefix(b"\xef\xbb\xbf"), type=msgspec.Raw)
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadInputError(f"The body is not JSON ({error}). Correct it, or use another type.") from error


def draft_for(content: Content, modified: int, earlier: Earlier | None = None) -> Draft:
    check(content)
    found = read_markdown(content.body) if content.type == "md" else Extracted(content.body, content.type)
    title = content.metadata.get("title")
    found = structs.replace(
        found,
        title=one_line(title) if isinstance(title, str) else found.title,
        tags=(*content.tags, *found.tags),
        metadata=content.metadata | found.metadata | content.metadata,  # the user's own come first, and win
    )
    return draft_of(content.path, found, modified, content.refs, content.cited, earlier)
