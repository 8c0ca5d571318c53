"""Notes out of a store as JSON Lines or files, and in again."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from kith.access.names import is_friends_store
from kith.api.addresses import parse_address
from kith.api.consent import require_consent
from kith.api.locating import note_to_change
from kith.api.mirrors import copy_of
from kith.api.parts import DEFAULT_STORE, Parts
from kith.api.stores import embed_waiting
from kith.ingest.indexing import tend_keywords
from kith.notes import dumps
from kith.notes.dumps import DumpedNote, LoadReport
from kith.store.content import versions as version_rows
from kith.store.content.paths import composed
from kith.store.store import Store
from kith.store.writing.editor import editing
from kith.support.progress import Progress, quiet


def dump(
    parts: Parts, path: str = "/", *, store: str | None = None, with_versions: bool = False
) -> Iterator[DumpedNote]:
    """The notes at or under a path, from one snapshot. `with_versions` adds their history, and deleted notes.

    A mirror, or a store that this node keeps, has only each note's latest version.
    """
    address = parse_address(parts, path, store)
    if (name := address.store or store) and is_friends_store(name):
        return _dump_copy(copy_of(parts, name), composed(address.reference))
    name, reference = note_to_change(parts, path, store)
    opened = parts.own_store(name)

    def entries() -> Iterator[DumpedNote]:
        with opened.read() as snapshot:
            note = version_rows.with_id(snapshot, reference)
            folder = note.path if note else composed(reference)
            yield from dumps.dump(snapshot, folder, with_versions)

    return entries()


def _dump_copy(copy: Store, path: str) -> Iterator[DumpedNote]:
    with copy.read() as snapshot:
        yield from dumps.dump_copy(snapshot, path)


def dump_files(
    parts: Parts,
    folder: str | os.PathLike[str],
    path: str = "/",
    *,
    store: str | None = None,
    with_versions: bool = False,
) -> int:
    """Write each note as a file in a new folder, with `notes.jsonl` for `load`. Returns how many."""
    return dumps.write_files(dump(parts, path, store=store, with_versions=with_versions), Path(folder))


def load(
    parts: Parts,
    lines: Iterable[bytes],
    *,
    store: str | None = None,
    embed: bool = True,
    yes: bool = False,
    progress: Progress = quiet,
) -> LoadReport:
    """Read a dump's JSON Lines: all of them, or none. A note that exists and differs gains a version."""
    name = store or DEFAULT_STORE
    require_consent(parts, name, yes, "the notes in this dump")
    with dumps.spooled(lines) as spool:
        if parts.would_be_new(name):  # a dump that fails must not leave an empty store behind
            dumps.check(spool)
            spool.seek(0)
        opened = parts.own_or_new_store(name)
        with editing(opened, parts.identity) as editor:
            report = dumps.load(editor, spool)
    tend_keywords(opened)
    if embed:
        embed_waiting(parts, opened, progress)
    return report
