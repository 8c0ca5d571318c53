"""One mail message as a document under its subject, and each attachment as another."""

import email
import hashlib
import mimetypes
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import BinaryIO

from msgspec import structs

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.result import Extracted, ReadInner, Skipped
from kith.ingest.extract.writer import Writer, one_line

_REPLY = re.compile(r"^(?:\s*(?:re|fwd?|aw|sv|wg)(?:\[\d+\])?:\s*)+", re.IGNORECASE)


def read_all(file: BinaryIO, ending: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    data = file.read()
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # saved whole as UTF-16, headers and all
        data = as_utf8(data)
    return read_message(email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf")), "", read_inner)


def name_of(message: Message, raw: bytes) -> str:
    """Stays the same wherever the message lies in its mailbox."""
    mark = hashlib.sha256(_header(message, "Message-ID").encode() or raw).hexdigest()[:8]
    words = [_date(message)[:10], one_line(_header(message, "Subject").replace("/", " "), 60), mark]
    return " ".join(filter(None, words))


def read_message(message: Message, member: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    headers = {name: _header(message, name) for name in ("From", "To", "Cc", "Date", "Subject")}
    thread = _REPLY.sub("", headers["Subject"])
    writer = Writer()
    writer.context(0, thread)
    writer.paragraph("\n".join(f"{name}: {value}" for name, value in headers.items() if value))
    attachments: dict[str, bytes] = {}
    for part in _parts(message):
        kind, name = part.get_content_type(), _decoded(part.get_filename() or "").replace("/", " ")
        if not name and kind == "text/html":
            from kith.ingest.extract.html import parse, write_html

            write_html(writer, parse(_body(part).encode(errors="replace")), below=1)
        elif not name and kind.startswith("text/"):
            writer.paragraph(_body(part).replace("\r\n", "\n"))
        elif not kind.startswith(("image/", "application/pgp-sig")) and "pkcs7-sig" not in kind:
            name = one_line(name, 120).strip(".") or "attachment"
            name += "" if "." in name else mimetypes.guess_extension(kind) or ""
            inner = part.get_payload(0).as_bytes() if part.is_multipart() else part.get_payload(decode=True)  # type: ignore[union-attr]
            attachments[f"{len(attachments) + 1} {name}" if name in attachments else name] = inner  # type: ignore[assignment]
    references = _header(message, "References").split() or _header(message, "In-Reply-To").split()
    shared = {"creator": headers["From"], "date": _date(message), "subject": thread}
    fields = {"title": headers["Subject"], "to": headers["To"], "identifier": _header(message, "Message-ID")}
    yield writer.done("eml", shared | fields | {"relation": references[:1]}, member=member)
    for name, data in attachments.items():
        for found in read_inner(name, data):
            path = "/".join(filter(None, [member, name, found.member]))
            if isinstance(found, Extracted):
                found = structs.replace(found, metadata={k: v for k, v in shared.items() if v} | found.metadata)
            yield structs.replace(found, member=path)


def _parts(message: Message) -> Iterator[Message]:
    """The leaves, and of alternatives only one: plain text, unless it is a mere stub."""
    if message.get_content_maintype() != "multipart" or not message.is_multipart():
        yield message
        return
    parts: list[Message] = message.get_payload()  # type: ignore[assignment]
    if message.get_content_subtype() == "alternative" and parts:
        plain = parts[0].get_content_type() == "text/plain" and len(parts[0].get_payload()) > 300
        richest = [part for part in parts if part.get_content_type() != "text/calendar"][-1:]
        parts = parts[:1] if plain and not parts[-1].is_multipart() else richest or parts
    for part in parts:
        yield from _parts(part)


def _text(data: bytes, charset: str | None) -> str:
    try:
        return data.decode("cp1252" if charset == "iso-8859-1" else charset or "")
    except (LookupError, ValueError):  # mail often misstates its charset
        return as_utf8(data.replace(b"\0", b"")).decode()


def _body(part: Message) -> str:
    return _text(part.get_payload(decode=True), part.get_content_charset())  # type: ignore[arg-type]


def _decoded(value: object) -> str:
    try:
        words = decode_header(value)  # type: ignore[arg-type]
    except HeaderParseError:
        words = [(str(value), None)]
    text = "".join(word if isinstance(word, str) else _text(word, charset) for word, charset in words)
    return one_line(text.encode(errors="replace").decode(), 4000)


def _header(message: Message, name: str) -> str:
    return _decoded(message.get(name, ""))


def _date(message: Message) -> str:
    try:
        return parsedate_to_datetime(str(message.get("Date", ""))).isoformat()
    except (ValueError, OverflowError):
        return ""
