"""A write to one's own store: rows, tree and signed head commit together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec import structs

from kith.errors import RefusedError
from kith.store.content import news, originals
from kith.store.content.documents import Stored
from kith.store.content.draft import Draft
from kith.store.content.note_marks import as_file
from kith.store.manifest import Tree
from kith.store.store import Snapshot, Store
from kith.store.writing.rows import Rows
from kith.support.times import now_ms
from kith_protocol.codec import encode
from kith_protocol.keys import Identity
from kith_protocol.manifest import DocumentRecord, Head, next_seq


class Editor:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.tree = Tree(snapshot, next_seq(snapshot.state.seq, now_ms()))
        self._rows = Rows(snapshot)

    def save(
        self, draft: Draft, old: Stored | None, source: str | None = None, file: str | None = None, reuse: bool = True
    ) -> int:
        """Add a document, or replace `old`, whose id it takes."""
        if source is not None:
            draft = structs.replace(draft, record=as_file(draft.record))
        number, record = self._rows.save(draft.with_id(old.record.id) if old else draft, old, source, file, reuse)
        self.tree.put(number, record)
        originals.note(self.snapshot.db, number, draft.record)
        seq = self.tree.seq if self.snapshot.state.head else news.UNKNOWN_SEQ
        news.note(self.snapshot.db, number, draft.record, old.record if old else None, seq)
        return number

    def amend(self, number: int, record: DocumentRecord) -> None:
        """Give a document a record that differs only in its optional fields."""
        encoded = encode(record)
        self.snapshot.db.execute("UPDATE documents SET record = ? WHERE number = ?", (encoded, number))
        originals.note(self.snapshot.db, number, record)
        self.tree.put(number, encoded)

    def remove(self, number: int) -> None:
        self.tree.drop(number)
        self._rows.remove(number)

    def free_paths(self, numbers: Sequence[int]) -> None:
        """Let documents swap paths. Each of these must be saved or removed before the write ends."""
        self._rows.free_paths(numbers)

    def sign(self, identity: Identity) -> None:
        self._rows.flush()
        state = self.snapshot.state
        if self.tree.changed or not state.head:
            state.seq = self.tree.seq
            state.head = identity.sign(
                Head(Head.newest_version, identity.key, state.nonce, state.seq, state.documents, self.tree.root())
            )


@contextmanager
def editing(store: Store, identity: Identity) -> Iterator[Editor]:
    with store.write() as snapshot:
        if snapshot.state.synced_at is not None:
            raise RefusedError(f"{store.name} is a mirror of a friend's store, and is read-only. Write to your own.")
        editor = Editor(snapshot)
        yield editor
        editor.sign(identity)
