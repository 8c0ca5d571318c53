"""Copies a friend's store, and keeps the copy up to date by fetching only the slots that changed."""

import contextlib
from itertools import pairwise
from pathlib import Path

from msgspec import Struct, structs

from kith.access.book.held import Remote, Seen
from kith.errors import BadInputError, KithError, RefusedError, UnavailableError
from kith.home.locks import turn
from kith.ingest.extract.markdown import read_markdown
from kith.models.loading import load_card
from kith.models.names import NO_MODEL, normalise_model
from kith.peers.calls import Call, PeerError
from kith.peers.client.reading import SECONDS_FOR_A_PAGE, dealing_with
from kith.peers.mirror.files import staging_path
from kith.peers.network import Network
from kith.store.catalogue import remove_database, remove_unfinished
from kith.store.content.draft import draft
from kith.store.keyword_index.analyser import check_language
from kith.store.store import Snapshot, State, Store
from kith.store.writing import mirror
from kith.store.writing.mirror import Arrival
from kith.store.writing.staging import Place, Staging
from kith.support.progress import Progress
from kith_protocol import messages as wire
from kith_protocol.codec import decode
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import DocumentRecord, verified_head
from kith_protocol.proofs import check_text

_MOST_PASSES = 20
_PAGE_COST_BYTES = 4096  # so that endless empty pages reach the size limit too


class SyncReport(Struct):
    store: str
    added: int = 0
    updated: int = 0
    removed: int = 0
    received: int = 0  # in bytes
    embedded: int = 0  # chunks that had to be embedded here
    error: str = ""  # when all mirrors are synced, one that fails does not stop the others
    code: str = ""


def sync(network: Network, remote: Remote, progress: Progress) -> tuple[Store, SyncReport]:
    if not remote.may_mirror:
        raise RefusedError(f"You may not mirror {remote.name}. Ask for a ticket that is made with --mirror.")
    path, report = network.catalogue.mirror_path(remote.id), SyncReport(remote.name)
    if not remote.mirrored:
        network.book.held.want_mirror(remote.id, True)
    with turn(path, "syncing", progress), dealing_with(network, remote):
        copy = _Copy(network, remote, path, report, progress)
        try:
            copy.run()
        except PeerError as error:
            if error.state != "refused" or len(remote.live) == 1:
                raise
            network.mirrors.delete(remote)  # another grant may still allow searching
            raise error.about(remote.name) from error
        except InvalidError:
            copy.staging.clear()
            raise
        finally:
            copy.staging.database.close()
        remove_database(copy.staging.database.path)
    store = network.catalogue.at(path, remote.name)
    if not store:
        raise RefusedError(f"Access to {remote.name} ended while it was being copied.")
    return store, report


class _Copy:
    def __init__(self, network: Network, remote: Remote, path: Path, report: SyncReport, progress: Progress) -> None:
        self._network, self._remote, self._path, self._report, self._progress = network, remote, path, report, progress
        self._store = network.catalogue.at(path, remote.name)
        state = self._store.state() if self._store else None
        self._base, self._model = (state.seq, state.model) if state else (0, normalise_model(network.config.model))
        self._fingerprint, self._dimensions = "", 0
        with contextlib.suppress(KithError):  # with no model, the mirror is searched by keyword
            if self._model != NO_MODEL:
                card = load_card(self._model)
                self._fingerprint, self._dimensions = card.fingerprint, card.dimensions
        self.staging = Staging(staging_path(path))

    def run(self) -> None:
        last = self._fetch(self.staging.resume(Place(self._base, self._fingerprint, self._base)))
        try:
            self._apply(last)
        except InvalidError:
            if not self._store:
                raise
            # An origin whose files were put back by hand has changes that its slots do not own up to.
            self.staging.clear()
            self._apply(self._fetch(Place(self._base, self._fingerprint, 0)))

    def _fetch(self, place: Place) -> wire.Synced:
        """Each pass fetches what the last one missed, until one has seen a single manifest from start to end."""
        network, remote, passes = self._network, self._remote, 0
        kept = self._path.stat().st_size if self._store and place.since else 0
        seen, call = self._ask(place, 2 * network.config.peer_timeout_seconds)
        while passes < _MOST_PASSES:
            page = call.reply()
            head, size = network.book.held.accept_head(remote, page.head, seen), call.size
            self._report.received += size
            began, total = head.seq if place.began is None else place.began, place.size + max(size, _PAGE_COST_BYTES)
            self._check_size(kept * bool(page.pieces) + total)
            place = structs.replace(place, cursor=page.next or wire.Cursor(), began=began, size=total)
            if not page.next:
                place, passes = structs.replace(place, since=began, began=None), passes + 1
            if not (done := not page.next and head.seq == began):
                seen, call = self._ask(place, SECONDS_FOR_A_PAGE)  # the origin works on it while this page is stored
            self.staging.add(page.pieces, place)
            self._progress("copying", min(page.next.slot, head.size) if page.next else head.size, head.size)
            if done:
                network.book.held.accept_grant(remote, page.grant)
                return page
        raise UnavailableError(f"{remote.name} keeps changing. Run `kith sync` again when it is quieter.")

    def _ask(self, place: Place, seconds: float) -> tuple[Seen, Call[wire.Synced]]:
        asked = wire.Sync(self._remote.id, place.since, place.cursor, self._fingerprint)
        return self._network.book.held.newest_seen(self._remote.id), self._network.dialler.call(
            self._remote.origin, asked, wire.Synced, seconds
        )

    def _check_size(self, size: int) -> None:
        if size > self._network.config.mirror_limit_mb * 1e6:
            self.staging.clear()
            if not self._store:  # or the daemon would fetch all of that again at every sync
                self._network.mirrors.delete(self._remote)
            raise UnavailableError(f"{self._remote.name} is too large to mirror. Raise mirror_limit_mb in config.toml.")

    def _apply(self, last: wire.Synced) -> None:
        head = verified_head(last.head)

        def fill(snapshot: Snapshot) -> None:
            slots = self.staging.slots(head.size)
            with contextlib.closing(self.staging.documents(head.size)) as staged:
                arrivals = (_arrival(pieces, self._dimensions) for pieces in staged)
                changes = mirror.apply(snapshot, last.head, slots, arrivals, self._fingerprint)
            self._report.added, self._report.updated, self._report.removed = structs.astuple(changes)

        if self._store:
            with self._store.write() as snapshot:
                fill(snapshot)
            return
        remove_unfinished(self._path)
        try:
            language = check_language(last.language)
        except BadInputError:
            language = "none"
        Store.create(self._path, self._remote.name, State(head.nonce, model=self._model, language=language), fill)


def _arrival(pieces: list[wire.Piece], dimensions: int) -> Arrival:
    """Builds the document again from its text. It counts only if that gives the very record that was sent."""
    record, text = decode(pieces[0].record, DocumentRecord), b"".join(piece.text for piece in pieces)
    cuts = [cut for piece in pieces for cut in piece.cuts]
    found = [vector for piece in pieces for vector in piece.vectors]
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
        cited=pieces[0].cited,
    ).with_id(record.id)
    built = structs.replace(built, record=structs.replace(built.record, optional=record.optional))
    if built.record != record:
        raise InvalidError("a document's text is not what was signed")
    for chunk in built.chunks:
        check_text(chunk.text)
    return Arrival(pieces[0].slot, built, found)
