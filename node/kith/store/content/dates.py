"""A document's date: what `--after`, `--before` and `--sort newest` go by."""

import re
from datetime import datetime

import apsw
from msgspec import Struct

from kith.support.times import iso, milliseconds, parse_iso
from kith_protocol.codec import decode
from kith_protocol.manifest import DocumentRecord

# The facet of a document whose date has no zone. It is on that day wherever its reader lives.
FLOATING = ("date", "floating")

_IN_NAME = re.compile(
    r"(?<![0-9])(?!(?<=[a-z])[0-9]{8}|[0-9]{8}[a-z])"  # eight digits beside a letter are part of a hash
    r"((?:19|20)[0-9]{2})([-_. ]?)([01][0-9])\2([0-3][0-9])(?![0-9])"
)
_IN_FOLDERS = re.compile(r"/((?:19|20)[0-9]{2})(/)([01][0-9])/([0-3][0-9])(?![0-9])[^/]*$")  # journal/2026/03/12.md
# In these, the stated date is when a program made the file, or its template.
_DATED_BY_PROGRAMS = frozenset(["pdf", "docx", "pptx", "xlsx", "odt", "odp", "ods", "rtf", "doc", "ppt", "xls"])


class Dated(Struct, frozen=True):
    moment: int  # in ms; a floating date is read as UTC
    floating: bool

    def __str__(self) -> str:
        if self.floating:
            return iso(self.moment).removesuffix("Z").removesuffix("T00:00:00")
        return iso(self.moment)


def date_of(record: DocumentRecord) -> Dated:
    """The date that it states, or else the one in its name, or else when it was last changed."""
    stated = record.metadata.get("date")
    moment = parse_iso(stated) if isinstance(stated, str) else None
    if not moment or record.type in _DATED_BY_PROGRAMS:
        moment = _in_path(record.path) or moment
    return Dated(milliseconds(moment), not moment.tzinfo) if moment else Dated(record.modified, False)


def _in_path(path: str) -> datetime | None:
    for found in (*_IN_NAME.finditer(path.rpartition("/")[2]), *_IN_FOLDERS.finditer(path)):
        if day := parse_iso(f"{found[1]}-{found[3]}-{found[4]}"):
            return day
    return None


def date_again(db: apsw.Connection) -> None:
    """For the migration to format 2: format 1 read no dates in names, and took every date to be in UTC."""
    rows = db.execute("SELECT number, record FROM documents")
    dated = {number: date_of(decode(record, DocumentRecord)) for number, record in rows}
    floating = [(number, date.moment) for number, date in dated.items() if date.floating]
    db.executemany("UPDATE documents SET date = ?2 WHERE number = ?1", floating)
    db.executemany("REPLACE INTO facets VALUES (?, ?, ?)", [(*FLOATING, number) for number, _ in floating])
