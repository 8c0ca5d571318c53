"""mbox, read one message at a time, so that its size does not matter."""

import hashlib
import re
from collections.abc import Generator, Iterator
from email.message import Message
from typing import BinaryIO

from kith.ingest.extract.failures import skipped_for
from kith.ingest.extract.mail.message import read_message
from kith.ingest.extract.mail.mime import date_of, header, parse_message
from kith.ingest.extract.result import Extracted, Ledger, ReadInner, Skipped, SkippedError
from kith.ingest.extract.writer import one_line

MOST_MESSAGE_BYTES = 256 << 20

_BLOCK = 1 << 20
# A header must follow, since not every writer quotes a "From " that begins a line of the body.
_SEPARATOR = re.compile(rb"\nFrom [^\n]{0,400}\n(?=[!-9;-~]{1,80}:)")
_QUOTED = re.compile(rb"\n>(>*From )")
# Thunderbird leaves a deleted message in the file, marked with one of these, until the folder is compacted.
_DELETED = {"X-Mozilla-Status": 0x8, "X-Mozilla-Status2": 0x200000}


def read_all(
    file: BinaryIO, ending: str, read_inner: ReadInner, ledger: Ledger | None = None
) -> Iterator[Extracted | Skipped]:
    known, note = ledger or Ledger({})
    met: set[str] = set()
    passed: dict[str, str] = {}  # noted together, since there are many
    try:
        for number, raw in enumerate(_messages(file), 1):
            digest = hashlib.sha256(raw.rstrip()).hexdigest()[:32]
            if (member := known.get(digest, "")) and member not in met:
                passed[member] = digest
            else:
                if passed:
                    note(passed)
                    passed = {}
                if member := (yield from _read_one(raw, number, read_inner)):
                    note({member: "" if member in met else digest})
            met.add(member)
    finally:
        note(passed)


def _read_one(raw: bytes, number: int, read_inner: ReadInner) -> Generator[Extracted | Skipped, None, str]:
    """Returns the message's member; empty if it is deleted or damaged."""
    member = f"message {number}"
    try:
        message = parse_message(_QUOTED.sub(rb"\n\1", raw))
        member = _name_of(message, raw.rstrip())
        if not _is_deleted(message):
            yield from read_message(message, member, read_inner)
            return member
    except Exception as error:  # one damaged message costs only itself
        yield skipped_for(error, member)
    return ""


def _messages(file: BinaryIO) -> Iterator[bytes]:
    held = b"\n"
    while block := file.read(max(_BLOCK, len(held))):
        *whole, held = _SEPARATOR.split(held + block)
        yield from (raw + b"\n" for raw in whole if raw.strip())
        if len(held) > MOST_MESSAGE_BYTES:
            raise SkippedError("too-large", f"one of its messages is larger than {MOST_MESSAGE_BYTES >> 20} MB")
    if held.strip():
        yield held


def _name_of(message: Message, raw: bytes) -> str:
    """Stays the same wherever the message lies in its mailbox."""
    mark = hashlib.sha256(header(message, "Message-ID").encode() or raw).hexdigest()[:8]
    words = [date_of(message)[:10], one_line(header(message, "Subject").replace("/", " "), 60), mark]
    return " ".join(filter(None, words))


def _is_deleted(message: Message) -> bool:
    flags = {name: header(message, name) for name in _DELETED}
    return any(re.fullmatch("[0-9a-fA-F]+", value) and int(value, 16) & _DELETED[name] for name, value in flags.items())
