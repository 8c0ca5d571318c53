"""An origin's dealings with one keeper about one store: renewing the lease, and pushing what has changed."""

import contextlib
from typing import TypeVar

from msgspec import Struct

from kith.access import leasing
from kith.access.book.leases import Leased
from kith.errors import KithError, NotFoundError, RefusedError
from kith.home.locks import turn
from kith.ingest.pipeline.embedding import needs_embedding
from kith.models.loading import load_card
from kith.models.names import NO_MODEL, is_ready
from kith.notes.recovery import Baseline, own_digests
from kith.peers.calls import PeerError
from kith.peers.keepers.copies import model_of
from kith.peers.mirror import taking_back, transfer
from kith.peers.mirror.transfer import SECONDS_FOR_A_PAGE
from kith.peers.network import Network
from kith.peers.originals.stocking import stock_keeper
from kith.peers.server.derived import published
from kith.peers.server.replies import PAGE_BYTES
from kith.store.store import State, Store
from kith.support.progress import Progress
from kith.support.times import now_ms
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError
from kith_protocol.keys import verified
from kith_protocol.leases import Lease, is_lost
from kith_protocol.manifest import Head, verified_head

M = TypeVar("M", bound=wire.Message)

_MOST_EXCHANGES = 200  # for one renewal: a large roster goes in parts, and a keeper reports a few readers at a time
_MOST_PUSHES = 3  # in a row, for a store that changes while it is pushed


class PushReport(Struct):
    store: str
    keeper: str
    sent: int = 0  # bytes of text and of originals
    recovered: list[str] = []  # the paths of the notes that the keeper had and a restore had lost
    error: str = ""
    code: str = ""
    full: bool = False  # the keeper has no room for it


class Tenancy:
    """One store at one keeper. Its methods raise PeerError and InvalidError for the keeper's faults."""

    def __init__(self, network: Network, leased: Leased) -> None:
        self._network, self._book, self._leased = network, network.book, leased
        if not (keeper := network.book.people.with_key(leased.keeper)):
            raise NotFoundError(f"The keeper of {leased.name} has been removed.")
        self._keeper = keeper

    def renew(self) -> wire.Renewed:
        """Give the keeper a new lease and the roster, and take in the readers and withdrawals that it reports."""
        book, identity, store = self._book, self._network.identity, self._leased.store
        offset, roster, digest = 0, b"", b""
        for _ in range(_MOST_EXCHANGES):
            leased, state = self._fresh(), self._store().state()
            signed, ids = leasing.sign_lease(book, identity, leased, verified_head(state.head))
            if ids.digest != digest and (roster or ids.digest != leased.roster):
                offset, roster, digest = 0, leasing.encoded_roster(book, identity, ids), ids.digest
            part = wire.RosterPart(offset, len(roster), roster[offset : offset + PAGE_BYTES]) if roster else None
            keepers = leasing.sign_keepers(book, identity, leased.nonce)
            request = wire.Renew(signed, leased.name, keepers, _model(state), ids.digest, part)
            reply = self._call(request, wire.Renewed, self._network.config.peer_timeout_seconds)
            if reply.roster_from is not None:
                offset, digest = reply.roster_from, ids.digest
                roster = roster or leasing.encoded_roster(book, identity, ids)
            elif self._was_taken(signed, ids, reply) and leasing.roster_ids(book, identity, store) == ids:
                return reply
        raise InvalidError("it never stopped asking for the list of readers")

    def push(self, progress: Progress, report: PushReport) -> None:
        """Bring the keeper's copy up to date, after taking back any notes that only it has."""
        store = self._store()
        with turn(store.path, f"pushing-{self._keeper.key.hex()[:16]}", progress):
            reply = self.renew()
            if self._is_lost(store, reply):
                report.recovered += taking_back.fetch_back(self._network, self._keeper, store, progress)
                reply = self.renew()
            tried_vectors = False
            for _ in range(_MOST_PUSHES):
                state = store.state()
                if reply.head != state.head:
                    first = wire.Push(self._leased.store)
                elif reply.embedded < state.embedded and _model(state) and not tried_vectors:
                    first = wire.Push(self._leased.store, since=self._fresh().vectors_seq if reply.embedded else 0)
                    tried_vectors = True
                else:
                    break
                report.sent += transfer.push(store, first, self._send, progress)
                reply = self.renew()
            self._note_vectors(store.state(), reply, tried_vectors)
            if sent := stock_keeper(self._network, store, self._leased.store, self._send_now, progress):
                report.sent += sent
                self.renew()

    def _send(self, request: wire.Push) -> wire.Wanted:
        return self._send_now(request, wire.Wanted)

    def _send_now(self, request: wire.Message, kind: type[M]) -> M:
        """A revocation does not wait for a long push to end."""
        if leasing.has_unheard_denial(self._book, self._network.identity, self._fresh()):
            self.renew()
        return self._call(request, kind, SECONDS_FOR_A_PAGE)

    def _call(self, request: wire.Message, kind: type[M], seconds: float) -> M:
        try:
            return self._network.dialler.call(self._keeper, request, kind, seconds).reply()
        except PeerError as error:
            if error.code != "refused":
                raise
            # It answers nobody now, so no revocation waits for it.
            ids = leasing.roster_ids(self._book, self._network.identity, self._leased.store)
            self._book.leases.update(self._leased, denials=ids.denials, ends=0, head_seq=0, size=0)
            why = "it no longer keeps this store. Ask it for a new ticket, or run `kith keeper remove`"
            raise PeerError("refused", why, RefusedError) from error

    def _was_taken(self, signed: bytes, ids: leasing.RosterIds, reply: wire.Renewed) -> bool:
        """Write down what a keeper says that it holds, and say whether that is the lease just sent."""
        book, identity = self._book, self._network.identity
        sent, held = verified(signed, Lease), verified(reply.lease, Lease)
        if held.store != sent.store:
            raise InvalidError("it holds the lease of another store")
        head = self._copys_head(reply)
        with book.writing():
            leasing.take_report(book, identity, sent.store, reply)
            book.people.learn_contact(reply.contact)
            if not book.leases.fresh(self._leased):  # it was removed while this lease was on its way
                leasing.release(book, identity, [self._leased])
            if held != sent:
                book.own.next_seq(above=held.seq)  # another process was quicker, or the book was put back by hand
                return False
            book.leases.update(
                self._leased,
                ends=sent.ends,
                heard_at=now_ms(),
                roster=ids.digest,
                denials=ids.denials,
                head_seq=head.seq if head else 0,
                size=reply.size,
            )
            for each in book.leases.all(keeper=sent.keeper):
                book.leases.update(each, room=reply.limit)
        return True

    def _copys_head(self, reply: wire.Renewed) -> Head | None:
        head = verified_head(reply.head) if reply.head else None
        if head and head.store != self._leased.store:
            raise InvalidError("its copy is of another store")
        return head

    def _is_lost(self, store: Store, reply: wire.Renewed) -> bool:
        """Whether the keeper's copy has a head that this node signed and no longer has."""
        if not (head := self._copys_head(reply)) or self._book.shared_parts.with_id(head.store):
            return False
        if head.seq > store.state().seq:  # the store's file was put back by hand
            with store.read() as snapshot:
                baseline = Baseline(own_digests(snapshot))
            gap = taking_back.sign_after_loss(store, self._network.identity, head.seq)
            self._book.gaps.save(head.store, gap, baseline)
        return is_lost(head.seq, self._book.gaps.of(head.store))

    def _note_vectors(self, state: State, reply: wire.Renewed, tried: bool) -> None:
        """Remember from where a later push must start in order to bring the vectors that are still to be made."""
        if reply.head != state.head:
            return
        self._book.leases.update(self._leased, embedded=state.embedded)
        if reply.embedded < state.embedded and tried:
            self._book.leases.update(self._leased, vectors_seq=0)
        elif reply.embedded >= state.embedded and not needs_embedding(state):
            self._book.leases.update(self._leased, vectors_seq=state.seq)

    def _fresh(self) -> Leased:
        if leased := self._book.leases.fresh(self._leased):
            return leased
        raise NotFoundError(f"{self._keeper.name} was removed as a keeper of {self._leased.name} meanwhile.")

    def _store(self) -> Store:
        if store := published(self._network, self._leased.store, self._leased.name):
            return store
        raise NotFoundError(f"The file of {self._leased.name} is missing. `kith sync` takes its notes back.")


def _model(state: State) -> wire.Model | None:
    """None if there are no vectors that a keeper could use."""
    with contextlib.suppress(KithError):  # the text is still worth keeping
        if state.embedded and state.model != NO_MODEL and is_ready(state.model):
            card = load_card(state.model)
            return model_of(card) if card.fingerprint == state.fingerprint else None
    return None
