"""Outlook's .msg, which is turned into an ordinary message. The numbers are the property ids of [MS-OXPROPS]."""

import io
import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.message import MIMEMessage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime
from typing import Any, BinaryIO

import olefile

from kith.ingest.extract.decoding import decode
from kith.ingest.extract.mail.message import read_message
from kith.ingest.extract.mail.mime import header, parse_message
from kith.ingest.extract.office import rtf
from kith.ingest.extract.result import MOST_TEXT_BYTES, Extracted, ReadInner, Skipped, SkippedError

_MESSAGE_CLASS, _SUBJECT, _TRANSPORT_HEADERS = 0x001A, 0x0037, 0x007D
_SENSITIVITY, _SENSITIVITIES = 0x0036, {1: "Personal", 2: "Private", 3: "Company-Confidential"}
_SENT, _RECEIVED = 0x0039, 0x0E06
_SENDER_NAME, _SENDER_ADDRESSES = 0x0C1A, (0x5D01, 0x0C1F)
_RECIPIENT_KIND, _DISPLAY_NAME, _RECIPIENT_ADDRESSES = 0x0C15, 0x3001, (0x39FE, 0x3003)
_PLAIN_BODY, _RTF_BODY, _HTML_BODY = 0x1000, 0x1009, 0x1013
_THREAD_HEADERS = {"Message-ID": 0x1035, "References": 0x1039, "In-Reply-To": 0x1042}
_CONTENT, _CONTENT_ID, _MEDIA_TYPE = 0x3701, 0x3712, 0x370E
_FILE_NAMES = (0x3707, 0x3704, _DISPLAY_NAME)
_INTERNET_CODE_PAGE, _MESSAGE_CODE_PAGE = 0x3FDE, 0x3FFD
_RECIPIENT_HEADERS = {"To": 1, "Cc": 2}  # not 3, the blind copies
_IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".bmp")
# How many bytes stand before the table of fixed-size properties.
_TOP_MESSAGE, _INNER_MESSAGE, _OTHER_OBJECT = 32, 24, 8
_DEEPEST = 10


class _Object:
    """A message, a recipient or an attachment: one folder of the compound file."""

    def __init__(self, storage: Any, folder: Any, path: list[str], table_at: int, charset: str | None = None) -> None:
        self._storage, self._path = storage, path
        self._entries = {entry.name.lower(): entry for entry in folder.kids}
        table = self._stream("__properties_version1.0")[table_at:]
        self.numbers: dict[int, int] = dict(struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16]))
        self._charset = self.charset(_MESSAGE_CODE_PAGE) or charset

    def charset(self, id: int) -> str | None:
        page = self.numbers.get(id, 0) & 0xFFFF
        return (f"iso-8859-{page - 28590}" if 28590 < page < 28606 else f"cp{page}") if page else None

    def text(self, *ids: int) -> str:
        """The first of these properties that has a value."""
        for id in ids:
            if wide := self._stream(f"__substg1.0_{id:04x}001f"):
                return wide.decode("utf-16-le", "replace").rstrip("\0")
            if narrow := self._stream(f"__substg1.0_{id:04x}001e").rstrip(b"\0"):
                return decode(narrow, self._charset)
        return ""

    def binary(self, id: int) -> bytes:
        return self._stream(f"__substg1.0_{id:04x}0102")

    def children(self, prefix: str, table_at: int = _OTHER_OBJECT) -> Iterator["_Object"]:
        for name, entry in sorted(self._entries.items()):
            if name.startswith(prefix):
                yield _Object(self._storage, entry, [*self._path, name], table_at, self._charset)

    def _stream(self, name: str) -> bytes:
        return self._storage.openstream([*self._path, name]).read() if name in self._entries else b""


def read_all(file: BinaryIO, ending: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    with olefile.OleFileIO(file) as storage:
        if not storage.exists("__properties_version1.0"):
            raise SkippedError("corrupt", "it holds no Outlook message")
        top = _Object(storage, storage.root, [], _TOP_MESSAGE)
        names = [attachment.text(*_FILE_NAMES) for attachment in top.children("__attach")]
        if top.text(_MESSAGE_CLASS).lower() == "ipm.note.smime" or "message.rpmsg" in names:
            yield Skipped("locked", "its text is encrypted or sealed", "text")
        message = _as_message(top, 0)
    yield from read_message(message, "", read_inner)


def _as_message(item: _Object, depth: int) -> Message:
    if depth > _DEEPEST:
        raise SkippedError("too-large", f"it is nested more than {_DEEPEST} deep")
    message = MIMEMultipart()
    for name, value in _headers(item).items():
        if value:
            message[name] = " ".join(value.split())
    message.attach(_body(item))
    for attachment in item.children("__attach"):
        is_image = attachment.text(*_FILE_NAMES).lower().endswith(_IMAGE_ENDINGS)
        if not (is_image and attachment.text(_CONTENT_ID)):  # an image that the text refers to, such as a logo
            message.attach(_attachment(attachment, depth))
    return message


def _headers(item: _Object) -> dict[str, str]:
    """What the properties leave out is taken from the headers with which the message arrived."""
    recipients = list(item.children("__recip"))
    headers = {
        "From": _person(item, _SENDER_NAME, _SENDER_ADDRESSES),
        "Subject": item.text(_SUBJECT),
        "Date": _date(item.numbers.get(_SENT) or item.numbers.get(_RECEIVED)),
        "Sensitivity": _SENSITIVITIES.get(item.numbers.get(_SENSITIVITY, 0) & 0xFFFFFFFF, ""),
        **{name: item.text(id) for name, id in _THREAD_HEADERS.items()},
    }
    for name, kind in _RECIPIENT_HEADERS.items():
        chosen = (each for each in recipients if each.numbers.get(_RECIPIENT_KIND, 1) & 0xF == kind)
        headers[name] = ", ".join(_person(each, _DISPLAY_NAME, _RECIPIENT_ADDRESSES) for each in chosen)
    arrived = parse_message(item.text(_TRANSPORT_HEADERS).encode(errors="replace"))
    return {name: value or header(arrived, name) for name, value in headers.items()}


def _person(item: _Object, name_id: int, address_ids: tuple[int, ...]) -> str:
    name = item.text(name_id)
    address = next((text for text in map(item.text, address_ids) if "@" in text), "")  # Exchange's own have no @
    return f"{name} <{address}>" if name and address and name != address else name or address


def _date(ticks: int | None) -> str:
    try:
        return format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)) if ticks else ""
    except OverflowError:
        return ""


def _body(item: _Object) -> Message:
    """HTML first, since it keeps a table's columns."""
    markup = item.text(_HTML_BODY) or decode(item.binary(_HTML_BODY), item.charset(_INTERNET_CODE_PAGE))
    if markup.strip():
        return MIMEText(markup, "html", "utf-8")
    return MIMEText(item.text(_PLAIN_BODY).strip() or _from_rtf(item.binary(_RTF_BODY)), "plain", "utf-8")


def _from_rtf(compressed: bytes) -> str:
    from compressed_rtf import decompress

    if not compressed:
        return ""
    if len(compressed) > MOST_TEXT_BYTES // 8:  # it expands eightfold at most
        raise SkippedError("too-large", f"its text is larger than {MOST_TEXT_BYTES >> 20} MB")
    try:
        return rtf.read(io.BytesIO(decompress(compressed)), "rtf").text.decode()
    except SkippedError as error:
        if error.reason != "no-text":
            raise
        return ""


def _attachment(item: _Object, depth: int) -> Message:
    name, kind, content = item.text(*_FILE_NAMES), item.text(_MEDIA_TYPE), item.binary(_CONTENT)
    if kind == "multipart/signed":  # the whole of a signed message
        return parse_message(content)
    part: Message
    if inner := next(item.children(f"__substg1.0_{_CONTENT:04x}000d", _INNER_MESSAGE), None):
        part, name = MIMEMessage(_as_message(inner, depth + 1)), f"{name or 'attachment'}.eml"
    else:
        part = MIMEApplication(content)
    part.add_header("Content-Disposition", "attachment", filename=name)
    return part
