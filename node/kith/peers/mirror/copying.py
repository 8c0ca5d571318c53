"""Makes a verified copy of a store from pages of changes, whether this node fetches them or is sent them."""

import contextlib
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from types import TracebackType
from typing import Self

from msgspec import Struct, structs

from kith.errors import BadInputError
from kith.ingest.extract.markdown import read_markdown
from kith.models.names import NO_MODEL
from kith.peers.mirror import tails
from kith.peers.mirror.files import staging_path
from kith.store.catalogue import Catalogue, remove_database, remove_unfinished
from kith.store.content.draft import draft
from kith.store.keyword_index.languages import check_language
from kith.store.store import Snapshot, State, Store
from kith.store.writing import mirror
from kith.store.writing.mirror import Arrival, Changes
from kith.store.writing.staging import Place, Staging
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import verified_head
from kith_protocol.proofs import check_text

MOST_PASSES = 20
_PAGE_COST_BYTES = 4096  # so that endless empty pages reach a size limit too


class Target(Struct, frozen=True):
    """Which store is copied, to where, and with which model's vectors."""

    store: bytes
    path: Path
    name: str
    model: str = NO_MODEL
    fingerprint: str = ""  # empty for no vectors
    dimensions: int = 0


class Copy:
    """Pages gather in a file beside the copy, which changes only when all of them add up to a signed head.

    Each pass asks for what the last one missed, until one has seen a single head from start to end.
    """

    def __init__(self, catalogue: Catalogue, target: Target) -> None:
        self._target = target
        self.store = catalogue.at(target.path, target.name)
        self.seq = self.store.state().seq if self.store else 0
        self._staging = Staging(staging_path(target.path))
        self._place = self._staging.resume(Place(self.seq, target.fingerprint, self.seq, whole=not self.store))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        """What has been staged is kept for another try, unless it failed a check."""
        self._staging.database.close()
        if isinstance(error, InvalidError):
            self.discard()

    @property
    def staged_bytes(self) -> int:
        return self._place.size

    @property
    def is_whole(self) -> bool:
        """Whether every slot is being fetched, and not just the changed ones."""
        return self._place.whole

    def wanted(self) -> wire.Sync:
        place = self._place
        return wire.Sync(self._target.store, place.since, place.cursor, place.fingerprint, place.prefix)

    def start_from(self, since: int) -> None:
        """Drop what has been staged, and ask for every slot that changed after this seq."""
        since = min(since, self.seq)
        self._place = Place(self.seq, self._target.fingerprint, since, whole=not since, rewound=True)
        self._staging.clear()
        self._staging.add((), self._place)

    def advance(self, page: wire.Synced, size: int) -> bool:
        """Move past the page that answers `wanted`, and say whether it was the last. `stage` must follow."""
        head, place = verified_head(page.head), self._place
        if head.store != self._target.store or head.seq < self.seq:
            raise InvalidError("its manifest is of another store, or is older than the copy's (a rollback)")
        began = head.seq if place.began is None else place.began
        prefix = self._prefix(page.large, page.next.slot) if page.next and page.large else None
        place = structs.replace(place, size=place.size + max(size, _PAGE_COST_BYTES), prefix=prefix)
        if page.next:
            self._place = structs.replace(place, cursor=page.next, began=began)
        else:
            self._place = structs.replace(place, cursor=wire.Cursor(), began=None, since=began)
        return not page.next and head.seq == began

    def stage(self, page: wire.Synced) -> None:
        self._staging.add(page.pieces, self._place)

    def apply(self, last: wire.Synced, finish: Callable[[Snapshot], None] = lambda snapshot: None) -> Changes | None:
        """Commit all that is staged, in one write with `finish`. None means that there is more to fetch first."""
        try:
            changes = self._write(last, finish)
        except InvalidError:
            if self.is_whole:
                raise
            # After a manual restore, slots' sequence numbers miss changes, so sync again from 0.
            self.start_from(0)
            return None
        self.discard()
        return changes

    def discard(self) -> None:
        """Delete what has been staged."""
        self._staging.database.close()
        remove_database(self._staging.database.path)

    def _prefix(self, id: str, slot: int) -> wire.Prefix:
        """How much of a large document is here already, in the copy or from an earlier pass."""
        staged = self._staging.pieces(slot)
        if staged and tails.record_of(staged).id != id:
            self._staging.drop(slot)
            staged = []
        if not self.store or self._place.rewound:
            return tails.prefix_of(None, id, staged)
        with self.store.read() as snapshot:
            return tails.prefix_of(snapshot, id, staged)

    def _write(self, last: wire.Synced, finish: Callable[[Snapshot], None]) -> Changes:
        head, target, made = verified_head(last.head), self._target, []

        def fill(snapshot: Snapshot) -> None:
            slots = self._staging.slots(head.size)
            with contextlib.closing(self._staging.documents(head.size)) as staged:
                arrivals = (_arrival(snapshot, pieces, target.dimensions) for pieces in staged)
                made.append(mirror.apply(snapshot, last.head, slots, arrivals, target.fingerprint))
            finish(snapshot)

        if self.store:
            with self.store.write() as snapshot:
                fill(snapshot)
        else:
            remove_unfinished(target.path)
            Store.create(
                target.path, target.name, State(head.nonce, model=target.model, language=_language(last)), fill
            )
        return made[0]


def _language(page: wire.Synced) -> str:
    """One that this kith cannot stem is not stemmed."""
    try:
        return check_language(page.language)
    except BadInputError:
        return "none"


def _arrival(snapshot: Snapshot, pieces: list[wire.Piece], dimensions: int) -> Arrival:
    """Builds the document again from its text. It counts only if that gives the very record that was sent."""
    document = tails.assemble(snapshot, pieces)
    record, text, cuts, found = document.record, document.text, document.cuts, document.vectors
    edges = [0, *(edge for cut in cuts for edge in (cut.start, cut.end)), len(text)]
    if any(first > second for first, second in pairwise(edges)):
        raise InvalidError("its chunks overlap")
    if len(found) != len(cuts) or not {len(vector) for vector in found} <= {0, dimensions}:
        raise InvalidError("its vectors are not of this model")
    check_text(text)
    built = draft(
        record.path,
        text,
        cuts,
        title=record.title,
        type=record.type,
        tags=record.tags,
        metadata=record.metadata,
        modified=record.modified,
        indexed=record.indexed,
        links=read_markdown(text).links if record.type == "md" else (),
        refs=record.refs,
        cited=document.cited,
    ).with_id(record.id)
    built = structs.replace(built, record=structs.replace(built.record, optional=record.optional))
    if built.record != record:
        raise InvalidError("a document's text is not what was signed")
    for chunk in built.chunks:
        check_text(chunk.text)
    return Arrival(pieces[0].slot, built, found)
