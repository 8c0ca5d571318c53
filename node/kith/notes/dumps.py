"""Notes as JSON Lines, out and in again with nothing lost."""

import codecs
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import msgspec
from msgspec import Meta, Struct, structs

from kith.errors import BadInputError, ConflictError
from kith.home.system.disk import is_valid_name
from kith.notes import recovery, retention, writing
from kith.store.content import documents, versions
from kith.store.content.draft import new_id
from kith.store.content.paths import note_path
from kith.store.content.versions import Content, Note
from kith.store.store import Snapshot
from kith.store.writing.editor import Editor
from kith.support.times import from_iso, iso, now_ms
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import Metadata
from kith_protocol.proofs import verified_proof


class DumpedNote(Struct, frozen=True, omit_defaults=True):
    """One line: a note as it is now, with its earlier versions inside if they were asked for."""

    path: str
    body: str
    id: Annotated[str, Meta(pattern=r"^[0-9a-z]{0,64}\Z")] = ""
    version: Annotated[int, Meta(ge=0, lt=2**48)] = 0
    written_at: str = ""
    type: str = ""
    tags: tuple[str, ...] = ()
    metadata: Metadata = {}
    refs: tuple[str, ...] = ()
    cites: tuple[bytes, ...] = ()
    retention: str = ""
    deleted: bool = False
    versions: tuple["DumpedNote", ...] = ()


class LoadReport(Struct):
    added: int = 0
    updated: int = 0
    unchanged: int = 0


def dump(snapshot: Snapshot, path: str, with_versions: bool) -> Iterator[DumpedNote]:
    for note in versions.notes_at(snapshot, path):
        if with_versions or not note.deleted:
            history = versions.history(snapshot, note.id)[0 if with_versions else -1 :]
            *earlier, last = (_entry(writing.content_of(snapshot, note, each.number), each) for each in history)
            retained = note.retention or snapshot.state.retention
            yield structs.replace(
                last, id=note.id, retention=retained, deleted=bool(note.deleted), versions=tuple(earlier)
            )


def dump_copy(snapshot: Snapshot, path: str) -> Iterator[DumpedNote]:
    """The notes of a mirror or kept store, which has no earlier versions."""
    for stored in recovery.notes_of_copy(snapshot):
        record = stored.record
        if record.path == path or record.path.startswith(path.rstrip("/") + "/"):
            entry = _entry(
                recovery.content_in_copy(snapshot, stored), versions.Version(1, record.modified, record.size)
            )
            yield structs.replace(entry, id=record.id)


def _entry(content: Content, version: versions.Version) -> DumpedNote:
    described = content.type, content.tags, content.metadata, content.refs, content.cited
    return DumpedNote(
        content.path, content.body.decode(), "", version.number, iso(version.written, exact=True), *described
    )


def write_files(entries: Iterable[DumpedNote], folder: Path) -> int:
    """Each note as a file, and `notes.jsonl` beside them for `load`. Nothing is ever overwritten."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConflictError(f"{folder} is not an empty folder. Choose a new one.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    count = 0
    with (folder / "notes.jsonl").open("xb") as lines:
        for count, entry in enumerate(entries, 1):  # noqa: B007
            lines.write(msgspec.json.encode(entry) + b"\n")
            if not entry.deleted:
                _write_file(folder, entry)
    return count


def _write_file(folder: Path, entry: DumpedNote) -> None:
    """A path that this file system cannot hold, that clashes there or that leads out, gives way to the note's id."""
    target, by_id = folder / entry.path[1:], folder / f"{entry.id}.{entry.type}"
    if not all(name not in ("", "..") and is_valid_name(name) for name in entry.path[1:].split("/")):
        target = by_id
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = target.open("xb")
    except OSError:
        file = by_id.open("xb")
    with file:
        file.write(entry.body.encode())


@contextmanager
def spooled(lines: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """All of the input first, so that a slow pipe never holds a store's lock."""
    with tempfile.SpooledTemporaryFile(32 << 20) as spool:
        for line in lines:
            spool.write(line if line.endswith(b"\n") else line + b"\n")
        spool.seek(0)
        yield spool


def parse(lines: Iterable[bytes]) -> Iterator[tuple[int, DumpedNote]]:
    for number, line in enumerate(lines, 1):
        if line.startswith(codecs.BOM_UTF16_LE):
            raise BadInputError(
                "This dump was saved as UTF-16, as by Windows PowerShell's >, which also garbles accents. "
                "Nothing was loaded. Make it again with `kith dump --output-dir`."
            )
        if line := line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                yield number, msgspec.json.decode(line, type=DumpedNote)
            except (ValueError, RecursionError) as error:
                raise BadInputError(f"Line {number} is not a note ({error}). Nothing was loaded.") from error


def check(lines: Iterable[bytes]) -> None:
    """Raise what `load` would raise for a store that is empty."""
    for number, entry in parse(lines):
        with _at_line(number):
            retention.checked(entry.retention)
            for each in (*entry.versions, entry):
                _content(each)


@contextmanager
def _at_line(number: int) -> Iterator[None]:
    try:
        yield
    except (BadInputError, InvalidError) as error:
        raise BadInputError(f"Line {number} cannot be loaded, so nothing was: {error}") from error


def load(editor: Editor, lines: Iterable[bytes]) -> LoadReport:
    """A note that is there already gains a version, if it differs: loading never destroys."""
    report, snapshot = LoadReport(), editor.snapshot
    for number, entry in parse(lines):
        with _at_line(number):
            content = _content(entry)
            note = versions.with_id(snapshot, entry.id) or (
                None if entry.deleted else writing.find(snapshot, content.path)
            )
            if not note:
                _restore(editor, entry)
                report.added += 1
            elif entry.deleted or (not note.deleted and writing.content_of(snapshot, note) == content):
                report.unchanged += 1
            else:
                writing.write(editor, note, content, prune=False)
                report.updated += 1
    return report


def _content(entry: DumpedNote) -> Content:
    for proof in entry.cites:
        verified_proof(proof)
    path = note_path(entry.path)
    kind = entry.type or writing.type_of(path)
    content = Content(path, entry.body.encode(), kind, entry.tags, entry.metadata, entry.refs, entry.cites)
    writing.check(content)
    return content


def _restore(editor: Editor, entry: DumpedNote) -> None:
    snapshot, content = editor.snapshot, _content(entry)
    id = entry.id if entry.id and not documents.with_id(snapshot, entry.id) else new_id()
    note = Note(id, content.path, retention.checked(entry.retention), now_ms() if entry.deleted else None)
    number = written = 0
    for each in (*entry.versions, entry):
        number, written = max(each.version, number + 1), from_iso(each.written_at) or now_ms()
        versions.append(snapshot, id, number, written, _content(each))
    if entry.deleted:
        versions.save(snapshot, note)
    else:
        writing.publish(editor, note, content, written)
