"""A message's headers and text, decoded."""

import email
import re
from email.errors import HeaderParseError
from email.header import Header, decode_header
from email.message import Message
from email.utils import parsedate_to_datetime

from kith.ingest.extract.decoding import BYTE_ORDER_MARK, as_utf8, decode
from kith.ingest.extract.writer import one_line

_LONGEST_HEADER = 4000
_SIGNATURE_MARK = "-- "


def parse_message(data: bytes) -> Message:
    """With the library's old, lenient policy: the strict one raises on headers that mail programs show."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # saved whole as UTF-16, headers and all
        data = as_utf8(data)
    return email.message_from_bytes(data.removeprefix(BYTE_ORDER_MARK).lstrip(b"\r\n"))


def decoded(value: str | Header) -> str:
    try:
        words = decode_header(value)
    except HeaderParseError:
        words = [(str(value), None)]
    text = "".join(word if isinstance(word, str) else decode(word, charset) for word, charset in words)
    return one_line(text, _LONGEST_HEADER)


def header(message: Message, name: str) -> str:
    return decoded(message.get(name, ""))


def date_of(message: Message) -> str:
    try:
        return parsedate_to_datetime(str(message.get("Date", ""))).isoformat()
    except (ValueError, OverflowError):
        return ""


def content_of(part: Message) -> bytes:
    """Of an attachment, which may itself be a message."""
    payload = part.get_payload()
    if isinstance(payload, list):
        return b"".join(inner.as_bytes() for inner in payload if isinstance(inner, Message))
    if encoding := part.get("Content-Transfer-Encoding"):  # the library knows none that a space or a comment follows
        part.replace_header("Content-Transfer-Encoding", re.sub(r"[\s;(].*", "", str(encoding).strip()))
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def text_of(part: Message) -> str:
    text = decode(content_of(part), part.get_content_charset()).replace("\r\n", "\n")
    if str(part.get_param("format", "")).lower() == "flowed":
        return _unflowed(text, drop_space=str(part.get_param("delsp", "")).lower() == "yes")
    return text


def _unflowed(text: str, drop_space: bool) -> str:
    """RFC 3676: a line that ends in a space goes on in the next, if that is quoted as deeply."""
    pieces: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        content = line[depth:].removeprefix(" ")
        if depth != open_depth or content == _SIGNATURE_MARK:
            pieces.append(f"\n{'>' * depth} " if depth else "\n")
        flows = content.endswith(" ") and content != _SIGNATURE_MARK
        pieces.append(content[:-1] if flows and drop_space else content)
        open_depth = depth if flows else None
    return "".join(pieces)
