"""Scanned pages and images, and the text that was recognised in them.

A scan is known by a key made from its content, so a copy, or a file that moves, is not read again. Triggers delete what
was recognised as soon as no file holds that scan.
"""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Literal, NamedTuple

import apsw
from msgspec import Struct, msgpack

from kith.store.content import receipts
from kith.store.content.sources import DOUBT
from kith.store.sqlite.compression import compress, decompress
from kith_protocol.manifest import Metadata, Page

RECOGNISED = "recognised"  # the key in a document's metadata that lists its recognised pages, as in `1-3,7`

# A scan waits for OCR, then has been read, and at last its text has been taken into its document.
State = Literal["waiting", "read", "taken"]

_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


class Box(NamedTuple):
    """In fractions of the page's width and height, from its top left."""

    left: float
    top: float
    right: float
    bottom: float


class Line(NamedTuple):
    text: str  # with the space, line break or blank line that follows it
    box: Box


class Recognition(Struct, frozen=True):
    lines: tuple[Line, ...] = ()  # in reading order
    reason: str = ""  # a reason for skipping, if it could not be read or its text may not be kept
    detail: str = ""

    @property
    def text(self) -> str:
        return "".join(line.text for line in self.lines)


class Placed(NamedTuple):
    """Where in a store a scan lies."""

    path: str
    page: int  # from 1; an image is its own first page
    key: bytes


class File(NamedTuple):
    source: str
    name: str


def place(
    db: apsw.Connection,
    file: File,
    scans: Collection[Placed],
    taken: Collection[bytes],
    retry: bool,
    stays: Callable[[str], bool],
) -> None:
    """Record the scans that a file holds now. `taken` are the keys whose text its documents were made with.

    The new go in before the old go out, so that a page that only moved keeps its text. With `retry`, scans that
    could not be read, or whose text was withheld, wait again. `stays` says which paths were not read this time.
    """
    if retry:
        db.executemany("DELETE FROM recognitions WHERE key = ? AND reason != ''", [(each.key,) for each in scans])
    held = [Placed(*row) for row in db.execute("SELECT path, page, key FROM scans WHERE (source, file) = (?, ?)", file)]
    db.executemany(
        """INSERT INTO scans
           VALUES (?, ?, ?, ?, ?5, iif(EXISTS (SELECT 1 FROM recognitions WHERE key = ?5), ?, 'waiting'))
           ON CONFLICT DO UPDATE SET state = excluded.state""",
        [(*file, *each, "taken" if each.key in taken else "read") for each in scans],
    )
    db.executemany(
        "DELETE FROM scans WHERE (source, file, path, page, key) = (?, ?, ?, ?, ?)",
        [(*file, *each) for each in set(held).difference(scans) if not stays(each.path)],
    )


def recognitions(db: apsw.Connection, keys: Iterable[bytes]) -> dict[bytes, Recognition]:
    """Of those scans that have been read."""
    rows = ((key, db.execute("SELECT data FROM recognitions WHERE key = ?", (key,)).get) for key in keys)
    return {key: msgpack.decode(decompress(data), type=Recognition) for key, data in rows if data}


def save(db: apsw.Connection, key: bytes, found: Recognition) -> None:
    """Keep what was recognised, unless no file holds that scan any more. A blank one changes no document."""
    db.execute("UPDATE scans SET state = ? WHERE key = ?", ("read" if found.lines or found.reason else "taken", key))
    if db.changes():
        db.execute("REPLACE INTO recognitions VALUES (?, ?, ?)", (key, found.reason, compress(msgpack.encode(found))))


def withhold(db: apsw.Connection, file: File, path: str, mark: Recognition) -> None:
    """Replace the text of a document's scans, which may not be kept, with a mark that says why."""
    db.execute(
        """UPDATE recognitions SET reason = ?, data = ?
           WHERE key IN (SELECT key FROM scans WHERE (source, file, path) = (?, ?, ?))""",
        (mark.reason, compress(msgpack.encode(mark)), *file, path),
    )


# A query must spell out `state != 'taken'` for SQLite to use the partial index.


def count_waiting(db: apsw.Connection) -> int:
    return int(db.execute("SELECT count(DISTINCT key) FROM scans WHERE state != 'taken' AND state = 'waiting'").get)


def count_unfinished(db: apsw.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM scans WHERE state != 'taken'").get)


def waiting_files(db: apsw.Connection) -> dict[File, int]:
    """Each with the number of its scans that wait."""
    counts = """SELECT source, file, count(DISTINCT key) FROM scans INDEXED BY unfinished_scans
                WHERE state != 'taken' AND state = 'waiting' GROUP BY source, file"""
    return {File(source, file): count for source, file, count in db.execute(counts)}


def any_read(db: apsw.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM scans WHERE state != 'taken' AND state = 'read' LIMIT 1").get)


def take_read(db: apsw.Connection) -> list[File]:
    """The files whose documents lack text that has been recognised. They are marked to be read again."""
    taken = """UPDATE scans SET state = 'taken' WHERE state != 'taken' AND state = 'read'
               RETURNING source, file, path"""
    rows = db.execute(taken).fetchall()
    for source, name, path in rows:
        receipts.drop(db, source, name, [receipts.member_at(source, name, path)])
    files = sorted({File(source, name) for source, name, _ in rows})
    db.executemany(
        "UPDATE files SET signature = ? || signature WHERE (source, name) = (?, ?)", [(DOUBT, *file) for file in files]
    )
    return files


def any_recognitions(db: apsw.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM recognitions LIMIT 1").get)


def waiting_keys(db: apsw.Connection, file: File) -> set[bytes]:
    return {key for (key,) in db.execute("SELECT key FROM scans WHERE (source, file, state) = (?, ?, 'waiting')", file)}


def waiting_paths(db: apsw.Connection, file: File) -> set[str]:
    waiting = "SELECT path FROM scans WHERE (source, file, state) = (?, ?, 'waiting')"
    return {path for (path,) in db.execute(waiting, file)}


def lines_of(db: apsw.Connection, document: int, page: int) -> tuple[Line, ...]:
    """What was recognised on one page of a document, for marking a passage on the scan."""
    on_page = "SELECT key FROM documents JOIN scans USING (source, file, path) WHERE number = ? AND page = ?"
    found = recognitions(db, [key for (key,) in db.execute(on_page, (document, page))])
    return next((each.lines for each in found.values()), ())


def is_recognised(metadata: Metadata, page: Page) -> bool:
    """Whether a page's text came from OCR, by what its document's signed record says."""
    stated = metadata.get(RECOGNISED)
    number = page if isinstance(page, int) else 1
    ranges = _RANGE.findall(stated) if isinstance(stated, str) else []
    return any(int(first) <= number <= int(last or first) for first, last in ranges)
