"""The trust book, `node.db`: who is known, what this node has granted, and what it holds. All of its SQL is here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kith.access.book.derived import SharedParts
from kith.access.book.gaps import Gaps
from kith.access.book.held import Held
from kith.access.book.introduced import Introduced
from kith.access.book.issued import Issued
from kith.access.book.keepers import KeeperLists
from kith.access.book.kept import KeptStores
from kith.access.book.leases import Leases
from kith.access.book.looks import Looks
from kith.access.book.outbox import Outbox
from kith.access.book.own import Own
from kith.access.book.people import People
from kith.access.book.query_log import QueryLog
from kith.access.book.sightings import Sightings
from kith.access.book.transactions import Transactions
from kith.store.sqlite.database import Database


class TrustBook:
    """Safe to share between threads. Each method of a section is one transaction, unless `writing` joins several."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sql = Transactions(path)
        self.own = Own(self._sql)
        self.people = People(self._sql, self.own)
        self.issued = Issued(self._sql)
        self.held = Held(self._sql, self.people)
        self.outbox = Outbox(self._sql, self.people)
        self.keepers = KeeperLists(self._sql, self.own, self.people)
        self.leases = Leases(self._sql)
        self.kept = KeptStores(self._sql)
        self.gaps = Gaps(self._sql)
        self.query_log = QueryLog(self._sql)
        self.sightings = Sightings(self._sql)
        self.shared_parts = SharedParts(self._sql)
        self.looks = Looks(self._sql)
        self.introduced = Introduced(self._sql, self.issued)

    @property
    def database(self) -> Database:
        """The file as a whole, for checks, vacuums and backups."""
        return self._sql.database

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All that this thread reads in the block is of one moment."""
        with self._sql.begin():
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All that this thread does in the block commits together. Never wait for a peer inside it."""
        with self._sql.begin(write=True):
            yield

    def reopen(self) -> None:
        """For when a restore has replaced the file."""
        self._sql.reopen()

    def close(self) -> None:
        self.database.close()
