"""mbox, read one message at a time, so that its size does not matter."""

import email
import re
from collections.abc import Iterator
from typing import BinaryIO

from kith.ingest.extract.mail.message import name_of, read_message
from kith.ingest.extract.result import MOST_TEXT_BYTES, Extracted, ReadInner, Skipped, SkippedError

_BLOCK = 1 << 20
# A header must follow, since not every writer quotes a "From " that begins a line of the body.
_SEPARATOR = re.compile(rb"\nFrom [^\n]{0,400}\n(?=[!-9;-~]{1,80}:)")
_QUOTED = re.compile(rb"\n>(>*From )")


def read_all(file: BinaryIO, ending: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    for number, raw in enumerate(_messages(file), 1):
        member = f"message {number}"
        try:
            message = email.message_from_bytes(_QUOTED.sub(rb"\n\1", raw))
            member = name_of(message, raw.rstrip())
            yield from read_message(message, member, read_inner)
        except SkippedError as error:
            yield Skipped(error.reason, error.detail, member)
        except Exception as error:  # one damaged message costs only itself
            yield Skipped("corrupt", str(error)[:200], member)


def _messages(file: BinaryIO) -> Iterator[bytes]:
    held = b"\n"
    while block := file.read(max(_BLOCK, len(held))):
        *whole, held = _SEPARATOR.split(held + block)
        yield from (raw + b"\n" for raw in whole if raw.strip())
        if len(held) > 2 * MOST_TEXT_BYTES:
            raise SkippedError("too-large", f"one of its messages is larger than {MOST_TEXT_BYTES >> 19} MB")
    if held.strip():
        yield held
