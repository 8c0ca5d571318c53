"""Tells a folder from another that has taken its place."""

import os
import struct
import sys

from kith.home.system.disk import openable

_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_STATX_BTIME_OFFSET = 80


def folder_identity(location: bytes) -> str:
    """The same after a rename or a restart, but not for a folder that was made anew. Empty if there is none.

    An inode's number alone will not do, since a new folder is often given that of the one just deleted.
    """
    try:
        status = os.stat(openable(location))
    except OSError:
        return ""
    # Until Python 3.12, Windows gives the time of birth only as `st_ctime`.
    born = _linux_birth(location) if sys.platform == "linux" else getattr(status, "st_birthtime", status.st_ctime)
    return f"{status.st_ino} born {born}" if born else f"{status.st_ino} on {status.st_dev}"


def _linux_birth(location: bytes) -> int:
    """In ns, from statx(2), which Python does not wrap; 0 where the system keeps no such time."""
    import ctypes

    statx, reply = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(_STATX_BYTES)
    if not statx or statx(_AT_FDCWD, location, 0, _STATX_BTIME, reply):
        return 0
    (fields,) = struct.unpack_from("I", reply)
    seconds, nanoseconds = struct.unpack_from("qI", reply, _STATX_BTIME_OFFSET)
    return seconds * 10**9 + nanoseconds if fields & _STATX_BTIME else 0
