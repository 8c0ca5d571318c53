"""One mail message as a document under its subject, and each attachment as another."""

import csv
import mimetypes
import re
from collections.abc import Iterator
from email.message import Message
from typing import BinaryIO

from msgspec import structs

from kith.ingest.extract.mail import web_archive
from kith.ingest.extract.mail.mime import content_of, date_of, decoded, header, parse_message, text_of
from kith.ingest.extract.result import Extracted, ReadInner, Skipped
from kith.ingest.extract.sensitivity import SENSITIVITY, mark_for
from kith.ingest.extract.writer import Writer, one_line

_REPLY = re.compile(r"^(?:\s*(?:re|fwd?|aw|sv|wg)(?:\[\d+\])?:\s*)+", re.IGNORECASE)
_APPLE_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")  # an .emlx is its length, the message, and a property list
_APPLE_PROPERTIES = re.compile(rb"<\?xml[^<]*<!DOCTYPE plist")
_OWN_DOCUMENTS = {"text/calendar": ".ics", "text/vcard": ".vcf", "text/x-vcard": ".vcf", "text/rtf": ".rtf"}
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
_LONGEST_STUB = 300  # such as "This message needs an HTML viewer"


def read_all(file: BinaryIO, ending: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    data = file.read()
    if length := _APPLE_LENGTH.match(data):
        ends = [found.start() for found in _APPLE_PROPERTIES.finditer(data)]  # the length is often stale
        data = data[length.end() : ends[-1] if ends else None]
    message = parse_message(data)
    if (page := web_archive.page_in(message)) is not None:
        return iter([web_archive.read(message, page)])
    return read_message(message, "", read_inner)


def read_message(message: Message, member: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    headers = {name: header(message, name) for name in ("From", "To", "Cc", "Date", "Subject")}
    thread = _REPLY.sub("", headers["Subject"])
    writer = Writer()
    writer.context(0, thread)
    writer.paragraph("\n".join(f"{name}: {value}" for name, value in headers.items() if value))
    attachments = _write_bodies(writer, message)
    references = header(message, "References").split() or header(message, "In-Reply-To").split()
    inherited = {"creator": headers["From"], "date": date_of(message), "subject": thread}
    inherited[SENSITIVITY] = mark_for(header(message, "Sensitivity"))
    own = {"title": headers["Subject"], "to": headers["To"], "identifier": header(message, "Message-ID")}
    letter = writer.done("eml", inherited | own | {"relation": references[:1]}, _labels(message), member)
    yield letter
    inherited = {name: value for name, value in inherited.items() if value}
    for name, data in attachments.items():
        for found in read_inner(name, data):
            if isinstance(found, Extracted):
                tags = tuple(dict.fromkeys([*letter.tags, *found.tags]))
                found = structs.replace(found, metadata=inherited | found.metadata, tags=tags)
            yield structs.replace(found, member="/".join(filter(None, [member, name, found.member])))


def _write_bodies(writer: Writer, message: Message) -> dict[str, bytes]:
    """Write the parts that are shown as the message's text, and return the others by name."""
    attachments: dict[str, bytes] = {}
    for part in _parts(message):
        kind, name = part.get_content_type(), decoded(part.get_filename() or "").replace("/", " ")
        if not name and kind == "text/html":
            from kith.ingest.extract.html import write_html

            write_html(writer, text_of(part).encode(errors="replace"), below=1)
        elif not name and kind.startswith("text/") and kind not in _OWN_DOCUMENTS:
            writer.paragraph(text_of(part))
        elif not _is_inline_image(part) and kind not in _SIGNATURES and (content := content_of(part)):
            name = one_line(name, 120).strip(".") or "attachment"
            if "." not in name and kind != "application/octet-stream":
                name += _OWN_DOCUMENTS.get(kind) or mimetypes.guess_extension(kind) or ""
            attachments[f"{len(attachments) + 1} {name}" if name in attachments else name] = content
    return attachments


def _is_inline_image(part: Message) -> bool:
    """Such as a logo, which the message's HTML refers to. A scan that was attached is a document."""
    is_referred_to = "Content-ID" in part or "Content-Location" in part
    return part.get_content_maintype() == "image" and is_referred_to and part.get_content_disposition() != "attachment"


def _parts(message: Message) -> Iterator[Message]:
    """The leaves. Of alternatives, plain text unless it is a mere stub; an invitation comes as well."""
    payload = message.get_payload()
    if message.get_content_maintype() != "multipart" or not isinstance(payload, list):
        yield message
        return
    parts = [part for part in payload if isinstance(part, Message)]
    if message.get_content_subtype() == "alternative":
        invitations = [part for part in parts if part.get_content_type() == "text/calendar"]
        texts = [part for part in parts if part not in invitations]
        is_plain = texts and texts[0].get_content_type() == "text/plain" and len(content_of(texts[0])) > _LONGEST_STUB
        parts = [*(texts[:1] if is_plain and not texts[-1].is_multipart() else texts[-1:]), *invitations]
    for part in parts:
        yield from _parts(part)


def _labels(message: Message) -> list[str]:
    """Gmail's labels, Thunderbird's tags, and the keywords or categories of other programs."""
    listed = (header(message, name) for name in ("X-Gmail-Labels", "Keywords"))
    labels = [label for row in csv.reader(listed, skipinitialspace=True) for label in row]
    return labels + [key for key in header(message, "X-Mozilla-Keys").split() if key.lower() not in ("junk", "nonjunk")]
