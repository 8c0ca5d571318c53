"""The store's Merkle tree: documents in dense slots, the hashes above them, and the proofs that are read from them."""

from collections.abc import Iterator, Mapping, Sequence

from kith.store.content import chunks
from kith.store.store import Snapshot
from kith_protocol import merkle
from kith_protocol.codec import encode
from kith_protocol.proofs import Inclusion, Passage


class Tree:
    """The changes of one write. Each slot remembers the seq at which it changed, which is what mirrors ask by."""

    def __init__(self, snapshot: Snapshot, seq: int) -> None:
        self._db, self._state = snapshot.db, snapshot.state
        self._leaves: dict[int, bytes] = {}
        self.seq = seq
        self.changed = False

    def put(self, document: int, record: bytes) -> None:
        slot = self._slot_of(document)
        if slot is None:
            slot = self._state.documents
            self._state.documents += 1
        self.place(slot, document, merkle.leaf_hash(record))

    def drop(self, document: int) -> None:
        """The last leaf moves into the hole, so a deleted document leaves no trace."""
        slot, last = self._slot_of(document), self._state.documents - 1
        assert slot is not None
        leaf = self._leaves.pop(last, None) or self._stored(2 * last)
        (moved,) = self.vacate([last])
        self._state.documents = last
        if slot != last:
            self.place(slot, moved, leaf)

    def place(self, slot: int, document: int, leaf: bytes) -> None:
        self._db.execute(
            """INSERT INTO slots VALUES (?, ?, ?)
               ON CONFLICT (slot) DO UPDATE SET document = excluded.document, seq = excluded.seq""",
            (slot, document, self.seq),
        )
        self._leaves[slot] = leaf
        self.changed = True

    def vacate(self, slots: Sequence[int]) -> list[int]:
        """Empty these slots, and say which documents were in them."""
        self.changed = True
        emptied = "DELETE FROM slots WHERE slot IN (SELECT value FROM json_each(?)) RETURNING document"
        return [document for (document,) in self._db.execute(emptied, (chunks.listed(slots),))]

    def touch_all(self) -> None:
        self._db.execute("UPDATE slots SET seq = ?", (self.seq,))
        self.changed = True

    def root(self) -> bytes:
        root, nodes = merkle.update(self._state.documents, self._leaves, self._stored)
        self._db.executemany("REPLACE INTO tree VALUES (?, ?)", sorted(nodes.items()))
        self._db.execute("DELETE FROM tree WHERE position >= ?", (2 * self._state.documents - 1,))
        return root

    def _slot_of(self, document: int) -> int | None:
        return self._db.execute("SELECT slot FROM slots WHERE document = ?", (document,)).get

    def _stored(self, position: int) -> bytes:
        return self._db.execute("SELECT hash FROM tree WHERE position = ?", (position,)).get or b""


def inclusion(snapshot: Snapshot, document: int) -> Inclusion:
    return inclusions(snapshot, [document])[document]


def inclusions(snapshot: Snapshot, documents: Sequence[int]) -> dict[int, Inclusion]:
    """Proofs that documents are in the manifest. Their upper hashes are the same, and are read once."""
    placed = """SELECT number, record, slot FROM json_each(?) JOIN documents ON number = value
                JOIN slots ON document = number"""
    rows = snapshot.db.execute(placed, (chunks.listed(documents),)).fetchall()
    paths = [merkle.path_positions(slot, snapshot.state.documents) for _, _, slot in rows]
    nodes = "SELECT position, hash FROM json_each(?) JOIN tree ON position = value"
    hashes = dict(snapshot.db.execute(nodes, (chunks.listed(sorted(set().union(*paths))),)))
    return {
        number: Inclusion(record, slot, b"".join([hashes[at] for at in path]))
        for (number, record, slot), path in zip(rows, paths, strict=True)
    }


def chunk_inclusions(snapshot: Snapshot, found: Mapping[int, chunks.Chunk]) -> dict[int, Inclusion]:
    """Proofs that chunks are in their documents."""
    own = "SELECT document, hashes FROM json_each(?) JOIN chunk_trees ON document = value"
    trees = dict(snapshot.db.execute(own, (chunks.listed(list({chunk.document for chunk in found.values()})),)))
    proofs = {}
    for id, chunk in found.items():
        tree = trees[chunk.document]
        positions = merkle.path_positions(chunk.position, (len(tree) // 32 + 1) // 2)
        path = b"".join([tree[32 * at : 32 * at + 32] for at in positions])
        proofs[id] = Inclusion(encode(chunk.record), chunk.position, path)
    return proofs


def passages(snapshot: Snapshot, ids: Sequence[int]) -> dict[int, Passage]:
    """Those of the chunks that still exist, each with its proofs."""
    found = chunks.read(snapshot, ids)
    holders = inclusions(snapshot, list({chunk.document for chunk in found.values()}))
    return {id: Passage(holders[found[id].document], each) for id, each in chunk_inclusions(snapshot, found).items()}


def changed_slots(snapshot: Snapshot, since: int, first: int) -> Iterator[tuple[int, int]]:
    """Each slot from `first` on that changed after a seq, with its document."""
    newer = "SELECT slot, document FROM slots WHERE slot >= ? AND seq > ? ORDER BY slot LIMIT 256"
    while rows := snapshot.db.execute(newer, (first, since)).fetchall():
        yield from rows
        first = rows[-1][0] + 1
