"""Who may read a file, getting its bytes onto the disk, and deleting one that is open."""

import contextlib
import os
import sys
import time
from pathlib import Path
from typing import IO

# Windows cannot delete or replace a file that any process has open. So there a process soon closes what it is not
# using, sooner than the daemon looks at a store again, and whoever would delete a file waits for that.
MOST_IDLE_SECONDS = 0.4 if sys.platform == "win32" else None
_SECONDS_FOR_CLOSING = 15

if sys.platform == "win32":

    def make_private(path: Path) -> None:
        """Only its user may open it, or whatever is made inside it."""
        import pywintypes
        import win32api
        import win32security as security

        process = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
        user = security.ConvertSidToStringSid(security.GetTokenInformation(process, security.TokenUser)[0])
        # In SDDL: inherit nothing from above (P), and allow (A) the user everything (FA), in all below too (OICI).
        rule = f"D:P(A;{'OICI' if path.is_dir() else ''};FA;;;{user})"
        wanted = security.ConvertStringSecurityDescriptorToSecurityDescriptor(rule, security.SDDL_REVISION_1)
        which = security.DACL_SECURITY_INFORMATION
        with contextlib.suppress(pywintypes.error):  # FAT, as on a memory stick, has no permissions
            now = security.GetNamedSecurityInfo(str(path), security.SE_FILE_OBJECT, which)
            if not now.GetSecurityDescriptorControl()[0] & security.SE_DACL_PROTECTED:
                which |= security.PROTECTED_DACL_SECURITY_INFORMATION
                allowed = wanted.GetSecurityDescriptorDacl()
                security.SetNamedSecurityInfo(str(path), security.SE_FILE_OBJECT, which, None, None, allowed, None)

else:

    def make_private(path: Path) -> None:
        """Only its user may open it, or whatever is made inside it."""
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)


def private_opener(path: str | os.PathLike[str], flags: int) -> int:
    """For `open(…, opener=private_opener)`. On Windows, a new file is as private as its folder."""
    return os.open(path, flags, 0o600)


def flush_to_disk(file: IO[bytes]) -> None:
    """On macOS a plain fsync stops at the drive's cache. Some of its file systems offer nothing more."""
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


def delete_when_closed(path: Path) -> None:
    """It need not exist."""
    deadline = time.monotonic() + _SECONDS_FOR_CLOSING
    while True:
        try:
            path.unlink(missing_ok=True)
            return
        except PermissionError:
            if not MOST_IDLE_SECONDS or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def most_descriptors() -> int | None:
    """How many files a process may have open; None where there is no such limit."""
    if sys.platform == "win32":
        return None
    return limit if (limit := os.sysconf("SC_OPEN_MAX")) > 0 else None
