"""Takes what was read from a source's files into the store, in short transactions that let other writers in between."""

import time
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct, json, structs

from kith.ingest.extract.result import Extracted, Skipped
from kith.ingest.pipeline.chunking import cut_chunks
from kith.store.content import documents, sources
from kith.store.content.documents import Stored
from kith.store.content.draft import Draft, draft
from kith.store.content.sources import Skip
from kith.store.store import Store
from kith.store.writing.editor import Editor, editing
from kith.support.times import now_ms
from kith_protocol.keys import Identity
from kith_protocol.manifest import MOST_PATH_CHARACTERS, DocumentRecord, Metadata

MOST_DESCRIPTION_BYTES = 16_000  # of tags and of metadata, which travel in every proof
_BATCH_BYTES = 3_000_000
_BATCH_STEPS = 2000
_BATCH_SECONDS = 1.0
_PASSING = ("unreadable", "timeout", "crashed")  # not the file's fault, perhaps: what it held before is kept


class Tally(Struct):
    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0


def draft_of(
    path: str, found: Extracted, modified: int, refs: tuple[str, ...] = (), cited: tuple[bytes, ...] = ()
) -> Draft:
    return draft(
        path,
        found.text,
        cut_chunks(found.text, found.sections),
        title=found.title,
        type=found.type,
        tags=tuple(_within_limit(dict.fromkeys(found.tags, ""))),
        metadata=_within_limit(found.metadata),
        modified=modified,
        indexed=now_ms(),
        links=found.links,
        refs=refs,
        cited=cited,
    )


def _within_limit(values: Metadata) -> Metadata:
    kept, room = {}, MOST_DESCRIPTION_BYTES
    for key, value in values.items():
        if (size := len(json.encode([key, value]))) <= room:
            kept[key], room = value, room - size
    return kept


def _same(old: DocumentRecord, new: DocumentRecord) -> bool:
    return structs.replace(old, id=new.id, modified=new.modified, indexed=new.indexed) == new


class Intake:
    def __init__(self, store: Store, identity: Identity, source: str, rebuild: bool) -> None:
        self.tally = Tally()
        self._store, self._identity, self._source, self._rebuild = store, identity, source, rebuild
        self._steps: list[Callable[[Editor], None]] = []
        self._bytes, self._since = 0, time.monotonic()
        self._vanished: dict[bytes, list[Stored]] = {}

    def path_of(self, file: str, member: str = "") -> str:
        return "/".join(filter(None, [f"/{self._source}", file, member]))

    def expect_moves(self, missing: Iterable[str]) -> None:
        """A new file with the text of one of these is that document, moved: it keeps its id."""
        with self._store.read() as snapshot:
            for stored in (each for file in missing for each in documents.of_file(snapshot, self._source, file)):
                self._vanished.setdefault(stored.record.text, []).append(stored)

    def take(
        self, file: str, signature: str, found: Iterator[Extracted | Skipped], modified: int, keep_absent: bool = False
    ) -> None:
        """The signature is recorded last, so a file that was cut off in the middle is read again."""
        paths: set[str] = set()
        skips: list[Skip] = []
        for each in found:
            path = self.path_of(file, each.member)
            if isinstance(each, Skipped):
                skips.append(Skip(path, each.reason, each.detail))
            elif len(path) > MOST_PATH_CHARACTERS:
                skips.append(Skip(path, "too-large", f"its path is longer than {MOST_PATH_CHARACTERS} characters"))
            elif path not in paths:
                paths.add(path)
                self._queue(self._saving(draft_of(path, each, modified), file), len(each.text))
        passing = [skip.reason for skip in skips if skip.reason in _PASSING]

        def finish(editor: Editor) -> None:
            if not passing and not keep_absent:
                self._remove(editor, file, paths)
            sources.remember(
                editor.snapshot.db, self._source, file, "?" if "unreadable" in passing else signature, skips
            )

        self._queue(finish)

    def forget(self, file: str) -> None:
        def step(editor: Editor) -> None:
            self._remove(editor, file, set())
            sources.remember(editor.snapshot.db, self._source, file, None, [])

        self._queue(step, 10_000)

    def commit(self) -> None:
        steps, self._steps = self._steps, []
        if steps:
            with editing(self._store, self._identity) as editor:
                sources.require(editor.snapshot.db, self._source)
                for step in steps:
                    self._store.traffic.give_way()
                    step(editor)
        self._bytes, self._since = 0, time.monotonic()

    def _queue(self, step: Callable[[Editor], None], size: int = 0) -> None:
        self._store.traffic.give_way()
        self._steps.append(step)
        self._bytes += size
        if (
            self._bytes > _BATCH_BYTES
            or len(self._steps) > _BATCH_STEPS
            or time.monotonic() - self._since > _BATCH_SECONDS
        ):
            self.commit()

    def _saving(self, new: Draft, file: str) -> Callable[[Editor], None]:
        def step(editor: Editor) -> None:
            old = documents.at_path(editor.snapshot, new.record.path)
            if old and old.file == file and not self._rebuild and _same(old.record, new.record):
                self.tally.unchanged += 1
                return
            if not old and (moved := self._vanished.get(new.record.text)):
                old = documents.with_id(editor.snapshot, moved.pop().record.id)
            editor.save(new, old, self._source, file, reuse=not self._rebuild)
            self.tally.updated += bool(old)
            self.tally.added += not old

        return step

    def _remove(self, editor: Editor, file: str, keep: set[str]) -> None:
        for number, path in documents.paths_of_file(editor.snapshot, self._source, file):
            if path not in keep:
                editor.remove(number)
                self.tally.removed += 1
