"""How a restored origin gets back the notes that it wrote after its backup, from a mirror's or keeper's copy."""

import os
from pathlib import Path

from kith.access.book import TrustBook
from kith.home.locks import turn
from kith.ingest.indexing import tend_keywords
from kith.notes import recovery
from kith.store.store import Store
from kith.store.writing.editor import editing
from kith.support.times import now_ms
from kith_protocol.keys import Identity
from kith_protocol.leases import Gap, is_lost
from kith_protocol.manifest import seq_after_restore, store_id


def sign_after_loss(store: Store, identity: Identity, known_seq: int = 0) -> Gap:
    """Sign a head above any that was lost, with every slot marked as changed, so that friends' copies follow."""
    with editing(store, identity) as editor:
        low = editor.snapshot.state.seq
        editor.tree.seq = seq_after_restore(max(low, known_seq), now_ms())
        editor.tree.touch_all()
    return Gap(low, editor.tree.seq)


def returned_path(home: Path, store: bytes, sender: bytes) -> Path:
    """Where a copy that is coming back gathers."""
    os.makedirs(home / "returned", 0o700, exist_ok=True)
    return home / "returned" / f"{store.hex()[:32]}-{sender.hex()[:16]}.db"


def take_back(book: TrustBook, identity: Identity, store: Store, copy: Store) -> int:
    """Merge a verified copy's notes into the store, if its head is still a lost one, and count them."""
    id = store_id(identity.key, store.state().nonce)
    with turn(store.path, "merging"), copy.read() as theirs:
        seq = theirs.state.seq
        if not (gap := next((each for each in book.gaps.of(id) if is_lost(seq, [each])), None)):
            return 0
        # The store commits first. After a crash between the two, the merge is repeated and finds nothing to do.
        with editing(store, identity) as editor:
            count, baseline = recovery.take_back(editor, theirs, book.gaps.baseline(id, gap))
        book.gaps.save(id, Gap(seq, gap.high), baseline)
    tend_keywords(store)
    return count
