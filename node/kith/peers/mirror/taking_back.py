"""How a restored origin gets back the notes that it wrote after its backup, from a mirror's or keeper's copy."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from kith.access.book import TrustBook
from kith.access.book.people import Peer
from kith.access.names import tidied
from kith.errors import KithError, UnavailableError
from kith.home.locks import turn
from kith.ingest.indexing import tend_keywords
from kith.models.names import normalise_model
from kith.notes import recovery
from kith.notes.recovery import Baseline
from kith.peers.calls import Call
from kith.peers.mirror import transfer
from kith.peers.mirror.copying import Copy, Target
from kith.peers.mirror.receiving import Delivery
from kith.peers.mirror.transfer import SECONDS_FOR_A_PAGE
from kith.peers.network import Network
from kith.store.store import Snapshot, State, Store
from kith.store.writing.editor import Editor, editing
from kith.support.progress import Progress
from kith.support.times import now_ms
from kith_protocol import messages as wire
from kith_protocol.keys import Identity
from kith_protocol.leases import Gap, is_lost
from kith_protocol.manifest import seq_after_restore, store_id, verified_head


def sign_after_loss(store: Store, identity: Identity, known_seq: int = 0) -> Gap:
    """Sign a head above any that was lost, with every slot marked as changed, so that friends' copies follow."""
    with editing(store, identity) as editor:
        low = editor.snapshot.state.seq
        editor.tree.seq = seq_after_restore(max(low, known_seq), now_ms())
        editor.tree.touch_all()
    return Gap(low, editor.tree.seq)


def own_store_with_id(network: Network, id: bytes) -> Store | None:
    for name in network.catalogue.names():
        with suppress(KithError):  # a damaged store cannot tell its id
            if (store := network.catalogue.find(name)) and store_id(network.identity.key, store.state().nonce) == id:
                return store
    return None


def fetch_back(network: Network, keeper: Peer, store: Store, progress: Progress) -> list[str]:
    """Take notes back from a keeper, if its copy has a lost head. Returns their paths."""
    id = store_id(network.identity.key, store.state().nonce)
    if not (gaps := network.book.gaps.of(id)):
        return []
    no_slots = wire.Sync(id, store.state().seq, wire.Cursor(), "")
    reply = network.dialler.call(keeper, no_slots, wire.Synced, SECONDS_FOR_A_PAGE).reply()
    if not is_lost(verified_head(reply.head).seq, gaps):
        return []
    with _fetched(network, keeper, id, progress) as copy:
        return _take_back(network.book, network.identity, store, copy)


def fetch_store_back(network: Network, keeper: Peer, kept: wire.KeptStore, progress: Progress) -> tuple[str, list[str]]:
    """Make a store again that only a keeper still has. Returns its name, and its notes' paths."""
    identity, id = network.identity, store_id(network.identity.key, kept.nonce)
    with _fetched(network, keeper, id, progress) as copy:
        wanted, taken, theirs = tidied(kept.name, 56) or "store", network.catalogue.names(), copy.state()
        name = wanted if wanted not in taken else f"{wanted}-{id.hex()[:6]}"
        # The gap is written first, so that the empty store can never be pushed over the keeper's copy.
        gap = Gap(0, seq_after_restore(theirs.seq, now_ms()))
        network.book.gaps.save(id, gap, Baseline({}))

        def sign(snapshot: Snapshot) -> None:
            editor = Editor(snapshot)
            editor.tree.seq = gap.high
            editor.sign(identity)

        state = State(kept.nonce, model=normalise_model(network.config.model), language=theirs.language)
        Store.create(network.catalogue.path_of(name), name, state, sign)
        return name, _take_back(network.book, identity, network.catalogue.require(name), copy)


def delivery_from(network: Network, sender: bytes, request: wire.Push) -> Delivery:
    """Where a mirror that a reader hands back goes. Only one with a lost head is taken."""
    gaps, target = network.book.gaps.of(request.store), _target(network, request.store, sender)
    store = own_store_with_id(network, request.store) if gaps else None
    if not store or (request.page and not is_lost(verified_head(request.page.head).seq, gaps)):
        raise UnavailableError

    def merge() -> None:
        try:
            if copy := network.catalogue.at(target.path, target.name):
                _take_back(network.book, network.identity, store, copy)
        finally:
            network.catalogue.remove(target.path)

    return Delivery(target, network.config.mirror_limit_mb * 1_000_000, merge)


def _target(network: Network, store: bytes, sender: bytes) -> Target:
    folder = network.catalogue.home / "returned"
    folder.mkdir(0o700, exist_ok=True)
    return Target(store, folder / f"{store.hex()[:32]}-{sender.hex()[:16]}.db", "a returned copy")


@contextmanager
def _fetched(network: Network, keeper: Peer, id: bytes, progress: Progress) -> Iterator[Store]:
    """A keeper's copy of one of this node's stores, verified, and deleted after use."""
    target = _target(network, id, keeper.key)

    def ask(request: wire.Sync) -> Call[wire.Synced]:
        return network.dialler.call(keeper, request, wire.Synced, SECONDS_FOR_A_PAGE)

    def check_size(page: wire.Synced, size: int) -> None:
        if copy.staged_bytes > network.config.mirror_limit_mb * 1_000_000:
            copy.discard()
            raise UnavailableError(f"The copy at {keeper.name} is too large. Raise mirror_limit_mb in config.toml.")

    with turn(target.path.with_suffix(""), "fetching", progress):
        network.catalogue.remove(target.path)
        with Copy(network.catalogue, target) as copy:
            copy.apply(transfer.fetch(copy, ask, check_size, progress))
        try:
            with closing(Store(target.path, target.name)) as store:
                yield store
        finally:
            network.catalogue.remove(target.path)


def _take_back(book: TrustBook, identity: Identity, store: Store, copy: Store) -> list[str]:
    """Merge a verified copy's notes into the store, if its head is still a lost one. Returns their paths."""
    id = store_id(identity.key, store.state().nonce)
    with turn(store.path, "merging"), copy.read() as theirs:
        seq = theirs.state.seq
        if not (gap := next((each for each in book.gaps.of(id) if is_lost(seq, [each])), None)):
            return []
        # The store commits first. After a crash between the two, the merge is repeated and finds nothing to do.
        with editing(store, identity) as editor:
            paths, baseline = recovery.take_back(editor, theirs, book.gaps.baseline(id, gap))
        book.gaps.save(id, Gap(seq, gap.high), baseline)
    tend_keywords(store)
    return paths
