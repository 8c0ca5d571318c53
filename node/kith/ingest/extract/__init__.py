"""One small extractor for each format, imported only when a file needs it."""

import importlib
import io
import posixpath
from collections.abc import Iterator
from typing import BinaryIO

from kith.ingest.extract.result import MOST_TEXT_BYTES, Extracted, Skipped, SkippedError
from kith.ingest.extract.writer import one_line

MOST_FILE_BYTES = 1 << 30  # a mailbox has no limit, since it is read one message at a time
MOST_NESTING = 8  # of messages inside messages

_FORMATS = {
    "markdown": "md markdown mdown mkd mdx qmd rmd",
    "table": "csv tsv",
    "subtitles": "srt vtt",
    "html": "html htm xhtml",
    "feed": "rss atom xml",
    "pdf": "pdf",
    "word": "docx docm dotx",
    "slides": "pptx pptm ppsx",
    "sheets": "xlsx xlsm xlsb xls ods",
    "opendocument": "odt odp",
    "epub": "epub",
    "rtf": "rtf",
    "mail": "eml mht mhtml",
    "mailbox": "mbox mbx",
}
_MODULES = {ending: module for module, endings in _FORMATS.items() for ending in endings.split()}
_UNSUPPORTED = frozenset(
    """7z a aac avi avif bin bmp bz2 class db dll dmg doc dylib exe flac gif gz heic ico iso jar jpeg jpg key m4a m4v
    mkv mov mp3 mp4 msg npy numbers o ogg otf pages png ppt psd pyc rar so sqlite svg tar tgz tif tiff ttf wasm wav
    webm webp whl woff woff2 xz zip zst""".split()  # noqa: SIM905
)


def ending_of(name: str) -> str:
    base = posixpath.basename(name).lower()
    return base if base == "mbox" else posixpath.splitext(base)[1][1:]


def needs_parser(name: str) -> bool:
    """Whether a file goes through code that might crash or hang on it."""
    return _MODULES.get(ending_of(name), "plain") not in ("plain", "markdown", "table", "subtitles")


def extract(name: str, file: BinaryIO, depth: int = 0) -> Iterator[Extracted | Skipped]:
    """The documents in a file. Whatever is wrong with it is reported, never raised."""
    ending = ending_of(name)
    try:
        if ending in _UNSUPPORTED:
            raise SkippedError("unsupported", f"kith does not read .{ending} files")
        if depth > MOST_NESTING:
            raise SkippedError("too-large", f"it is nested more than {MOST_NESTING} deep")
        module = importlib.import_module(f"{__name__}.{_MODULES.get(ending, 'plain')}")
        if _MODULES.get(ending) != "mailbox":
            most = MOST_FILE_BYTES if needs_parser(name) else MOST_TEXT_BYTES
            if file.seek(0, io.SEEK_END) > most:
                raise SkippedError("too-large", f"it is larger than {most >> 20} MB")
            file.seek(0)
        # A format that holds other files reads them with this same function.
        if hasattr(module, "read_all"):
            yield from module.read_all(file, lambda inner, data: extract(inner, io.BytesIO(data), depth + 1))
        else:
            yield module.read(file, ending)
    except SkippedError as error:
        yield Skipped(error.reason, error.detail)
    except MemoryError:
        yield Skipped("too-large", "reading it takes too much memory")
    except Exception as error:  # parsers raise all kinds of errors on a damaged file
        unreadable = isinstance(error, OSError) and error.errno and error.errno != 22  # EINVAL: a seek gone astray
        yield Skipped("unreadable" if unreadable else "corrupt", one_line(str(error) or type(error).__name__))
