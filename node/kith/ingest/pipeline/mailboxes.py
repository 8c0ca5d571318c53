"""A mailbox changes with every new message, and with every one that is marked as read. Only those are read again."""

import apsw

from kith.ingest.extract.result import Ledger
from kith.store.content import receipts, sources
from kith.store.content.scans import File
from kith.store.content.sources import WAITING, Skip


class Messages:
    """One reading of a file at `path` in a store. If the file is no mailbox, nothing is ever noted."""

    def __init__(self, file: File, path: str) -> None:
        self._file, self._prefix = file, f"{path}/"
        self._held: dict[str, str] = {}  # the digests from the last reading, by member
        self._noted: dict[str, str] = {}
        self._unchanged: set[str] = set()
        self._skips: list[Skip] = []

    def recall(self, db: apsw.Connection) -> None:
        """Have the messages passed over that are as they were last read. One that waits for consent is judged again."""
        if held := receipts.of_file(db, *self._file):
            self._skips = [skip for file, skip in sources.skips_by_file(db, *self._file) if file == self._file.name]
            waiting = {self._member_at(skip.path) for skip in self._skips if skip.reason == WAITING}
            by_member = ((self._member_at(path), digest) for path, digest in held.items())
            self._held = {member: digest for member, digest in by_member if member not in waiting}

    def ledger(self) -> Ledger:
        return Ledger({digest: member for member, digest in self._held.items()}, self._note)

    def is_unchanged(self, path: str) -> bool:
        """Whether a path is that of a message which was passed over, or of something attached to one."""
        return bool(self._unchanged) and self._member_at(path) in self._unchanged

    def holds(self, member: str) -> bool:
        """Whether a message of this name was passed over."""
        return member in self._unchanged

    def standing_skips(self) -> dict[str, Skip]:
        return {skip.path: skip for skip in self._skips if self.is_unchanged(skip.path)}

    def save(self, db: apsw.Connection) -> None:
        noted = {self._prefix + member: digest for member, digest in self._noted.items() if digest}
        receipts.replace(db, *self._file, noted)

    def _note(self, digests: dict[str, str]) -> None:
        self._noted |= digests
        self._unchanged.update(member for member, digest in digests.items() if digest == self._held.get(member))

    def _member_at(self, path: str) -> str:
        return path[len(self._prefix) :].partition("/")[0]
