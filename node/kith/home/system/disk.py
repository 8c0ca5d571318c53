"""How each system spells a place on disk, and what it says of a file beyond its name."""

import os
import re
import stat
import sys
from typing import AnyStr
from urllib.parse import quote_from_bytes, unquote_to_bytes, urlsplit

IGNORES_CASE = sys.platform in ("win32", "darwin")  # as their disks are usually formatted
WATCHES_TREES = sys.platform != "linux"  # Linux watches each folder by itself; elsewhere one watch covers a tree

_SEPARATOR = os.fsencode(os.sep)
_LONGEST_PLAIN_PATH = 240  # Windows allows 260 characters, less room for a short name
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?", re.IGNORECASE | re.DOTALL)
_ONLY_IN_THE_CLOUD_ON_WINDOWS = 0x1000 | 0x40000 | 0x400000  # OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS
_ONLY_IN_THE_CLOUD_ON_MACOS = 0x40000000  # SF_DATALESS
_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT
# Folders that the Finder shows as one thing, and that hold a program's files and not the user's documents.
_BUNDLE = re.compile(r".+\.(app|appex|bundle|framework|kext|plugin|\w*library|xcarchive|sparsebundle)", re.DOTALL)


def joined(root: bytes, relative: bytes) -> bytes:
    """`relative` has slashes, as a store's paths do."""
    return os.path.join(root, relative.replace(b"/", _SEPARATOR))


def relative_to(root: bytes, location: bytes) -> bytes | None:
    """The inverse of `joined`; None for a place that is not below the root."""
    prefix = root.rstrip(_SEPARATOR) + _SEPARATOR
    return location[len(prefix) :].replace(_SEPARATOR, b"/") if location.startswith(prefix) else None


def with_slashes(typed: str) -> str:
    """A path or pattern as it was typed. Only on Windows does a backslash part its names."""
    return typed.replace(os.sep, "/")


def is_of_another_system(location: bytes) -> bool:
    """As a source's place is, in a home that was backed up on Linux and restored on Windows."""
    return os.path.abspath(location) != location and not os.path.splitdrive(location)[0]


def file_uri(location: bytes) -> str:
    path = location.replace(_SEPARATOR, b"/")
    if drive := os.path.splitdrive(path)[0]:  # C:, or //server/share
        start = "file:" if drive.startswith(b"//") else "file:///"
        return start + quote_from_bytes(drive, "/:") + quote_from_bytes(path[len(drive) :])
    return f"file:///{quote_from_bytes(path.removeprefix(b'/'))}"


def location_in(uri: str) -> bytes:
    """The inverse of `file_uri`."""
    parts = urlsplit(uri)
    path = unquote_to_bytes(parts.path)
    if sys.platform == "win32":
        if parts.netloc not in ("", "localhost"):
            path = b"//" + unquote_to_bytes(parts.netloc) + path
        elif os.path.splitdrive(path[1:])[0]:
            path = path[1:]
    return path.replace(b"/", _SEPARATOR)


def openable(location: AnyStr) -> AnyStr:
    r"""An absolute path as the system must be given it.

    Windows opens a long path, a name such as aux.md, or one that ends in a dot, only after `\\?\`.
    """
    if sys.platform == "win32":
        path = os.fsdecode(location)
        odd = any(is_device_name(name) or name.endswith((".", " ")) for name in path.split("\\"))
        if (odd or len(path) > _LONGEST_PLAIN_PATH) and os.path.splitdrive(path)[0] and not path.startswith("\\\\?"):
            path = "\\\\?\\UNC" + path[1:] if path.startswith("\\\\") else "\\\\?\\" + path
            return os.fsencode(path) if isinstance(location, bytes) else path
    return location


def is_device_name(name: str) -> bool:
    """Whether Windows takes a file of this name for a device, whatever its ending."""
    return bool(_DEVICE.fullmatch(name))


def is_valid_name(name: str) -> bool:
    """Whether this system would take a store's or a peer's name for one plain file's name, and nothing more."""
    if sys.platform == "win32":
        return not (is_device_name(name) or re.search(r'[<>:"/\\|?*\0-\x1f]|[. ]$', name))
    return "/" not in name and "\0" not in name


def is_only_in_the_cloud(location: bytes) -> bool:
    """Whether a file is a placeholder of OneDrive, iCloud or the like, which opening would download."""
    if sys.platform == "linux":
        return False
    status = os.stat(openable(location))
    on_windows = getattr(status, "st_file_attributes", 0) & _ONLY_IN_THE_CLOUD_ON_WINDOWS
    return bool(on_windows or getattr(status, "st_flags", 0) & _ONLY_IN_THE_CLOUD_ON_MACOS)


def is_kept_from_view(location: str | bytes, entry: "os.DirEntry[str] | None" = None) -> bool:
    """Whether the system hides something whose name has no dot before it, as it does ~/Library and AppData.

    So too with a Mac's bundles, and with Windows' junctions, which are links that Python takes for folders.
    """
    if sys.platform == "linux":
        return False
    status = entry.stat(follow_symlinks=False) if entry else os.lstat(openable(os.fsdecode(location)))
    if sys.platform == "darwin" and stat.S_ISDIR(status.st_mode):
        if _BUNDLE.fullmatch(os.path.basename(os.fsdecode(location))):
            return True
    return bool(
        getattr(status, "st_flags", 0) & stat.UF_HIDDEN
        or getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
        or getattr(status, "st_reparse_tag", 0) == _JUNCTION
    )


def has_link(location: bytes) -> bool:
    """Whether any name in an absolute path is a link. On Windows, `realpath` changes the case of the others too."""
    path = openable(os.fsdecode(location))
    return os.path.normcase(os.path.realpath(path)) != os.path.normcase(path)


def real_path(path: str) -> str:
    """With no link in it, and in the case that the disk has. On a Mac, `realpath` leaves the case as it was typed."""
    real = os.path.realpath(path)
    if sys.platform == "darwin":
        folder, name = os.path.split(real)
        if name:
            return os.path.join(folder := real_path(folder), _as_listed(folder, name))
    return real


def _as_listed(folder: str, name: str) -> str:
    try:
        names, wanted = os.listdir(folder), os.lstat(os.path.join(folder, name))
        if name in names:
            return name
        return next((each for each in names if os.path.samestat(os.lstat(os.path.join(folder, each)), wanted)), name)
    except OSError:
        return name
