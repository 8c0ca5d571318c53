"""Passwords, keys and what is marked private are shared only once their owner has been told of them, and agreed."""

import posixpath
from collections.abc import Iterable

from kith.access.book.derived import SharedPart
from kith.access.inviting import OwnStore
from kith.access.overview import audience_of
from kith.api.consent import in_words
from kith.api.parts import Parts
from kith.errors import ConsentError
from kith.ingest.extract.sensitivity import MARKS, SENSITIVITY, is_private
from kith.ingest.pipeline import credentials
from kith.ingest.pipeline.passwords import CUES, stated_passwords
from kith.ingest.pipeline.waiting import MARKED_PRIVATE
from kith.store.content import documents, facets, sources
from kith.store.content.sources import WAITING, Skip
from kith.store.content.versions import Content
from kith.store.keyword_index.prefixes import documents_with_prefixes
from kith.store.store import Snapshot, Store
from kith.store.writing.derived import Member, Selection, members
from kith.store.writing.editor import editing
from kith.support.wording import first_few

_NAMED = 10


def adds_secret(old: Content | None, new: Content) -> bool:
    """Whether a write puts credentials into a note that had none, or a password or key that it did not have."""
    before = old.body if old else b""
    if any(found_in(new.body) - found_in(before) for found_in in (stated_passwords, credentials.keys_in)):
        return True
    had_credentials = old and _is_credentials(old.path, old.body, old.type)
    return not had_credentials and _is_credentials(new.path, new.body, new.type)


class Secrets:
    """What new readers of some own stores or parts would get, and perhaps should not. Finding it changes nothing."""

    def __init__(self, parts: Parts, targets: Iterable[OwnStore | SharedPart]) -> None:
        self._parts = parts
        self._passwords: list[str] = []
        self._agreed: list[str] = []  # private documents that others read already
        self._withheld: dict[Store, dict[str, str]] = {}  # the paths of the other private ones, by id
        for target in targets:
            if isinstance(target, SharedPart):
                self._look_in(parts.catalogue.require(target.parent_name), Selection(target.folder, target.tag))
            else:
                self._look_in(parts.catalogue.require(target.name), Selection())

    def require_consent(self, readers: list[str], yes: bool) -> None:
        if not yes and (exposed := self._exposed()):
            raise ConsentError(f"{' '.join(exposed)} {in_words(readers)} will be able to read that.")

    def withhold_private(self) -> None:
        """Have them wait for consent, just as if they had come after the readers."""
        for store, paths in self._withheld.items():
            with editing(store, self._parts.identity) as editor:
                for stored in filter(None, [documents.with_id(editor.snapshot, id) for id in paths]):
                    editor.remove(stored.number)
                    skip = Skip(stored.record.path, WAITING, MARKED_PRIVATE)
                    sources.add_skip(editor.snapshot.db, stored.source or "", stored.file or "", skip)

    def notices(self, *, too_late: bool = False) -> list[str]:
        """`too_late`: the readers have it all by now, so there is no advice to give."""
        notices = [
            f"What is marked private stays out of {store.name} while it is shared: "
            f"{first_few(list(paths.values()), _NAMED)}. `kith approve {store.name}` lets it in."
            for store, paths in self._withheld.items()
        ]
        advice = "" if too_late else " To keep it to yourself, take it out or exclude its file before they get access."
        return notices + [sentence + advice for sentence in self._exposed()]

    def _exposed(self) -> list[str]:
        sentences = []
        if self._passwords:
            sentences.append(f"There seems to be a password or key in {first_few(self._passwords, _NAMED)}.")
        if self._agreed:
            sentences.append(f"What is marked private is shared already: {first_few(self._agreed, _NAMED)}.")
        return sentences

    def _look_in(self, store: Store, selection: Selection) -> None:
        with store.read() as snapshot:
            cued, private = documents_with_prefixes(snapshot, CUES), _private_files(snapshot)
            read_already = self._read_already(snapshot, store) if private else set()
            for id, member in members(snapshot, selection).items():
                if member.number in private and id not in read_already:
                    self._withheld.setdefault(store, {})[id] = member.path
                elif member.number in private:
                    self._agreed.append(member.path)
                elif (member.is_note or member.number in cued) and _holds_password(snapshot, member):
                    self._passwords.append(member.path)

    def _read_already(self, snapshot: Snapshot, store: Store) -> set[str]:
        """The ids of the documents that someone else can read."""
        audience = audience_of(self._parts.book, self._parts.identify(store).id)
        return {id for selection in audience.readers for id in members(snapshot, selection)}


def _private_files(snapshot: Snapshot) -> set[int]:
    marked = [number for mark in MARKS for number in facets.having(snapshot.db, f"meta:{SENSITIVITY}", mark)]
    found = documents.numbered(snapshot, marked).values()
    return {stored.number for stored in found if stored.source and is_private(stored.record.metadata)}


def _holds_password(snapshot: Snapshot, member: Member) -> bool:
    """Files of credentials were left out when they were read; notes were not."""
    stored = documents.numbered(snapshot, [member.number])[member.number]
    text = documents.text_of(snapshot, stored)
    return bool(stated_passwords(text)) or (member.is_note and _is_credentials(member.path, text, stored.record.type))


def _is_credentials(path: str, text: bytes, type: str) -> bool:
    return bool(credentials.judge_text(posixpath.basename(path), text, type))
