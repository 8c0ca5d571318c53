"""A mailbox changes with every new message, and with every one that is marked as read. Only those are read again."""

from collections.abc import Iterable

import apsw

from kith.ingest.extract.result import Ledger
from kith.store.content import receipts, sources
from kith.store.content.scans import File
from kith.store.content.sources import WAITING, Skip


def known_messages(db: apsw.Connection, file: File, but_for: Iterable[str]) -> dict[str, str]:
    """As a `Ledger` takes them, but for those that hold any of these paths."""
    wanted = {receipts.member_at(*file, path) for path in but_for}
    return {digest: member for member, digest in receipts.of_file(db, *file).items() if member not in wanted}


class Messages:
    """One reading of a file. If it is no mailbox, nothing is ever noted."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._known: dict[str, str] = {}
        self._noted: dict[str, str] = {}
        self._unchanged: set[str] = set()
        self._skips: list[Skip] = []

    def recall(self, db: apsw.Connection) -> None:
        """Have the messages passed over that are as they were last read. One that waits for consent is judged again."""
        self._skips = [skip for file, skip in sources.skips_by_file(db, *self._file) if file == self._file.name]
        self._known = known_messages(db, self._file, (skip.path for skip in self._skips if skip.reason == WAITING))

    def ledger(self) -> Ledger:
        return Ledger(self._known, self._note)

    def is_unchanged(self, path: str) -> bool:
        """Whether a path is that of a message which was passed over, or of something attached to one."""
        return bool(self._unchanged) and receipts.member_at(*self._file, path) in self._unchanged

    def holds(self, member: str) -> bool:
        """Whether a message of this name was passed over."""
        return member in self._unchanged

    def standing_skips(self) -> dict[str, Skip]:
        return {skip.path: skip for skip in self._skips if self.is_unchanged(skip.path)}

    def save(self, db: apsw.Connection) -> None:
        receipts.replace(db, *self._file, {member: digest for member, digest in self._noted.items() if digest})

    def _note(self, digests: dict[str, str]) -> None:
        self._noted |= digests
        self._unchanged.update(member for member, digest in digests.items() if self._known.get(digest) == member)
