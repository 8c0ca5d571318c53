"""Checks a store from its bytes up: each check names what it found wrong."""

from collections.abc import Iterator

from kith.store import manifest
from kith.store.content import chunks, documents, versions
from kith.store.content.draft import chunk_at
from kith.store.keyword_index.writing import LAYOUT, NAME_BITS, SIZE_BITS
from kith.store.sqlite import arrays
from kith.store.store import Snapshot
from kith.store.writing.derived import Followed, followed
from kith_protocol import merkle
from kith_protocol.cid import digest
from kith_protocol.codec import encode
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import verified_head

# Each counts rows that should not exist.
_STRAYS = {
    "a chunk is not in the keyword index": "chunks WHERE id NOT IN (SELECT id FROM keywords_docsize)",
    "the keyword index holds a deleted chunk": "keywords_docsize WHERE id NOT IN (SELECT id FROM chunks)",
    "a name belongs to no document": (
        f"names_docsize WHERE id >> {NAME_BITS + SIZE_BITS} NOT IN (SELECT number FROM documents)"
    ),
    "a chunk belongs to no document": "chunks WHERE document NOT IN (SELECT number FROM documents)",
    "a vector belongs to no chunk": "vectors WHERE chunk NOT IN (SELECT id FROM chunks)",
    "a deleted chunk waits for a vector": "unembedded WHERE chunk NOT IN (SELECT id FROM chunks)",
    "a deleted chunk is spared a vector": "spared WHERE chunk NOT IN (SELECT id FROM chunks)",
    "a chunk neither has a vector nor waits for one": """chunks WHERE 1 != (id IN (SELECT chunk FROM vectors))
        + (id IN (SELECT chunk FROM unembedded)) + (id IN (SELECT chunk FROM spared))""",
    "a document is not in the manifest": "documents WHERE number NOT IN (SELECT document FROM slots)",
    "a note has lost its document": "notes WHERE deleted IS NULL AND id NOT IN (SELECT id FROM documents)",
    "its totals are wrong": """state WHERE (documents, chunks, embedded, spared) != ((SELECT count(*) FROM documents),
        (SELECT count(*) FROM chunks), (SELECT count(*) FROM vectors), (SELECT count(*) FROM spared))""",
}


def problems(snapshot: Snapshot, origin: bytes | None) -> Iterator[str]:
    """`origin` is the key that must have signed it; none for a mirror."""
    yield from (what for what, rows in _STRAYS.items() if snapshot.db.execute(f"SELECT 1 FROM {rows} LIMIT 1").get)
    yield from _arrays(snapshot)
    try:
        yield from _manifest(snapshot, origin)
    except InvalidError as error:
        yield f"a record or its head is damaged: {error}"


def _arrays(snapshot: Snapshot) -> Iterator[str]:
    length = 0
    for first in range(0, snapshot.state.next_chunk, arrays.BLOCK):
        ids = list(range(first, first + arrays.BLOCK))
        within = """SELECT id, document, chunk IS NOT NULL FROM chunks LEFT JOIN vectors ON chunk = id
                    WHERE id BETWEEN ? AND ?"""
        rows = snapshot.db.execute(within, (ids[0], ids[-1])).fetchall()
        packed = {
            id: LAYOUT.unpack(value) for id, value in arrays.read(snapshot.db, "chunks", ids).items() if any(value)
        }
        coded = {id for id, value in arrays.read(snapshot.db, "codes", ids).items() if any(value)}
        length += sum(each for _, each, _ in packed.values())
        if {id: each[0] for id, each in packed.items()} != {id: document for id, document, _ in rows}:
            yield f"the packed chunks from {first} differ from their rows"
        if coded != {id for id, _, embedded in rows if embedded}:
            yield f"the vector codes from {first} differ from their vectors"
    if length != snapshot.state.length:
        yield "its total length is wrong"


def _manifest(snapshot: Snapshot, origin: bytes | None) -> Iterator[str]:
    state, leaves = snapshot.state, []
    head = verified_head(state.head)
    for _, number in manifest.changed_slots(snapshot, -1, 0):
        if stored := documents.numbered(snapshot, [number]).get(number):
            leaves.append(merkle.leaf_hash(encode(stored.record)))
            yield from _document(snapshot, stored)
    root, nodes = merkle.build(leaves)
    if (root, len(leaves), state.seq, state.nonce) != (head.root, head.size, head.seq, head.nonce):
        yield "its documents do not add up to its signed head"
    if [node for (node,) in snapshot.db.execute("SELECT hash FROM tree ORDER BY position")] != nodes:
        yield "its stored tree differs from its documents"
    if origin not in (None, head.origin):
        yield "its head is signed by another node's key"


def _document(snapshot: Snapshot, stored: documents.Stored) -> Iterator[str]:
    record, text = stored.record, documents.text_of(snapshot, stored)
    cuts = chunks.cuts(snapshot, stored.number, 0, record.chunks + 1).values()
    records = (chunk_at(cut, text) for cut in cuts)
    root, nodes = merkle.build([merkle.leaf_hash(encode(each)) for each in records])
    tree = chunks.tree_of(snapshot, stored.number)
    if (digest(text), root, b"".join(nodes)) != (record.text, record.root, tree):
        yield f"{record.path} differs from its signed record"
    if stored.source is None and _keeps_versions(snapshot):
        kept = [versions.content(snapshot, record.id, each.number) for each in versions.history(snapshot, record.id)]
        if not kept or not kept[-1] or kept[-1].body != text:
            yield f"{record.path} differs from its latest version"


def _keeps_versions(snapshot: Snapshot) -> bool:
    """A copy of a friend's store does not, and nor does a shared part."""
    return snapshot.state.synced_at is None and followed(snapshot) == Followed()
