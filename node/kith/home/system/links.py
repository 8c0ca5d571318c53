"""Opens a file by a path that must have no symbolic link in it."""

import errno
import os
import stat
import sys
from io import BufferedReader

from kith.home.system.disk import has_link, openable


def open_without_links(location: bytes) -> BufferedReader:
    """A regular file. Since it was listed, it may have become a link or a pipe, or a folder above it a link."""
    file = open(openable(location), "rb", opener=lambda _, flags: _descriptor(location, flags))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(errno.EINVAL, "it is no longer a file")
    return file


if sys.platform == "linux":

    def _descriptor(location: bytes, flags: int) -> int:
        """O_NOFOLLOW covers only a path's last name, so each is opened from the one before."""
        *folders, name = location.split(b"/")
        above = os.open("/", os.O_PATH)
        try:
            for folder in filter(None, folders):
                below = os.open(folder, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=above)
                os.close(above)
                above = below
            return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=above)
        finally:
            os.close(above)

elif sys.platform == "darwin":

    def _descriptor(location: bytes, flags: int) -> int:
        return os.open(location, flags | os.O_NOFOLLOW_ANY | os.O_NONBLOCK)

else:

    def _descriptor(location: bytes, flags: int) -> int:
        """Windows has no such flag, so the path is checked once the file is open and can no longer be renamed."""
        descriptor = os.open(openable(location), flags)
        if has_link(location):
            os.close(descriptor)
            raise OSError(errno.ELOOP, "a link has taken its place")
        return descriptor
