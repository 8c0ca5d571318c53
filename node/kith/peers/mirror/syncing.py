"""Copies a friend's store, and keeps the copy up to date by fetching only the slots that changed."""

import contextlib
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from kith.access.book.held import Remote
from kith.errors import KithError, RefusedError, UnavailableError
from kith.home.locks import turn
from kith.models.loading import load_card
from kith.models.names import NO_MODEL, normalise_model
from kith.peers.calls import PeerError
from kith.peers.client.reading import dealing_with
from kith.peers.client.routing import Route, Routing
from kith.peers.mirror import transfer
from kith.peers.mirror.copying import Copy, Target
from kith.peers.mirror.transfer import SECONDS_FOR_A_PAGE
from kith.peers.network import Network
from kith.store.content import documents, news
from kith.store.content.draft import title_of
from kith.store.store import Snapshot, Store
from kith.support.progress import Progress
from kith.support.times import now_ms
from kith_protocol import messages as wire
from kith_protocol.leases import Gap, is_lost
from kith_protocol.news import Since

_ARRIVALS_NAMED = 10


class Arrival(Struct, frozen=True):
    path: str
    title: str
    change: Literal["added", "changed"]


class SyncReport(Struct):
    store: str
    added: int = 0
    updated: int = 0
    removed: int = 0
    received: int = 0  # in bytes
    embedded: int = 0  # chunks that had to be embedded here
    keeper: str | None = None  # who served it, if not its origin
    error: str = ""  # when all mirrors are synced, one that fails does not stop the others
    code: str = ""
    arrived: list[Arrival] = []  # up to ten of the documents whose text is new


class Sync:
    """One mirror's sync. Making it dials its origin and keepers, so sleeping friends are all waited for at once."""

    def __init__(self, network: Network, remote: Remote) -> None:
        if not remote.may_mirror:
            raise RefusedError(f"You may not mirror {remote.name}. Ask for a ticket that is made with --mirror.")
        self._network, self.remote, self._path = network, remote, network.mirrors.path_of(remote)
        self._report = SyncReport(remote.name)
        with dealing_with(remote):
            self._routing = self._locate()
        if not remote.mirrored:
            network.book.held.want_mirror(remote.id, True)

    def run(self, progress: Progress) -> tuple[Store, SyncReport]:
        with self._unless_given_up(), turn(self._path, "syncing", progress), dealing_with(self.remote):
            route = self._route(progress)
            try:
                self._copy(route, progress)
            except PeerError as error:
                if error.code == "refused" and not route.keeper:  # another grant still allows searching
                    self._network.mirrors.delete(self.remote)
                raise
        if store := self._network.catalogue.at(self._path, self.remote.name):
            return store, self._report
        raise self._given_up()

    def _locate(self) -> Routing:
        return Routing(self._network, self.remote, 2 * self._network.config.peer_timeout_seconds, always=True)

    def _route(self, progress: Progress) -> Route:
        """A mirror that is ahead of its restored origin is handed back before it follows."""
        try:
            route = self._routing.route()
        except PeerError as error:
            if error.failure and error.code == "forgotten" and self._holds_lost(error.failure.lost):
                self._hand_back(Route(self._network, self.remote), progress)
            raise
        if self._holds_lost(route.lost) and not route.keeper:
            self._hand_back(route, progress)
            route = self._locate().route()
        if self._holds_lost(route.lost):
            raise UnavailableError(
                f"{self.remote.origin.name} has restored an older backup, so your mirror of {self.remote.name} may "
                "hold notes that exist nowhere else. It stays as it is until a sync reaches its origin. "
                "Save them with `kith dump`, or start afresh with `kith mirror --remove`."
            )
        return route

    def _holds_lost(self, gaps: tuple[Gap, ...]) -> bool:
        mirror = self._network.catalogue.at(self._path, self.remote.name) if gaps else None
        return mirror is not None and is_lost(mirror.state().seq, gaps)

    def _hand_back(self, route: Route, progress: Progress) -> None:
        def send(request: wire.Push) -> wire.Wanted:
            return route.call(request, wire.Wanted, SECONDS_FOR_A_PAGE).reply()

        if mirror := self._network.catalogue.at(self._path, self.remote.name):
            transfer.push(mirror, wire.Push(self.remote.id), send, progress)

    def _copy(self, route: Route, progress: Progress) -> None:
        report = self._report
        report.keeper = route.keeper.name if route.keeper else None

        def check(page: wire.Synced, size: int) -> None:
            route.accept_head(page.head)
            report.received += size
            self._check_wanted()
            self._check_size(copy, page)

        def finish(snapshot: Snapshot) -> None:
            if route.lease:  # the copy is only as fresh as the keeper's
                snapshot.state.synced_at = route.lease.issued

        with Copy(self._network.catalogue, self._target()) as copy:
            changes, before = None, copy.store.state().seq if copy.store else None
            while not changes:
                last = transfer.fetch(
                    copy, lambda asked: route.call(asked, wire.Synced, SECONDS_FOR_A_PAGE), check, progress
                )
                route.accept_grant(last.grant)
                self._check_wanted()
                changes = copy.apply(last, finish)
        report.added, report.updated, report.removed = changes.added, changes.updated, changes.removed
        report.arrived = self._arrivals(Since(0) if before is None else Since(now_ms(), before))

    def _arrivals(self, since: Since) -> list[Arrival]:
        if not (mirror := self._network.catalogue.at(self._path, self.remote.name)):
            return []
        with mirror.read() as snapshot:
            items, _ = news.choose(snapshot.db, since, _ARRIVALS_NAMED)
            stored = documents.numbered(snapshot, [item.document for item in items])
        records = ((stored[item.document].record, item.added) for item in items)
        return [Arrival(record.path, title_of(record), "added" if added else "changed") for record, added in records]

    def _target(self) -> Target:
        mirror = self._network.catalogue.at(self._path, self.remote.name)
        model = mirror.state().model if mirror else normalise_model(self._network.config.model)
        fingerprint, dimensions = "", 0
        with contextlib.suppress(KithError):  # with no model, the mirror is searched by keyword
            if model != NO_MODEL:
                card = load_card(model)
                fingerprint, dimensions = card.fingerprint, card.dimensions
        return Target(self.remote.id, self._path, self.remote.name, model, fingerprint, dimensions)

    def _check_size(self, copy: Copy, page: wire.Synced) -> None:
        kept = copy.store.size() if copy.store and page.pieces and not copy.is_whole else 0
        if kept + copy.staged_bytes > self._network.config.mirror_limit_mb * 1e6:
            copy.discard()
            if not copy.store:  # or the daemon would fetch all of that again at every sync
                self._network.mirrors.delete(self.remote)
            raise _TooLargeError(f"{self.remote.name} is too large to mirror. Raise mirror_limit_mb in config.toml.")

    def _is_wanted(self) -> bool:
        return self.remote.id in self._network.book.held.wanted_mirrors()

    def _check_wanted(self) -> None:
        if not self._is_wanted():
            raise self._given_up()

    def _given_up(self) -> KithError:
        return RefusedError(f"The mirror of {self.remote.name} was removed, or your access ended, while it was copied.")

    @contextlib.contextmanager
    def _unless_given_up(self) -> Iterator[None]:
        """Another process may leave the store at any moment. Whatever this one writes after that is deleted here."""
        try:
            yield
        except (RefusedError, _TooLargeError):
            raise
        except (KithError, OSError) as error:
            if self._is_wanted():
                raise
            raise self._given_up() from error
        finally:
            if not self._is_wanted():
                self._network.mirrors.delete(self.remote)


class _TooLargeError(UnavailableError):
    """Told apart from the errors that follow when a mirror is deleted in mid-copy."""
