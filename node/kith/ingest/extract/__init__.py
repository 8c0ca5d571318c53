"""From a file to documents. Each format has a module of its own, which is imported only when a file needs it."""

import importlib
import io
from collections.abc import Iterator
from typing import BinaryIO

from kith.ingest.extract.failures import skipped_for
from kith.ingest.extract.formats import (
    MAILBOX,
    MOST_FILE_BYTES,
    PLAIN,
    UNSUPPORTED,
    Format,
    ending_of,
    format_of,
    needs_parser,
)
from kith.ingest.extract.result import MOST_INNER_BYTES, MOST_INNER_FILES, Extracted, Ledger, Skipped, SkippedError

__all__ = ["extract", "needs_parser"]

MOST_NESTING = 8  # of files inside files

# Programs export plain text under these endings, so that Word or Excel will open it.
_TEXT_SAVED_AS = {"doc": "txt", "xls": "tsv", "msg": "txt", "vcf": "txt"}


class _Allowance:
    """What the files inside one file may still cost. Every depth draws on it, so nesting multiplies nothing."""

    def __init__(self) -> None:
        self._bytes, self._files = MOST_INNER_BYTES, MOST_INNER_FILES

    def spend(self, size: int, files: int = 0) -> None:
        self._bytes -= size
        self._files -= files
        if self._bytes < 0:
            raise SkippedError("too-large", f"it expands to more than {MOST_INNER_BYTES >> 20} MB")
        if self._files < 0:
            raise SkippedError("too-large", f"it holds more than {MOST_INNER_FILES:,} files")


def extract(name: str, file: BinaryIO, ledger: Ledger | None = None) -> Iterator[Extracted | Skipped]:
    """The documents in a file. Whatever is wrong with it is reported, never raised."""
    return _extract(name, file, 0, _Allowance(), ledger)


def _extract(
    name: str, file: BinaryIO, depth: int, allowance: _Allowance, ledger: Ledger | None = None
) -> Iterator[Extracted | Skipped]:
    def read_inner(inner_name: str, data: bytes) -> Iterator[Extracted | Skipped]:
        left = _Allowance() if chosen is MAILBOX and not depth else allowance  # a mailbox has no limit
        left.spend(len(data), files=1)
        for found in _extract(inner_name, io.BytesIO(data), depth + 1, left):
            yield found
            if isinstance(found, Extracted) and not found.member:
                left.spend(max(len(found.text) - len(data), 0))

    try:
        if depth > MOST_NESTING:
            raise SkippedError("too-large", f"it is nested more than {MOST_NESTING} deep")
        chosen, ending = _choose(name, file)
        _check_size(chosen, file.seek(0, io.SEEK_END))
        file.seek(0)
        module = importlib.import_module(f"{__name__}.{chosen.module}")
        if chosen is MAILBOX:
            yield from module.read_all(file, ending, read_inner, ledger)
        elif chosen.holds_files:
            yield from module.read_all(file, ending, read_inner)
        else:
            yield module.read(file, ending)
    except Exception as error:
        yield skipped_for(error)


def _check_size(chosen: Format, size: int) -> None:
    if chosen.most_bytes and size > chosen.most_bytes:
        raise SkippedError("too-large", f"it is larger than {chosen.most_bytes >> 20} MB")
    if not size and chosen.most_bytes == MOST_FILE_BYTES:  # an empty text file is a document like any other
        raise SkippedError("no-text", "it is empty")


def _choose(name: str, file: BinaryIO) -> tuple[Format, str]:
    """The file's format, and the ending that it ought to have."""
    ending = ending_of(name)
    if ending in UNSUPPORTED:
        raise SkippedError("unsupported", f"kith does not read .{ending} files")
    named = format_of(ending)
    if named and not named.misnamed:
        return named, ending
    from kith.ingest.extract.sniffing import sniff

    content = sniff(file)
    if content == "txt":
        content = _TEXT_SAVED_AS.get(ending, "")
    elif content in ("html", "xml") and ending and not named:
        content = ""  # a template or a program's data, whose markup is the point
    elif content == "xml" and named:
        raise SkippedError("unsupported", f"it is XML under the name of a .{ending} file")
    if found := format_of(content):
        return found, ending if content == "xlsx" and found is named else content  # the type of a .xlsm stays xlsm
    return named or PLAIN, ending
