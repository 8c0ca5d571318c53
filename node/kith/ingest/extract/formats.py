"""The table of formats: which names each one has, which module reads it, and its version. It imports no parser."""

import re

from msgspec import Struct

from kith.ingest.extract.code_languages import LANGUAGES
from kith.ingest.extract.result import MOST_TEXT_BYTES

MOST_FILE_BYTES = 1 << 30


class Format(Struct, frozen=True):
    module: str  # under `extract`; it has `read(file, ending)`
    version: int  # raise it whenever the module's output improves, and files that were read before are read again
    endings: str
    most_bytes: int | None = MOST_FILE_BYTES
    isolated: bool = True  # its parser might crash or hang, so it runs in the child process
    holds_files: bool = False  # or several documents: the module has `read_all(file, ending, read_inner)` instead
    misnamed: bool = False  # other formats are often saved under these endings, so the content decides


PLAIN = Format(
    "plain",
    3,
    """txt text log org rst json jsonl yaml yml toml ini cfg conf tex bib adoc patch diff sql css scss less
    vue svelte erb jinja j2 jsp aspx tmpl tpl""",
    MOST_TEXT_BYTES,
    isolated=False,
)
MAILBOX = Format("mail.mailbox", 4, "mbox mbx", most_bytes=None, holds_files=True)  # read one message at a time
FORMATS = (
    PLAIN,
    Format("markdown", 3, "md markdown mdown mkd mdx qmd rmd", MOST_TEXT_BYTES, isolated=False),
    Format("table", 3, "csv tsv", MOST_TEXT_BYTES, isolated=False),
    Format("subtitles", 3, "srt vtt", MOST_TEXT_BYTES, isolated=False),
    Format("html", 3, "html htm xhtml"),
    Format("feed", 3, "rss atom xml", holds_files=True),
    Format("epub", 3, "epub"),
    Format("pdf.document", 5, "pdf", misnamed=True),
    Format("image", 2, "jpg jpeg png webp tif tiff bmp gif heic heif avif"),
    Format("office.word", 4, "docx docm dotx dotm", holds_files=True, misnamed=True),
    Format("office.binary", 2, "doc ppt pps", misnamed=True),
    Format("office.slides", 3, "pptx pptm ppsx potx", misnamed=True),
    Format("office.opendocument", 3, "odt odp ott", misnamed=True),
    Format("office.rtf", 3, "rtf", misnamed=True),
    Format("sheets.xlsx", 3, "xlsx xlsm xltx xltm", misnamed=True),
    Format("sheets.xlsb", 4, "xlsb", misnamed=True),
    Format("sheets.xls", 3, "xls", misnamed=True),
    Format("sheets.ods", 3, "ods ots", misnamed=True),
    Format("sheets.xml_2003", 2, "xmlss"),
    Format("mail.message", 4, "eml emlx mht mhtml", holds_files=True),
    Format("mail.outlook", 3, "msg", holds_files=True, misnamed=True),
    Format("mail.cards", 3, "ics ical", MOST_TEXT_BYTES, holds_files=True),
    Format("mail.cards", 3, "vcf vcard", MOST_TEXT_BYTES, holds_files=True, misnamed=True),
    Format("notebook", 2, "ipynb"),
    Format("code", 2, " ".join(LANGUAGES), MOST_TEXT_BYTES),
    Format("archive", 2, "zip", holds_files=True),
    MAILBOX,
)
UNSUPPORTED = frozenset(
    """7z a aac avi bin bz2 class db dll dmg dylib exe flac gz ico iso jar key m4a m4v mkv mov mp3 mp4 msf
    npy numbers o ogg otf pages psd pyc rar so sqlite svg tar tgz ttf wasm wav webm whl woff woff2 xz
    zst""".split()  # noqa: SIM905
)

_BY_ENDING = {ending: format for format in FORMATS for ending in format.endings.split()}
_ALL_VERSIONS = sum(each.version for each in FORMATS)
# A Maildir names a message by its time, a unique part and a host, whose last label may look like any ending.
_MAILDIR_MESSAGE = re.compile(r"\d{9,10}(?:_\d+)?\.[A-Z]?\d[^.]*\..")


def ending_of(name: str) -> str:
    """Empty where only the content can tell."""
    base = name.rpartition("/")[2]
    if _MAILDIR_MESSAGE.match(base):
        return ""
    base = base.lower()
    stem, _, ending = base.rpartition(".")
    return ending if stem.strip(".") or base == "mbox" else ""


def format_of(ending: str) -> Format | None:
    return _BY_ENDING.get(ending)


def needs_parser(name: str) -> bool:
    """Whether a file goes through code that might crash or hang on it. An unknown name may hide any format."""
    ending = ending_of(name)
    format = format_of(ending)
    return format.isolated if format else ending not in UNSUPPORTED


def version_of(name: str) -> int:
    """A number that grows whenever kith learns to read files of this name better. It is 1 for those it cannot read."""
    ending = ending_of(name)
    format = format_of(ending)
    if ending in UNSUPPORTED:
        return 1
    if format and not format.holds_files:
        return format.version
    return _ALL_VERSIONS  # it may be, or hold, a file of any format
