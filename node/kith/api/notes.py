"""Writing notes.

`path` is any address. With no `store`, a path alone is written in `default`, and read wherever it is.
A write is durable once its method returns. With `prune` false, it removes no version, whatever the retention.
A password or key that friends could then read needs `yes`.
"""

import contextlib
import posixpath
from collections.abc import Callable, Mapping, Sequence

from msgspec import structs

from kith.access.overview import audience_of
from kith.api.addresses import is_disk_path, parse_address
from kith.api.consent import ask_consent
from kith.api.history import Removal
from kith.api.locating import existing_note, locate, note_to_change, opened_document
from kith.api.parts import Parts, listed
from kith.api.secrets import adds_secret
from kith.errors import BadInputError, ConflictError, ModelError, NotFoundError
from kith.ingest.indexing import tend_keywords
from kith.ingest.pipeline.embedding import embed_document
from kith.notes import edits, writing
from kith.notes.unified_diff import apply_diff
from kith.notes.writing import Written
from kith.search.verify import verify
from kith.store.content import documents
from kith.store.content import versions as version_rows
from kith.store.content.paths import composed, note_path, rooted
from kith.store.content.versions import Content, Note
from kith.store.store import Snapshot, Store
from kith.store.writing.editor import editing
from kith_protocol.codec import from_base64

Change = Callable[[Snapshot], tuple[Note | None, Content]]


def put(
    parts: Parts,
    path: str,
    body: str,
    *,
    store: str | None = None,
    tags: Sequence[str] | None = None,
    meta: Mapping[str, str | list[str]] | None = None,
    refs: Sequence[str] | None = None,
    ref_ids: Sequence[str] | None = None,
    cite: object = None,
    type: str | None = None,
    if_version: int | None = None,
    embed: bool = True,
    prune: bool = True,
    yes: bool = False,
) -> Written:
    """Write a note. What is not named stays as it was. `cite` takes citations, whose proofs the note keeps."""
    cited = _proofs_of(parts, cite)
    name, reference = note_to_change(parts, path, store)
    links = [_link(parts, name, each) for each in listed(refs)] + [f"id:{id}" for id in listed(ref_ids)]
    data = body.encode()

    def revise(old: Content) -> Content:
        return Content(
            old.path,
            data,
            type or old.type,
            old.tags if tags is None else tuple(filter(None, (tag.strip().removeprefix("#") for tag in listed(tags)))),
            old.metadata if meta is None else dict(meta),
            old.refs if refs is None and ref_ids is None else tuple(links),
            () if cite == [] else _with_cited(old, cited),
        )

    return _create_or_revise(parts, name, reference, revise, if_version, embed, prune, yes)


def patch(
    parts: Parts,
    path: str,
    diff: str,
    *,
    store: str | None = None,
    check: bool = False,
    if_version: int | None = None,
    embed: bool = True,
    prune: bool = True,
    yes: bool = False,
) -> Written:
    """Apply a unified diff exactly, or not at all. With `check`, only find out whether it would apply."""
    opened, reference = existing_note(parts, path, store)

    def change(snapshot: Snapshot) -> tuple[Note, Content]:
        note, old = _current(snapshot, reference, if_version)
        return note, structs.replace(old, body=apply_diff(old.body.decode(), diff).encode())

    if not check:
        return _write(parts, opened, change, embed, prune, yes)
    with opened.read() as snapshot:
        note, content = change(snapshot)
        writing.check(content)
        return Written(opened.name, note.path, note.id, version_rows.latest(snapshot, note.id))


def edit(
    parts: Parts,
    path: str,
    old: str,
    new: str,
    *,
    store: str | None = None,
    cite: object = None,
    if_version: int | None = None,
    embed: bool = True,
    prune: bool = True,
    yes: bool = False,
) -> Written:
    """Replace `old`, which must stand in the note exactly once, with `new`."""
    opened, reference = existing_note(parts, path, store)
    cited = _proofs_of(parts, cite)

    def change(snapshot: Snapshot) -> tuple[Note, Content]:
        note, before = _current(snapshot, reference, if_version)
        return note, _revised(before, edits.replace_once(before.body.decode(), old, new), cited)

    return _write(parts, opened, change, embed, prune, yes)


def append(
    parts: Parts,
    path: str,
    text: str,
    *,
    store: str | None = None,
    cite: object = None,
    if_version: int | None = None,
    embed: bool = True,
    prune: bool = True,
    yes: bool = False,
) -> Written:
    """Add lines to the end of a note, which is made if there is none."""
    cited = _proofs_of(parts, cite)
    name, reference = note_to_change(parts, path, store)

    def revise(old: Content) -> Content:
        return _revised(old, edits.appended(old.body.decode(), text), cited)

    return _create_or_revise(parts, name, reference, revise, if_version, embed, prune, yes)


def move(
    parts: Parts,
    path: str,
    to: str,
    *,
    store: str | None = None,
    if_version: int | None = None,
    prune: bool = True,
    yes: bool = False,
) -> Written:
    """Give a note another path, or with a final slash another folder. It keeps its id, and overwrites nothing."""
    opened, reference = existing_note(parts, path, store)
    destination = _within(parts, opened.name, to, "A note moves only within its store. Copy it with `dump` and `load`.")

    def change(snapshot: Snapshot) -> tuple[Note, Content]:
        note, old = _current(snapshot, reference, if_version)
        target = note_path(destination + posixpath.basename(note.path) if destination.endswith("/") else destination)
        if target == note.path:
            raise ConflictError(f"The note is at {target} already.")
        return note, structs.replace(old, path=target)

    return _write(parts, opened, change, embed=False, prune=prune, yes=yes)


def restore_note(
    parts: Parts,
    path: str,
    *,
    store: str | None = None,
    version: int | None = None,
    embed: bool = True,
    yes: bool = False,
) -> Written:
    """Bring back a note that an agent deleted, or make an earlier version the latest."""
    opened, reference = existing_note(parts, path, store)

    def change(snapshot: Snapshot) -> tuple[Note, Content]:
        note = writing.require(snapshot, reference, deleted=True)
        if version is None and not note.deleted:
            raise BadInputError(f"{note.path} is not deleted. Say which version to go back to.")
        return note, structs.replace(writing.content_of(snapshot, note, version), path=note.path)

    return _write(parts, opened, change, embed, prune=False, yes=yes)


def delete(
    parts: Parts,
    path: str,
    *,
    store: str | None = None,
    recursive: bool = False,
    keep_versions: bool = False,
    if_version: int | None = None,
    dry_run: bool = False,
) -> Removal:
    """Delete a note with all its versions; with `keep_versions`, so that it can be brought back."""
    opened, reference = existing_note(parts, path, store)
    with editing(opened, parts.identity) as editor:
        snapshot = editor.snapshot
        if recursive and not version_rows.with_id(snapshot, reference):
            doomed = version_rows.notes_at(snapshot, composed(reference))
        else:
            doomed = [writing.require(snapshot, reference, deleted=not keep_versions)]
        if not doomed:
            raise NotFoundError(f"There is no note at or under {path} in {opened.name}. See `kith list`.")
        writing.expect_version(snapshot, doomed[0], if_version)
        lost = 0 if keep_versions else sum(len(version_rows.history(snapshot, note.id)) for note in doomed)
        if not dry_run:
            for note in doomed:
                writing.delete(editor, note, keep_versions)
    return Removal(opened.name, [note.path for note in doomed], lost)


def _proofs_of(parts: Parts, cite: object) -> list[bytes]:
    """The proofs of some citations, once they are verified."""
    checked = verify(cite, parts.name_for, parts.identity.key, check_files=False).citations if cite else []
    return [from_base64(each.citation.proof or "") for each in checked]


def _current(snapshot: Snapshot, reference: str, if_version: int | None) -> tuple[Note, Content]:
    """A note that must exist, and be at `if_version` if that is given, with its latest content."""
    note = writing.require(snapshot, reference)
    writing.expect_version(snapshot, note, if_version)
    return note, writing.content_of(snapshot, note)


def _revised(before: Content, body: str, cited: list[bytes]) -> Content:
    return structs.replace(before, body=body.encode(), cited=_with_cited(before, cited))


def _with_cited(before: Content, cited: list[bytes]) -> tuple[bytes, ...]:
    """A note's proofs and then the new ones, each once."""
    return tuple(dict.fromkeys([*before.cited, *cited]))


def _within(parts: Parts, store: str, text: str, otherwise: str) -> str:
    """The path of a second address, which must lie in the same store as the first."""
    address = parse_address(parts, text)
    if address.store not in (None, store):
        raise BadInputError(f"{text} is not in {store}. {otherwise}")
    return address.reference


def _link(parts: Parts, store: str, text: str) -> str:
    """A link as a note keeps it. Its target need not exist yet, unless it is given by its place on disk."""
    address = parse_address(parts, text)
    reference = _within(parts, store, text, "A note links only within its store. Quote the other with `cite`.")
    if address.id:
        return f"id:{address.id}"
    if is_disk_path(address) and not parts.would_be_new(store):
        with contextlib.suppress(NotFoundError), opened_document(parts, *locate(parts, text, [store], False)) as found:
            return found[1].record.path
    return rooted(reference)


def _create_or_revise(
    parts: Parts,
    store: str,
    reference: str,
    revise: Callable[[Content], Content],
    if_version: int | None,
    embed: bool,
    prune: bool,
    yes: bool,
) -> Written:
    """`revise` is given the note as it is, or else an empty one. A write that fails leaves no new store behind."""

    def empty(path: str) -> Content:
        return Content(path, b"", writing.type_of(path))

    def change(snapshot: Snapshot) -> tuple[Note | None, Content]:
        note = writing.find(snapshot, reference, deleted=True)
        writing.expect_version(snapshot, note, if_version)
        if note and not note.deleted:
            return note, revise(writing.content_of(snapshot, note))
        return note, revise(empty(note.path if note else note_path(reference)))

    if parts.would_be_new(store):
        writing.draft_for(revise(empty(note_path(reference))), 0)
        if if_version:
            raise ConflictError(f"There is no store named {store}, so the note is not at version {if_version}.")
    return _write(parts, parts.own_or_new_store(store), change, embed, prune, yes)


def _write(parts: Parts, store: Store, change: Change, embed: bool, prune: bool, yes: bool) -> Written:
    own = parts.identify(store)
    with editing(store, parts.identity) as editor:
        snapshot, audience = editor.snapshot, audience_of(parts.book, own.id)
        note, content = change(snapshot)
        old, old_readers = None, set[str]()
        if note and (stored := documents.with_id(snapshot, note.id)):
            old, old_readers = writing.content_of(snapshot, note), audience.of(stored.record)
        written, number = writing.write(editor, note, content, prune=prune)
        readers = sorted(audience.of(documents.numbered(snapshot, [number])[number].record))
        # A new path or tag can bring new readers, to whom all of the note is new.
        already_shown = old if old_readers.issuperset(readers) else None
        if readers and not yes and adds_secret(already_shown, content):
            ask_consent(store.name, readers, f"what seems to be a password or key in {content.path}")
    tend_keywords(store)
    if embed:
        with contextlib.suppress(ModelError):  # the note is safe, and each search says what is not embedded
            embed_document(store, parts.config.providers, number)
    return structs.replace(written, readers=tuple(readers))
