"""Notes as a mirror or keeper holds them, and the three-way merge by which a restored store takes them back."""

import itertools
import posixpath
from collections.abc import Iterator

from msgspec import Struct, structs

from kith.notes import writing
from kith.store.content import documents, sources, versions
from kith.store.content.documents import Stored
from kith.store.content.draft import new_id
from kith.store.content.note_marks import is_note
from kith.store.content.versions import Content, Note
from kith.store.store import Snapshot
from kith.store.writing.editor import Editor
from kith_protocol.cid import digest
from kith_protocol.codec import encode
from kith_protocol.manifest import DocumentRecord


class Baseline(Struct, frozen=True):
    """The notes that a restored store and a later copy of it have in common."""

    digests: dict[str, bytes]  # by id
    # If the restore replaced a sound store, the user chose the backup's text over the later one. Then only these
    # notes, which were written since the backup, are taken back.
    only: frozenset[str] | None = None


def notes_of_copy(snapshot: Snapshot) -> Iterator[Stored]:
    return (stored for stored in documents.every(snapshot) if is_note(stored.record))


def content_in_copy(snapshot: Snapshot, stored: Stored) -> Content:
    record, body, cited = stored.record, documents.text_of(snapshot, stored), documents.cited_by(snapshot, stored)
    return Content(record.path, body, record.type, record.tags, record.metadata, record.refs, cited)


def own_digests(snapshot: Snapshot) -> dict[str, bytes]:
    """Of the notes in one's own store, by id."""
    return {each.record.id: _digest(each.record) for each in documents.every(snapshot) if each.source is None}


def take_back(editor: Editor, copy: Snapshot, base: Baseline) -> tuple[list[str], Baseline]:
    """Make the changes that a copy has and the baseline lacks. Returns the paths that came back, and the new baseline.

    No text is lost: what is replaced or deleted stays as a version, and a note changed on both sides is kept twice.
    """
    snapshot, ours = editor.snapshot, own_digests(editor.snapshot)
    theirs = {
        each.record.id: each
        for each in documents.every(copy)
        if each.record.id in base.digests or each.record.id in (base.only or ()) or is_note(each.record)
    }
    digests = {id: _digest(stored.record) for id, stored in theirs.items()}
    changed = [id for id in theirs if digests[id] not in (base.digests.get(id), ours.get(id))]
    if base.only is None:
        for id in base.digests.keys() - theirs.keys():
            if ours.get(id) == base.digests[id] and (note := versions.with_id(snapshot, id)):
                writing.delete(editor, note, keep_versions=True)
    else:
        changed = [id for id in changed if id in base.only]
    untouched = [id for id in changed if ours.get(id) == base.digests.get(id)]
    conflicting = [id for id in changed if id in ours and ours[id] != base.digests.get(id)]
    for id in untouched:  # all leave their paths first, since two may have swapped
        if id in ours and (stored := documents.with_id(snapshot, id)):
            editor.remove(stored.number)
    # An id that is still in use is a file's, which only looked like a note.
    untouched = [id for id in untouched if not documents.with_id(snapshot, id)]
    paths = [_add(editor, id, copy, theirs[id]) for id in untouched]
    paths += [_add(editor, new_id(), copy, theirs[id]) for id in conflicting]
    return sorted(paths), Baseline(digests, base.only)


def _digest(record: DocumentRecord) -> bytes:
    """Of all that a write sets."""
    return digest(encode([record.path, record.text, record.tags, record.metadata, record.refs, record.cites]))


def _add(editor: Editor, id: str, copy: Snapshot, stored: Stored) -> str:
    """Returns the path that it was given."""
    snapshot, content = editor.snapshot, content_in_copy(copy, stored)
    content = structs.replace(content, path=_free_path(snapshot, content.path))
    known = versions.with_id(snapshot, id)
    note = Note(id, content.path, known.retention if known else "", None)
    writing.publish(editor, note, content, stored.record.modified)
    versions.append(snapshot, id, versions.latest(snapshot, id) + 1, stored.record.modified, content)
    return content.path


def _free_path(snapshot: Snapshot, path: str) -> str:
    if sources.find(snapshot.db, path.split("/")[1]):
        path = f"/recovered notes{path}"
    stem, ending = posixpath.splitext(path)
    numbered = (f"{stem} (recovered {number}){ending}" for number in itertools.count(1))
    return next(each for each in itertools.chain([path], numbered) if not documents.at_path(snapshot, each))
