"""Reads the keyword index: which chunks hold a term, and how often.

FTS5 holds every term, but hands over only some five million occurrences a second. So the lists of all but the rarest
terms are also kept packed, ready for NumPy, and FTS5 is asked for phrases, rare terms and the newest chunks.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import json
from numpy.typing import NDArray

from kith.store.sqlite.compression import compress, decompress
from kith.store.store import Snapshot, Store

Ids = NDArray[np.intp]
Postings = tuple[Ids, NDArray[np.uint8]]  # chunk ids in order, some perhaps deleted; and the term's count in each

MOST_FREQUENCY = 255
_TERMS_PER_WRITE = 1000
_PACKING_THREADS = 2  # most of the work is SQLite's, which lets other threads run
_PAGES_PER_WRITE = 1000
_GAPS = {width: np.dtype(f"<u{width}") for width in (1, 2, 4, 8)}
_NOWHERE: Postings = np.empty(0, np.intp), np.empty(0, np.uint8)


def parse_ids(listed: str | None) -> Ids:
    """From `group_concat`, which is five times as fast as fetching rows."""
    return np.fromstring(listed or "", dtype=np.intp, sep=",")


def holding(
    snapshot: Snapshot, phrases: Sequence[Sequence[str]], within: tuple[int, int] = (0, 2**62), most: int | None = None
) -> Ids:
    """The chunks that have the terms of any of these phrases in a row: the first `most` of those `within` two ids."""
    found = "SELECT group_concat(rowid) FROM (SELECT rowid FROM keywords(?) WHERE rowid BETWEEN ? AND ? LIMIT ?)"
    return parse_ids(snapshot.db.execute(found, (" OR ".join(map(quoted, phrases)), *within, most or -1)).get)


def merged(lists: Sequence[Postings]) -> Postings:
    """The chunks that are in any of the lists, each with its largest count."""
    lists = [each for each in lists if len(each[0])]
    if len(lists) < 2:
        return lists[0] if lists else _NOWHERE
    # With the count in its low byte, the last of an id's entries is its largest. The sort only merges runs.
    keys = np.concatenate([ids for ids, _ in lists]) << 8 | np.concatenate([counts for _, counts in lists])
    keys.sort(kind="stable")
    ids = keys >> 8
    last = np.append(ids[1:] != ids[:-1], True)
    return ids[last], keys[last].astype(np.uint8)


def in_any(lists: Sequence[Ids]) -> Ids:
    """The ids that any of these lists has, in order. For a few hundred, `np.unique` takes several times as long."""
    ids = np.sort(np.concatenate(lists))
    return np.concatenate([ids[:1], ids[1:][ids[1:] != ids[:-1]]])


def in_all(lists: Sequence[Ids]) -> Ids:
    """The ids that every one of these sorted lists has."""
    common, *others = sorted(lists, key=len) or [_NOWHERE[0]]
    for ids in others:
        if not len(common):
            break
        common = common[ids.take(ids.searchsorted(common), mode="clip") == common]
    return common


def postings(snapshot: Snapshot, terms: Sequence[str]) -> dict[str, Postings]:
    found = {}
    for term, below, size, data in snapshot.db.execute(
        """SELECT value, below, size, coalesce(data, (SELECT group_concat(doc) FROM occurrences WHERE term = value))
           FROM json_each(?) LEFT JOIN packs ON packs.term = value""",
        (json.encode(terms).decode(),),
    ).fetchall():
        if size is None:
            found[term] = _counted(data)
            continue
        plain = decompress(data)
        gaps = np.frombuffer(plain, _GAPS[len(plain) // size - 1], size, size)
        ids, counts = np.add.accumulate(gaps, dtype=np.intp), np.frombuffer(plain, np.uint8, size)
        if below < snapshot.state.next_chunk:
            newer = "SELECT rowid, min(frequency(keywords), ?) FROM keywords(?) WHERE rowid >= ?"
            if rows := snapshot.db.execute(newer, (MOST_FREQUENCY, quoted([term]), below)).fetchall():
                tail = np.array(rows)
                ids, counts = np.append(ids, tail[:, 0]), np.append(counts, tail[:, 1].astype(np.uint8))
        found[term] = ids, counts
    return found


def repack(store: Store) -> None:
    """Pack the lists afresh. Each pack says how far it reaches, so searches and crashes in between do no harm."""
    from concurrent.futures import ThreadPoolExecutor

    for table in ("keywords", "names"):
        _merge_segments(store, table)
    with store.read() as snapshot:
        below = snapshot.state.next_chunk
        common = "SELECT term FROM vocabulary WHERE doc >= ?"
        terms = [term for (term,) in snapshot.db.execute(common, (max(8, snapshot.state.chunks // 2000),))]
    batches = [terms[at : at + _TERMS_PER_WRITE] for at in range(0, len(terms), _TERMS_PER_WRITE)]
    with ThreadPoolExecutor(_PACKING_THREADS, "packing") as threads:
        for packs in threads.map(partial(_packs_of, store), batches):
            with store.write() as writing:
                writing.db.executemany("REPLACE INTO packs (term, below, size, data) VALUES (?, ?, ?, ?)", packs)
    with store.write() as writing:
        writing.db.execute("DELETE FROM packs WHERE below < ?", (below,))
        writing.state.packed_below = below


def _merge_segments(store: Store, table: str) -> None:
    """FTS5 looks a term up in each segment. They are merged a little at a time, so that other writers get in."""
    pages = -_PAGES_PER_WRITE  # negative: begin a merge of all segments
    while pages:
        store.traffic.give_way()
        with store.write() as writing:
            before = writing.db.total_changes()
            writing.db.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", (pages,))
            pages = _PAGES_PER_WRITE if writing.db.total_changes() - before > 1 else 0


def quoted(phrase: Sequence[str]) -> str:
    """Terms hold no quotes, so this is always valid in a query of FTS5."""
    return f'"{" ".join(phrase)}"'


def _unpacked(snapshot: Snapshot, term: str) -> Postings:
    return _counted(snapshot.db.execute("SELECT group_concat(doc) FROM occurrences WHERE term = ?", (term,)).get)


def _counted(listed: str | None) -> Postings:
    """From a chunk's id for each occurrence, in order."""
    if not listed:
        return _NOWHERE
    if len(listed) < 200:  # for so few, Python is quicker
        counts = Counter(map(int, listed.split(",")))
        return np.array(list(counts), np.intp), np.array(list(counts.values()), np.uint8)
    ids = parse_ids(listed)
    edges = np.concatenate(([True], ids[1:] != ids[:-1], [True])).nonzero()[0]
    return ids[edges[:-1]], np.minimum(edges[1:] - edges[:-1], MOST_FREQUENCY).astype(np.uint8)


class _Pack(NamedTuple):
    term: str
    below: int  # the first chunk id that it does not cover
    size: int
    data: bytes


def _packs_of(store: Store, terms: list[str]) -> list[_Pack]:
    """A term has none if its last chunk has just been deleted."""
    packs = []
    with store.read() as snapshot:
        for term in terms:
            store.traffic.give_way()
            ids, counts = _unpacked(snapshot, term)
            if len(ids):
                packs.append(_Pack(term, snapshot.state.next_chunk, len(ids), _packed(ids, counts)))
    return packs


def _packed(ids: Ids, counts: NDArray[np.uint8]) -> bytes:
    gaps = ids.copy()
    gaps[1:] -= ids[:-1]
    narrow = gaps.astype(np.min_scalar_type(gaps.max()).newbyteorder("<"))
    return compress(counts.tobytes() + narrow.tobytes())
