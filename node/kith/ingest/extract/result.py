"""What every extractor returns."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

MOST_TEXT_BYTES = 128 << 20
MOST_INNER_BYTES = 1 << 30  # of all the files inside one file and their text, however they are nested
MOST_INNER_FILES = 20_000

SkipReason = Literal["locked", "no-text", "corrupt", "too-large", "unsupported", "unreadable", "timeout", "crashed"]


class Section(Struct, frozen=True):
    """A stretch of a document, from `start` to the next section's start, under one heading and on one page."""

    start: int  # a byte offset into the text
    headings: tuple[str, ...] = ()  # outermost first; for a sheet or CSV, the header row comes last
    page: int | str | None = None  # a page or slide from 1, a sheet's name, or a time as HH:MM:SS


class Scan(Struct, frozen=True):
    """A page or an image whose text only OCR can read (see `scans`)."""

    key: bytes  # made from its content
    page: int | None
    headings: tuple[str, ...]
    start: int  # the byte offsets of whatever real text its page has
    end: int


class Extracted(Struct, frozen=True):
    """One document. For a UTF-8 text file, `text` is the file's bytes."""

    text: bytes  # always valid UTF-8
    type: str  # what `--type` matches: md, txt, pdf, html, eml, py…
    sections: tuple[Section, ...] = ()  # in order
    title: str = ""  # only if the document states one
    metadata: dict[str, str | list[str]] = {}
    tags: tuple[str, ...] = ()
    links: tuple[str, ...] = ()  # targets as written: `../a.md`, `/notes/b.md`, `[[Name]]`, `id:…`
    member: str = ""  # its stable name inside a file that holds several: a message, an attachment, a feed's entry
    scans: tuple[Scan, ...] = ()  # in order; a document that has some may have no `text` yet


class SkippedError(Exception):
    """A file that yields no document, and why."""

    def __init__(self, reason: SkipReason, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class Skipped(Struct, frozen=True):
    """The same, as a value: a file, or one member of it, among others that were read."""

    reason: SkipReason
    detail: str = ""
    member: str = ""


class Ledger(NamedTuple):
    """Lets a mailbox pass over the messages that were read before."""

    known: dict[str, str]  # their members, by the digest of their bytes
    # Is given each member's digest, after all that came of it. An empty one says that a member stands twice.
    note: Callable[[dict[str, str]], None] = lambda digests: None


ReadInner = Callable[[str, bytes], Iterator[Extracted | Skipped]]  # reads a named file that lies inside another
