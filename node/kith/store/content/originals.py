"""Finds the documents whose records name their files, and those whose records could."""

import apsw

from kith.store.content import documents
from kith.store.content.documents import Stored
from kith.store.store import Snapshot
from kith_protocol.manifest import DocumentRecord
from kith_protocol.originals import File, file_of

_KEY = "original"


def note(db: apsw.Connection, document: int, record: DocumentRecord) -> None:
    """Call this after a document's rows are saved, which replaces all of its facets."""
    if file := file_of(record):
        db.execute("REPLACE INTO facets VALUES (?, ?, ?)", (_KEY, _value(file), document))


def forget_all(db: apsw.Connection) -> None:
    db.execute("DELETE FROM facets WHERE key = ?", (_KEY,))


def _value(file: File) -> str:
    return f"{file.digest.hex()}:{file.size}"


def offered(snapshot: Snapshot) -> list[File]:
    """Each once, however many documents it is."""
    values = snapshot.db.execute("SELECT DISTINCT value FROM facets WHERE key = ?", (_KEY,))
    return [File(bytes.fromhex(value[:64]), int(value[65:])) for (value,) in values]


def holders(snapshot: Snapshot, file: File) -> list[Stored]:
    """The documents that were read from these very bytes."""
    rows = snapshot.db.execute("SELECT document FROM facets WHERE key = ? AND value = ? LIMIT 20", (_KEY, _value(file)))
    return list(documents.numbered(snapshot, [number for (number,) in rows]).values())


def lacking(snapshot: Snapshot) -> list[int]:
    """The documents that are each a whole file, not a member of one, and whose records do not name it yet."""
    rows = snapshot.db.execute(
        """SELECT number FROM documents WHERE path = rtrim('/' || source || '/' || file, '/')
           AND number NOT IN (SELECT document FROM facets WHERE key = ?) ORDER BY path""",
        (_KEY,),
    )
    return [number for (number,) in rows]
