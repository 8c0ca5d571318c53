"""Says whose fault it is that a file could not be read."""

import errno
import traceback

from kith.ingest.extract.result import Skipped, SkippedError
from kith.ingest.extract.writer import one_line

_MISTAKES = (AssertionError, AttributeError, IndexError, KeyError, NameError, TypeError)


def skipped_for(error: Exception, member: str = "") -> Skipped:
    """Parsers raise errors of every kind on a damaged file, so the kind alone does not tell damage from a bug."""
    detail = one_line(str(error) or type(error).__name__)
    if isinstance(error, SkippedError):
        return Skipped(error.reason, error.detail, member)
    if isinstance(error, MemoryError):
        return Skipped("too-large", "reading it takes too much memory", member)
    if isinstance(error, RecursionError):
        return Skipped("too-large", "its parts are nested too deeply", member)
    if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # EINVAL: a seek to a damaged offset
        return Skipped("unreadable", detail, member)
    if isinstance(error, ImportError) or (isinstance(error, _MISTAKES) and _raised_by_kith(error)):
        return Skipped("crashed", f"a fault in kith, not in the file ({type(error).__name__}: {detail})", member)
    return Skipped("corrupt", detail, member)


def _raised_by_kith(error: Exception) -> bool:
    *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
    return bool(innermost.f_globals.get("__name__", "").startswith("kith."))
