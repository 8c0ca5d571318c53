"""What the searcher needs of a store, wherever it is; and how a store on this disk provides it."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Protocol

from msgspec import structs

from kith.errors import DamagedError, KithError
from kith.search.citations import Hit, Lineage
from kith.search.local_hits import verified_hits
from kith.search.matching import terms_held
from kith.search.nominate import Depth, KeywordLeg, depth_for, keyword_leg, nominate
from kith.search.nomination import Entry, Integers
from kith.search.query import Question
from kith.search.query_vectors import Probes
from kith.search.results import StoreReport
from kith.store.content.facets import newest_passing
from kith.store.sqlite.pool import POOL
from kith.store.store import Snapshot, Store
from kith.store.vector_index.cosines import vectors_of
from kith_protocol.messages import Filters
from kith_protocol.queries import Query


class Respondent(Protocol):
    """Never raises for a fault of its store: `report` tells of it, and there is then no `entry`."""

    lineage: Lineage
    report: StoreReport
    entry: Entry | None
    language: str

    def request(self, chunks: Sequence[int]) -> None:
        """Say which passages will be wanted, so that all peers fetch theirs at once."""

    def hits(self, chunks: Sequence[int]) -> dict[int, Hit]:
        """Those that still exist, verified."""


class LocalRespondent:
    """One of the user's stores, or a mirror. It answers from one snapshot, so its proofs always agree.

    One that was closed to make room for others takes a new snapshot. Chunk ids are never used twice, so a nominee is
    then either the same passage or gone.
    """

    def __init__(self, store: Store, lineage: Lineage) -> None:
        self.lineage = lineage
        self.report = StoreReport(lineage.store, "ok", None)
        self.entry: Entry | None = None
        self.language = ""
        self.chunks = 0
        self.error: KithError | None = None
        self._store = store
        self._open = ExitStack()
        self._snapshot: Snapshot | None = None
        self._leg: KeywordLeg | None = None

    def __enter__(self) -> None:
        """A store's fault in this block is reported, so that it does not stop the others. One of kith's is raised."""

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if not isinstance(error, Exception):
            return False
        try:
            self._open.__exit__(type(error), error, error.__traceback__)
        except KithError as explained:
            error = explained
        if not isinstance(error, KithError) and (damage := _damage(self._store)):
            error = DamagedError(f"{self._store.path} is damaged ({damage}). Run `kith db check`.")
        if not isinstance(error, KithError):
            return False
        self.error, self.entry, self._snapshot = error, None, None
        self.report = StoreReport(self.lineage.store, "invalid", None, str(error).removesuffix("."))
        return True

    def open(self, probes: Probes) -> None:
        with self:
            if snapshot := self._reading():
                self.chunks, self.language = snapshot.state.chunks, snapshot.state.language
                probes.start_for(snapshot.state)
        self.make_room()

    def close(self) -> None:
        self._snapshot = self._leg = None
        self._open.close()

    def make_room(self) -> None:
        """Give up the snapshot if the process is short of connections, as in a home with hundreds of stores."""
        if POOL.is_crowded():
            self.close()

    def _reading(self) -> Snapshot | None:
        if not self._snapshot and not self.error:
            self._snapshot = self._open.enter_context(self._store.read())
        return self._snapshot

    def terms_held(self, query: Query, places: list[int]) -> set[int]:
        held = set()
        with self:
            if snapshot := self._reading():
                held = terms_held(snapshot, query, places)
        self.make_room()
        return held

    def match_keywords(self, question: Question, share: float, depth: Depth | None = None) -> None:
        with self:
            if snapshot := self._reading():
                self._leg = keyword_leg(snapshot, question, depth or depth_for(question.limit, share))

    def nominate(self, probes: Probes) -> None:
        with self:
            if self._snapshot and self._leg:
                probes.start_for(self._snapshot.state)  # this snapshot may be later than the one that `open` saw
                probe, detail = probes.for_store(self._snapshot.state)
                nomination = nominate(self._leg, probe)
                if probe:
                    nomination = structs.replace(nomination, vectors=partial(self._vectors, nomination.chunks))
                self.entry = Entry(nomination, self.lineage.trust, pooled=True)
                self.report = StoreReport(self.lineage.store, "ok", self._snapshot.state.coverage, detail)
        self.make_room()

    def _vectors(self, nominees: Integers, rows: Sequence[int]) -> Sequence[bytes]:
        """Read through whichever snapshot is current, since the nominating one may have been given up."""
        vectors: Sequence[bytes] = (b"",) * len(rows)
        with self:
            if snapshot := self._reading():
                vectors = vectors_of(snapshot, nominees.take(rows).tolist())
        self.make_room()
        return vectors

    def newest(self, filters: Filters, count: int) -> list[tuple[int, int]]:
        """In place of a nomination: the date and first chunk of each of the newest documents that pass."""
        with self:
            if snapshot := self._reading():
                self.report = StoreReport(self.lineage.store, "ok", snapshot.state.coverage)
                return newest_passing(snapshot.db, filters, count)
        return []

    def request(self, chunks: Sequence[int]) -> None:
        pass

    def hits(self, chunks: Sequence[int]) -> dict[int, Hit]:
        hits = {}
        with self:
            if snapshot := self._reading():
                hits = verified_hits(snapshot, self.lineage, chunks)
        self.make_room()
        return hits


def _damage(store: Store) -> str:
    """What a check of the store finds wrong. Only then is an unexpected error put down to the store."""
    from kith.store.upkeep.check import problems

    try:
        with store.read() as snapshot:
            if snapshot.db.pragma("quick_check") != "ok":
                return "SQLite finds its pages inconsistent"
            return next(problems(snapshot, None), "")
    except DamagedError:
        return "it cannot be read through"
