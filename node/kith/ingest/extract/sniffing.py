"""Tells a file's format from its content, where its name does not."""

import re
import zipfile
from email.parser import BytesHeaderParser
from functools import cache
from typing import BinaryIO

from pure_magic_rs import MagicDb

from kith.ingest.extract.decoding import BYTE_ORDER_MARK, as_utf8
from kith.ingest.extract.result import SkippedError

_SNIFFED_BYTES = 16 << 10
_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# The magic database takes any text that begins with "From " for a mailbox, and any that quotes %PDF for a PDF.
# So each media type comes with the way in which such a file must begin.
_MEDIA_TYPES = {
    "application/pdf": ("pdf", rb"%PDF"),
    "image/jpeg": ("jpg", rb"\xff\xd8"),
    "image/png": ("png", rb"\x89PNG"),
    "image/tiff": ("tiff", rb"II|MM"),
    "text/rtf": ("rtf", rb"\{"),
    "application/mbox": ("mbox", rb"From [^\n]*\n[!-9;-~]+:"),
    "text/calendar": ("ics", rb"(?i)BEGIN"),
    "text/vcard": ("vcf", rb"(?i)BEGIN"),
    "text/x-script.python": ("py", rb"#!"),
    "text/x-shellscript": ("sh", rb"#!"),
    "text/x-ruby": ("rb", rb"#!"),
}
_ARCHIVES = re.compile(
    r"application/(gzip|zstd|x-(bzip2|xz|tar|7z-compressed|xar|rpm)|vnd\.(rar|debian\.binary-package|ms-outlook))"
)
_MAIL_HEADERS = frozenset(
    ["from", "date", "message-id", "received", "return-path", "delivered-to", "mime-version", "content-type"]
)
_ZIP_PARTS = {"xl/workbook.bin": "xlsb", "xl/": "xlsx", "word/": "docx", "ppt/": "pptx"}
_ZIP_MEDIA_TYPES = {
    b"application/epub+zip": "epub",
    b"application/vnd.oasis.opendocument.text": "odt",
    b"application/vnd.oasis.opendocument.presentation": "odp",
    b"application/vnd.oasis.opendocument.spreadsheet": "ods",
}
_STREAMS = {
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xls",
    "Book": "xls",
    "__properties_version1.0": "msg",
}


def sniff(file: BinaryIO) -> str:
    """The usual ending of the file's format: `txt` for text of no particular kind, and empty if it is not known."""
    start = file.read(_SNIFFED_BYTES)
    if start.startswith(_ZIP):
        return _zipped(file)
    if start.startswith(_COMPOUND_FILE):
        return _compound(file)
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):  # the magic database does not look into UTF-16
        start = as_utf8(start)
    start = start.removeprefix(BYTE_ORDER_MARK).lstrip()
    ending, beginning = _MEDIA_TYPES.get(_magic().best_magic_buffer(start).mime_type, ("", b""))
    if ending and re.match(beginning, start):
        return ending
    if start.startswith(b"<"):
        return _marked_up(start)
    if _is_mail(start):
        return "eml"
    return "" if b"\0" in start or not start else "txt"


def is_archive(file: BinaryIO) -> bool:
    """Whether it packs other files, as a program's package or a backup does under an ending of its own."""
    start = file.read(_SNIFFED_BYTES)
    if start.startswith(_ZIP):
        return not _zipped(file)
    return bool(start and _ARCHIVES.fullmatch(_magic().best_magic_buffer(start).mime_type))


@cache
def _magic() -> MagicDb:
    return MagicDb()


def _marked_up(start: bytes) -> str:
    if re.search(rb"<(?:\w+:)?Workbook\b[^>]*office:spreadsheet", start):
        return "xmlss"
    return "html" if re.search(rb"(?i)<(?:html|meta|body|table|div|p|h1)[\s>]", start) else "xml"


def _is_mail(start: bytes) -> bool:
    """Headers come in any order, so no magic number tells."""
    headers = BytesHeaderParser().parsebytes(start)
    return len(_MAIL_HEADERS.intersection(name.lower() for name in headers)) >= 2


def _zipped(file: BinaryIO) -> str:
    """Only a document counts. A program's package or a backup is not opened merely because it is a zip."""
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            if "mimetype" in names:
                return _ZIP_MEDIA_TYPES.get(archive.open("mimetype").read(100).strip(), "")
    except zipfile.BadZipFile:
        return ""
    if "_rels/.rels" not in names:
        return ""
    return next((ending for part, ending in _ZIP_PARTS.items() if any(name.startswith(part) for name in names)), "")


def _compound(file: BinaryIO) -> str:
    import olefile

    try:
        with olefile.OleFileIO(file) as storage:
            if storage.exists("EncryptedPackage"):
                raise SkippedError("locked", "it needs a password")
            return next((ending for stream, ending in _STREAMS.items() if storage.exists(stream)), "")
    except OSError:  # olefile's word for a damaged file
        return ""
