"""Advisory locks on open files. Each ends when its file is closed or its process dies."""

import sys
from typing import IO, Any

if sys.platform == "win32":
    import msvcrt

    import pywintypes
    import win32con
    import win32file
    import winerror

    def try_lock(file: IO[Any], *, shared: bool = False) -> bool:
        """Windows keeps others from reading a locked range, so the lock is on a byte far past the file's end."""
        flags = win32con.LOCKFILE_FAIL_IMMEDIATELY | (0 if shared else win32con.LOCKFILE_EXCLUSIVE_LOCK)
        place = pywintypes.OVERLAPPED()
        place.OffsetHigh = 1
        try:
            win32file.LockFileEx(msvcrt.get_osfhandle(file.fileno()), flags, 1, 0, place)
        except pywintypes.error as error:
            if error.winerror != winerror.ERROR_LOCK_VIOLATION:
                raise OSError(None, error.strerror, None, error.winerror) from error
            return False
        return True

else:
    import fcntl

    def try_lock(file: IO[Any], *, shared: bool = False) -> bool:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True
