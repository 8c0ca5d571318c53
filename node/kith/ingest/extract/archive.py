"""A zip: each file in it is a document, under its path there."""

import stat
import zipfile
from collections.abc import Iterator
from typing import BinaryIO

from msgspec import structs

from kith.ingest.extract.decoding import decode
from kith.ingest.extract.failures import skipped_for
from kith.ingest.extract.formats import UNSUPPORTED, ending_of
from kith.ingest.extract.result import MOST_INNER_BYTES, MOST_INNER_FILES, Extracted, ReadInner, Skipped, SkippedError

_ENCRYPTED, _NAME_IN_UTF8 = 0x1, 0x800  # flags of an entry
_LITTER = frozenset(["__MACOSX", "node_modules", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"])
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


def read_all(file: BinaryIO, ending: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    with zipfile.ZipFile(file) as archive:
        entries = {path: entry for entry in archive.infolist() if _is_file(entry) and (path := _path_of(entry))}
        wanted = {path: entry for path, entry in entries.items() if ending_of(path) not in UNSUPPORTED}
        if not entries:
            raise SkippedError("no-text", "it holds no files")
        if len(entries) > MOST_INNER_FILES:
            raise SkippedError("too-large", f"it holds more than {MOST_INNER_FILES:,} files")
        if sum(entry.file_size for entry in wanted.values()) > MOST_INNER_BYTES:
            raise SkippedError("too-large", f"it expands to more than {MOST_INNER_BYTES >> 20} MB")
        for path, entry in entries.items():
            try:
                data = _content(archive, entry) if path in wanted else b""  # the name is enough to refuse the others
            except Exception as error:  # one damaged entry costs only itself
                yield skipped_for(error, path)
                continue
            for found in read_inner(path, data):
                yield structs.replace(found, member="/".join(filter(None, [path, found.member])))


def _is_file(entry: zipfile.ZipInfo) -> bool:
    return not entry.filename.endswith(("/", "\\")) and not stat.S_ISLNK(entry.external_attr >> 16)


def _path_of(entry: zipfile.ZipInfo) -> str:
    """Empty for what would be left out of a folder too. No path leads out of the archive."""
    name = entry.filename
    if not entry.flag_bits & _NAME_IN_UTF8 and not name.isascii():
        name = _in_own_charset(name)
    parts = [" ".join(part.split()) for part in name.replace("\\", "/").split("/")]
    parts = [part for part in parts if part not in ("", ".", "..")]
    return "" if any(part.startswith((".", "~$")) or part in _LITTER for part in parts) else "/".join(parts)


def _in_own_charset(name: str) -> str:
    """zipfile takes an unmarked name for DOS's charset, but macOS writes UTF-8, and Windows its local one."""
    try:
        return decode(name.encode("cp437"), None)
    except (UnicodeError, SkippedError):
        return name


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise SkippedError("locked", "it needs a password")
    if entry.compress_type not in _METHODS:
        raise SkippedError("unsupported", "it is compressed in a way that kith does not read")
    with archive.open(entry) as content:
        return content.read(entry.file_size + 1)  # with a size, so that an entry that lies about it is not expanded
