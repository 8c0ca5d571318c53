"""Reads chunks: their records, their text, and which still lack a vector."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct, json

from kith.store.content import texts as text_rows
from kith.store.store import Snapshot
from kith_protocol.manifest import ChunkRecord, Cut

_CUT = "start, stop, first_line, headings, page"
_HEADINGS = json.Decoder(tuple[str, ...])
_NEAR = 32_768  # chunks this close are read from one stretch of text


class Chunk(Struct, frozen=True):
    document: int
    position: int
    record: ChunkRecord


def listed(ids: Sequence[int] | Sequence[str]) -> str:
    """For `json_each`, which lets one prepared statement take any number of ids."""
    return json.encode(ids).decode()


def read(snapshot: Snapshot, ids: Sequence[int]) -> dict[int, Chunk]:
    """Those of the chunks that still exist."""
    rows = snapshot.db.execute(
        f"""SELECT document, position, chunks.id, {_CUT} FROM json_each(?) JOIN chunks ON chunks.id = value
            ORDER BY document, position""",
        (listed(ids),),
    ).fetchall()
    found = {}
    for (document, _), group in groupby(rows, lambda row: (row[0], row[3] // _NEAR)):
        near = list(group)
        base = near[0][3]
        text = text_rows.read(snapshot.db, document, base, near[-1][4])
        for _, position, id, start, stop, line, headings, page in near:
            record = ChunkRecord(start, line, _HEADINGS.decode(headings), page, text[start - base : stop - base])
            found[id] = Chunk(document, position, record)
    return found


def texts(snapshot: Snapshot, ids: Sequence[int]) -> list[bytes]:
    found = read(snapshot, ids)
    return [found[id].record.text for id in ids]


def cuts(snapshot: Snapshot, document: int, first: int, count: int) -> dict[int, Cut]:
    """A run of a document's chunks, by id and in order."""
    rows = snapshot.db.execute(
        f"SELECT id, {_CUT} FROM chunks WHERE document = ? AND position >= ? ORDER BY position LIMIT ?",
        (document, first, count),
    )
    return {id: Cut(start, stop, line, _HEADINGS.decode(path), page) for id, start, stop, line, path, page in rows}


def tree_of(snapshot: Snapshot, document: int) -> bytes:
    """Every node of the tree of a document's chunks, joined."""
    return snapshot.db.execute("SELECT hashes FROM chunk_trees WHERE document = ?", (document,)).get


def position_at(snapshot: Snapshot, document: int, offset: int) -> int:
    """The place of the chunk that holds a byte."""
    before = "SELECT coalesce(max(position), 0) FROM chunks WHERE document = ? AND start <= ?"
    return int(snapshot.db.execute(before, (document, offset)).get)


def stored_vectors(snapshot: Snapshot, ids: Sequence[int]) -> tuple[bytes, ...]:
    vectors = "SELECT (SELECT vector FROM vectors WHERE chunk = value) FROM json_each(?)"
    return tuple(vector or b"" for (vector,) in snapshot.db.execute(vectors, (listed(ids),)))


def count_spared_data(snapshot: Snapshot) -> int:
    return int(snapshot.db.execute("SELECT count(*) FROM spared WHERE is_data").get)


def unembedded(snapshot: Snapshot, count: int, document: int | None = None) -> list[int]:
    """The most useful first, and among equals the last saved, which then does not wait behind a long import."""
    if document is None:
        rows = snapshot.db.execute("SELECT chunk FROM unembedded ORDER BY priority, chunk DESC LIMIT ?", (count,))
    else:
        own = "SELECT id FROM chunks CROSS JOIN unembedded ON chunk = id WHERE document = ? LIMIT ?"
        rows = snapshot.db.execute(own, (document, count))
    return [id for (id,) in rows]
