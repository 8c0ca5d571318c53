"""Takes what was read from a source's files into the store, in short transactions that let other writers in between.

Every document of every source passes through `Intake.take`, so this is where credentials are turned away, where an
unread file gets the document that finds it by name, and where what needs the owner's consent is held back.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from msgspec import Struct, structs

from kith.ingest.extract.result import Extracted, Skipped
from kith.ingest.extract.sensitivity import SENSITIVITY, is_private
from kith.ingest.pipeline import credentials
from kith.ingest.pipeline.appending import appended_draft
from kith.ingest.pipeline.drafting import draft_of, earlier_of, name_only
from kith.ingest.pipeline.mailboxes import Messages
from kith.ingest.pipeline.passwords import stated_passwords
from kith.ingest.pipeline.recognised import failure_of, with_recognised
from kith.ingest.pipeline.waiting import MARKED_PRIVATE, STATES_PASSWORD, Waiting
from kith.store.content import documents, scans, sources
from kith.store.content.documents import Stored
from kith.store.content.draft import Draft, is_name_only
from kith.store.content.note_marks import unmarked
from kith.store.content.scans import File, Placed, Recognition
from kith.store.content.sources import DOUBT, WAITING, Seen, Skip, Source
from kith.store.store import Snapshot, Store
from kith.store.writing.audience import Audience
from kith.store.writing.editor import Editor, editing
from kith_protocol.cid import digest
from kith_protocol.keys import Identity
from kith_protocol.manifest import MOST_PATH_CHARACTERS, DocumentRecord, Metadata

CREDENTIALS = "credentials"  # the reason of a skip

_BATCH_BYTES = 3_000_000
_BATCH_STEPS = 2000
_BATCH_SECONDS = 1.0
_REMOVAL_BYTES = 10_000  # what removing a file counts for, in a batch
_PASSING = ("unreadable", "timeout", "crashed")  # not the file's fault, perhaps: what it held before is kept


class Tally(Struct):
    added: int = 0
    updated: int = 0
    removed: int = 0


class SourceRules(Protocol):
    def excludes(self, path: str) -> bool: ...

    def spells_out(self, name: str) -> bool: ...


class _Taken(Struct):
    """What has come of one file so far."""

    file: str
    modified: int
    version: int = 0  # of its extractor
    ready: Draft | None = None
    messages: Messages | None = None
    paths: set[str] = set()  # of the documents that it has
    skips: dict[str, Skip] = {}
    scans: list[Placed] = []
    recognised: set[bytes] = set()  # the keys of the scans that had been read already
    private: dict[str, str | list[str]] = {}  # the marks of the documents that have one, by path

    def is_unchanged(self, path: str) -> bool:
        """Whether a path lies in a mailbox, and was not read this time."""
        return bool(self.messages and self.messages.is_unchanged(path))

    def mark_around(self, path: str) -> Metadata:
        """The mark of the private document that a path is, or is attached to."""
        while path and path not in self.private:
            path = path.rpartition("/")[0]
        return {SENSITIVITY: self.private[path]} if path else {}


class Intake:
    def __init__(
        self,
        store: Store,
        identity: Identity,
        source: Source,
        rules: SourceRules,
        rebuild: bool,
        audience: Callable[[], Audience],
    ) -> None:
        self.tally = Tally()
        self._store, self._identity, self._source, self._rules, self._rebuild = store, identity, source, rules, rebuild
        self._steps: list[Callable[[Editor], None]] = []
        self._bytes, self._since = 0, time.monotonic()
        self._vanished: dict[bytes, list[Stored]] = {}
        self._waiting: Waiting | None = None
        self._find_audience, self._audience = audience, Audience()

    def path_of(self, file: str, member: str = "") -> str:
        return "/".join(filter(None, [f"/{self._source.name}", file, member]))

    def holds(self, file: str) -> bool:
        """Whether the store has documents of a file."""
        with self._store.read() as snapshot:
            return bool(documents.paths_of_file(snapshot, self._source.name, file))

    def hold_back(self, waiting: Waiting) -> None:
        self._waiting = waiting

    def expect_moves(self, missing: Iterable[str]) -> None:
        """A new file with the text of one of these is that document, moved: it keeps its id."""
        with self._store.read() as snapshot:
            for file in missing:
                for stored in documents.of_file(snapshot, self._source.name, file):
                    self._vanished.setdefault(stored.record.text, []).append(stored)

    def messages_of(self, file: str, before: Seen | None, now: Seen) -> Messages:
        """For reading a file that may be a mailbox. `before` is how it was last seen."""
        messages = Messages(File(self._source.name, file))
        if before and before.version == now.version and not self._rebuild:
            with self._store.read() as snapshot:
                messages.recall(snapshot.db)
        return messages

    def take(
        self,
        file: str,
        seen: Seen,
        found: Iterator[Extracted | Skipped],
        modified: int,
        keep_absent: bool = False,
        ready: Draft | None = None,
        messages: Messages | None = None,
    ) -> None:
        """`seen` is recorded last, so a file that was cut off in the middle is read again.

        `ready` is the file's own draft, without its text, if that has been made ahead. `messages` hears
        which of a mailbox's are left out of `found`, since they are unchanged.
        """
        taken, unread = _Taken(file, modified, seen.version, ready, messages), {}
        if objection := self._objection(file, "", None):
            found = iter(())
            taken.skips[self.path_of(file)] = Skip(self.path_of(file), CREDENTIALS, objection)
        for each in found:
            path = self.path_of(file, each.member)
            if each.member and self._rules.excludes(f"{file}/{each.member}".lstrip("/")):
                continue
            if isinstance(each, Extracted) and is_private(each.metadata):
                taken.private[path] = each.metadata[SENSITIVITY]
            objection = self._objection(file, each.member, each if isinstance(each, Extracted) else None)
            if isinstance(each, Extracted) and each.scans and not objection:
                each, objection = self._with_scans(taken, path, each)
            if objection:
                taken.skips[path] = Skip(path, CREDENTIALS, objection)
            elif len(path) > MOST_PATH_CHARACTERS:
                taken.skips[path] = Skip(path, "too-large", f"its path is over {MOST_PATH_CHARACTERS} characters")
            elif isinstance(each, Skipped):
                taken.skips.setdefault(path, Skip(path, each.reason, each.detail))
                unread[path] = each
            elif path not in taken.paths and not (messages and messages.holds(each.member)):
                self._add(taken, path, each)
        reasons = {skip.reason for skip in taken.skips.values()}
        keep = keep_absent or not reasons.isdisjoint(_PASSING)
        if self._source.kind != "url":
            self._add_names(taken, unread, keep)
        seen = structs.replace(seen, signature=DOUBT + seen.signature) if "unreadable" in reasons else seen
        self._queue(lambda editor: self._finish(editor, taken, seen, keep))

    def forget(self, file: str) -> None:
        self._queue(lambda editor: self._finish(editor, _Taken(file, 0), None, False), _REMOVAL_BYTES)

    def screen_stored(self) -> None:
        """Drop the credentials that a source holds already, whether or not their files can still be read."""
        after = ""
        while True:
            with self._store.read() as snapshot:
                page = documents.under(snapshot, self.path_of(""), after, 200)
                single = None if after else documents.at_path(snapshot, self.path_of(""))
                doomed = [(each, why) for each in filter(None, [single, *page]) if (why := self._judge(snapshot, each))]
            for stored, objection in doomed:
                self._queue(self._dropping(stored, objection), _REMOVAL_BYTES)
            if not page:
                return self.commit()
            after = page[-1].record.path

    def commit(self) -> None:
        steps, self._steps = self._steps, []
        if steps:
            with editing(self._store, self._identity) as editor:
                sources.require(editor.snapshot.db, self._source.name)
                self._audience = self._find_audience()
                for step in steps:
                    self._store.traffic.give_way()
                    step(editor)
        self._bytes, self._since = 0, time.monotonic()

    def _objection(self, file: str, member: str, found: Extracted | None) -> str:
        """Why something is taken for credentials, by its name and any text; empty if it is not."""
        is_page = self._source.kind == "url"  # a page's address, such as /auth, says nothing about it
        name = "" if is_page else os.path.basename(member or file or os.fsdecode(self._source.location))
        if name and self._rules.spells_out(name):
            return ""
        return credentials.judge_name(name) or (credentials.judge_text(name, found.text, found.type) if found else "")

    def _with_scans(self, taken: _Taken, path: str, found: Extracted) -> tuple[Extracted | Skipped, str]:
        """The document with the text that OCR has read so far, and any objection to that text."""
        if not self._source.ocr or (self._waiting and self._waiting.holds_scans):
            return found if found.text else Skipped("no-text", "OCR is off for its source", found.member), ""
        with self._store.read() as snapshot:
            known = scans.recognitions(snapshot.db, (scan.key for scan in found.scans))
        if self._rebuild:
            known = {key: each for key, each in known.items() if not each.reason}
        taken.scans += [Placed(path, scan.page or 1, scan.key) for scan in found.scans]
        taken.recognised.update(known)
        whole, marks = with_recognised(found, known), [known.get(scan.key) for scan in found.scans]
        if marks[0] and all(mark and mark.reason == CREDENTIALS for mark in marks):
            return whole, marks[0].detail
        if (failure := failure_of(found, known)) and failure.reason != CREDENTIALS:
            taken.skips[path] = Skip(path, failure.reason, failure.detail)
        return whole, self._objection(taken.file, found.member, whole) if isinstance(whole, Extracted) else ""

    def _place_scans(self, editor: Editor, taken: _Taken) -> None:
        """The scans of a document that waits for consent are not read, and the text of credentials is not kept."""
        db, file = editor.snapshot.db, File(self._source.name, taken.file)
        waiting = {path for path, skip in taken.skips.items() if skip.reason == WAITING}
        placed = [each for each in taken.scans if each.path not in waiting]
        scans.place(db, file, placed, taken.recognised, retry=self._rebuild, stays=taken.is_unchanged)
        for skip in taken.skips.values():
            if skip.reason == CREDENTIALS:
                scans.withhold(db, file, skip.path, Recognition((), CREDENTIALS, skip.detail))

    def _judge(self, snapshot: Snapshot, stored: Stored) -> str:
        if stored.file is None:
            return ""
        member = stored.record.path[len(self.path_of(stored.file)) + 1 :]
        found = Extracted(documents.text_of(snapshot, stored), stored.record.type)
        return self._objection(stored.file, member, None if is_name_only(stored.record) else found)

    def _dropping(self, stored: Stored, objection: str) -> Callable[[Editor], None]:
        def step(editor: Editor) -> None:
            if still := documents.with_id(editor.snapshot, stored.record.id):
                editor.remove(still.number)
                self.tally.removed += 1
                skip = Skip(stored.record.path, CREDENTIALS, objection)
                sources.add_skip(editor.snapshot.db, self._source.name, stored.file or "", skip)
                mark = Recognition((), CREDENTIALS, objection)
                scans.withhold(editor.snapshot.db, File(self._source.name, stored.file or ""), skip.path, mark)

        return step

    def _add_names(self, taken: _Taken, unread: dict[str, Skipped], keep: bool) -> None:
        """A file that could not be read is found by its name, unless what it held before is kept."""
        if keep and self.holds(taken.file):
            return
        for path, skipped in unread.items():
            if path not in taken.paths and (not skipped.member or "." in path.rpartition("/")[2]):
                named = name_only(path, skipped)
                self._add(taken, path, structs.replace(named, metadata=named.metadata | taken.mark_around(path)))

    def _add(self, taken: _Taken, path: str, found: Extracted) -> None:
        taken.paths.add(path)
        self._queue(lambda editor: self._save(editor, taken, path, found), len(found.text))

    def _save(self, editor: Editor, taken: _Taken, path: str, found: Extracted) -> None:
        old = documents.at_path(editor.snapshot, path)
        if not old and self._vanished and (moved := self._vanished.get(digest(found.text))):
            old = documents.with_id(editor.snapshot, moved.pop().record.id)
        new = self._draft(editor.snapshot, taken, path, found, None if self._rebuild else old)
        if self._waiting and (reason := self._waiting.reason(new.record, old.record if old else None)):
            taken.skips[path] = Skip(path, WAITING, reason)  # first, since this reason outlasts an edit of the file
            return
        if secret := self._secret_for_friends(editor.snapshot, old, new.record, found):
            taken.skips[path] = Skip(path, WAITING, secret)
            taken.paths.discard(path)  # its earlier text goes too, since the file no longer says that
            return
        if self._waiting and self._waiting.holds_scans and self._source.ocr and found.scans:
            taken.skips[path] = Skip(path, WAITING, "the text of its scanned pages would be shared")
        if old and old.file == taken.file and not self._rebuild and _same(old.record, new.record):
            return
        editor.save(new, old, self._source.name, taken.file, reuse=not self._rebuild)
        if old:
            self.tally.updated += 1
        else:
            self.tally.added += 1

    def _secret_for_friends(self, snapshot: Snapshot, old: Stored | None, new: DocumentRecord, found: Extracted) -> str:
        """Why a document must wait for consent, by what it would show its readers; empty if it need not."""
        if not self._audience.readers or not (secret := self._new_secret(snapshot, None, found)):
            return ""
        if not (readers := self._audience.of(new)):
            return ""
        # Another folder or a further tag can bring new readers, to whom all of the document is new.
        same_readers = old and readers <= self._audience.of(old.record)
        return self._new_secret(snapshot, old, found) if same_readers else secret

    def _new_secret(self, snapshot: Snapshot, old: Stored | None, found: Extracted) -> str:
        """What a document says that is for its owner alone, and did not say before; empty if nothing."""
        if is_private(found.metadata) and not (old and is_private(old.record.metadata)):
            return MARKED_PRIVATE
        is_published = self._source.kind == "url"
        return STATES_PASSWORD if not is_published and _adds_password(snapshot, old, found) else ""

    def _draft(self, snapshot: Snapshot, taken: _Taken, path: str, found: Extracted, old: Stored | None) -> Draft:
        """As much as possible is taken over from the old document."""
        if taken.ready and not old and taken.ready.record.path == path:
            return structs.replace(taken.ready, text=found.text)
        before = sources.seen_file(snapshot.db, self._source.name, taken.file) if old else None
        same_extractor = before and before.version == taken.version  # a newer one may see other sections in old text
        if old and same_extractor and (appended := appended_draft(snapshot, old, path, found, taken.modified)):
            return appended
        return draft_of(path, found, taken.modified, earlier=earlier_of(snapshot, old))

    def _finish(self, editor: Editor, taken: _Taken, seen: Seen | None, keep: bool) -> None:
        for number, path in documents.paths_of_file(editor.snapshot, self._source.name, taken.file):
            refused = path in taken.skips and taken.skips[path].reason == CREDENTIALS
            stands = taken.is_unchanged(path) and not self._rules.excludes(path.removeprefix(f"{self.path_of('')}/"))
            if path not in taken.paths and (refused or not (keep or stands)):
                editor.remove(number)
                self.tally.removed += 1
        if taken.scans or not keep:
            self._place_scans(editor, taken)
        skips = taken.skips
        if taken.messages:
            skips = taken.messages.standing_skips() | skips
            taken.messages.save(editor.snapshot.db)
        sources.remember(editor.snapshot.db, self._source.name, taken.file, seen, list(skips.values()))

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


def _adds_password(snapshot: Snapshot, old: Stored | None, found: Extracted) -> bool:
    stated = stated_passwords(found.text)
    return bool(stated and stated - stated_passwords(documents.text_of(snapshot, old) if old else b""))


def _same(old: DocumentRecord, new: DocumentRecord) -> bool:
    return structs.replace(unmarked(old), id=new.id, modified=new.modified, indexed=new.indexed) == new
