"""A derived store: a folder or a tag of another, published with a manifest, statistics and chunk ids of its own.

Its readers must learn nothing of the rest of the parent. So it holds only what its own documents say, it is signed
only when they change, and they are written in order of path, not in the order that the parent holds them.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, structs

from kith.store.content import chunks, documents, facets
from kith.store.content.documents import Stored
from kith.store.content.draft import Draft, chunk_at
from kith.store.store import Snapshot, State
from kith.store.writing.editor import Editor
from kith.store.writing.mirror import add_vectors
from kith.store.writing.rows import drop_vectors, set_embed_data
from kith_protocol.manifest import DocumentRecord
from kith_protocol.messages import Filters

_DOCUMENTS_AT_ONCE = 200
_VECTORS_AT_ONCE = 4096
_WRITES_BETWEEN_COPIES = 32


class Selection(Struct, frozen=True):
    """The documents that are under a folder and have a tag. Either may be left out."""

    folder: str = ""  # with a slash before it and none after; it may also be one document
    tag: str = ""

    def path_within(self, path: str) -> str | None:
        """A path as readers see it: the folder is their root, since those above it are not theirs to know."""
        if path == self.folder:
            return path[path.rindex("/") :]
        return path.removeprefix(self.folder) if path.startswith(f"{self.folder}/") else None


class Member(NamedTuple):
    number: int
    path: str
    seq: int  # of the last write to its slot
    is_note: bool


class Followed(NamedTuple):
    """How far a derived store has followed its parent."""

    seq: int = -1
    stamp: int = -1


def followed(snapshot: Snapshot) -> Followed:
    return Followed(*(snapshot.db.execute("SELECT seq, stamp FROM followed").get or ()))


def reached_by(parent: State) -> Followed:
    """A parent that is being embedded is followed only now and then, since every waiting chunk is tried each time."""
    is_embedding = parent.embedded and parent.unembedded
    return Followed(parent.seq, parent.stamp - parent.stamp % _WRITES_BETWEEN_COPIES if is_embedding else parent.stamp)


def members(parent: Snapshot, selection: Selection) -> dict[str, Member]:
    """By id, in order of path."""
    where = ["true"]
    bound: list[str] = []
    if selection.folder:
        where.append("(path = ? OR path >= ? AND path < ?)")
        bound += [selection.folder, *facets.folder_range(selection.folder)]
    if selection.tag:  # just what a search for that tag finds
        where.append("number IN (SELECT value FROM json_each(?))")
        bound.append(f"[{facets.passing(parent.db, Filters(tags=(selection.tag,))) or ''}]")
    rows = parent.db.execute(
        f"""SELECT id, number, path, seq, source IS NULL FROM documents JOIN slots ON document = number
            WHERE {" AND ".join(where)} ORDER BY path""",
        bound,
    )
    return {id: Member(*member) for id, *member in rows}


def follow(parent: Snapshot, editor: Editor, selection: Selection) -> None:
    """Make the editor's store hold what the selection picks from the parent now. Nothing is embedded."""
    own, before = editor.snapshot, followed(editor.snapshot)
    if own.state.model != parent.state.model or own.state.fingerprint not in ("", parent.state.fingerprint):
        own.state.model = parent.state.model
        drop_vectors(own)
    if bool(own.state.embed_data) != bool(parent.state.embed_data):
        set_embed_data(own, bool(parent.state.embed_data))
    if parent.state.seq != before.seq:
        # After a restore by hand, the parent's slots do not show what changed.
        _follow_documents(parent, editor, selection, before.seq if parent.state.seq > before.seq else -1)
    own.db.execute("REPLACE INTO followed (rowid, seq, stamp) VALUES (1, ?, ?)", reached_by(parent.state))


def copy_vectors(parent: Snapshot, own: Snapshot) -> None:
    """A vector is made from its chunk, title and headings alone, so the parent's says nothing of anything else."""
    twin = "SELECT vector FROM chunks CROSS JOIN vectors ON chunk = id WHERE input_key = ? LIMIT 1"
    # Remembered, or many copies that wait would each look through all the others.
    vector_for = lru_cache(_VECTORS_AT_ONCE)(lambda key: parent.db.execute(twin, (key,)).get)
    waiting = own.db.execute("SELECT id, input_key FROM unembedded CROSS JOIN chunks ON id = chunk").fetchall()
    for start in range(0, len(waiting) if parent.state.embedded else 0, _VECTORS_AT_ONCE):
        batch = waiting[start : start + _VECTORS_AT_ONCE]
        found = {id: vector for id, key in batch if (vector := vector_for(key))}
        add_vectors(own, found, parent.state.fingerprint)


def _follow_documents(parent: Snapshot, editor: Editor, selection: Selection, since: int) -> None:
    own, wanted = editor.snapshot, members(parent, selection)
    held = {id: (number, path) for id, number, path in own.db.execute("SELECT id, number, path FROM documents")}
    for id in sorted(held.keys() - wanted.keys(), key=lambda id: held[id][1]):
        editor.remove(held[id][0])
    moved = {id for id in held.keys() & wanted.keys() if held[id][1] != selection.path_within(wanted[id].path)}
    editor.free_paths([held[id][0] for id in moved])
    # A note's references are kept only while their targets are inside, so they can change when it does not.
    relink = bool(moved) or held.keys() != wanted.keys()
    stale = [
        each.number
        for id, each in wanted.items()
        if id not in held or id in moved or each.seq > since or (relink and each.is_note)
    ]
    paths = {each.path for each in wanted.values()}
    for stored in _read(parent, stale):
        own.store.traffic.give_way()
        record = _as_shared(stored.record, selection, wanted, paths)
        old = documents.with_id(own, record.id)
        if not old or old.record != record:
            editor.save(_draft_of(parent, stored, record), old)


def _read(parent: Snapshot, numbers: list[int]) -> Iterator[Stored]:
    for start in range(0, len(numbers), _DOCUMENTS_AT_ONCE):
        yield from documents.numbered(parent, numbers[start : start + _DOCUMENTS_AT_ONCE]).values()


def _as_shared(record: DocumentRecord, selection: Selection, ids: dict[str, Member], paths: set[str]) -> DocumentRecord:
    """Citations are left out altogether: a proof holds another document's text, and the head of its whole store."""
    refs = []
    for ref in record.refs:
        if ref.startswith("id:") and ref.removeprefix("id:") in ids:
            refs.append(ref)
        elif ref in paths:
            refs.append(selection.path_within(ref) or ref)
    return structs.replace(record, path=selection.path_within(record.path), refs=tuple(refs), cites=())


def _draft_of(parent: Snapshot, stored: Stored, record: DocumentRecord) -> Draft:
    text = documents.text_of(parent, stored)
    cuts = chunks.cuts(parent, stored.number, 0, record.chunks).values()
    records = [chunk_at(cut, text) for cut in cuts]
    tree = chunks.tree_of(parent, stored.number)
    return Draft(record, text, records, tree)
