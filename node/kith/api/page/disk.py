"""Lists this machine's folders, so that one can be chosen without typing its path."""

import os
from pathlib import Path

import platformdirs
from msgspec import Struct

from kith.errors import NotFoundError

_MOST_ENTRIES = 2000
_DRIVES = ("/Volumes", "/media", "/mnt")


class DiskEntry(Struct, frozen=True):
    name: str
    path: str
    is_folder: bool


class DiskFolder(Struct, frozen=True):
    path: str
    above: list[DiskEntry]  # from the root down to this folder
    entries: list[DiskEntry]  # folders first, without what is hidden
    more: bool
    shortcuts: list[DiskEntry]


def browse_disk(path: str = "~") -> DiskFolder:
    try:
        folder = Path(os.path.abspath(os.path.expanduser(path)))
        with os.scandir(folder) as listing:
            # A name that is not Unicode cannot be sent. Its files are still read with the folder above.
            entries = [
                DiskEntry(each.name, each.path, os.path.isdir(each))
                for each in listing
                if not each.name.startswith(".") and each.path.encode(errors="replace").decode() == each.path
            ]
    except (OSError, ValueError) as error:
        raise NotFoundError(f"{path} is not a folder that kith can open.") from error
    entries.sort(key=lambda entry: (not entry.is_folder, entry.name.casefold()))
    above = [DiskEntry(each.name or str(each), str(each), True) for each in reversed([folder, *folder.parents])]
    return DiskFolder(str(folder), above, entries[:_MOST_ENTRIES], len(entries) > _MOST_ENTRIES, _shortcuts())


def _shortcuts() -> list[DiskEntry]:
    usual = [platformdirs.user_documents_dir(), platformdirs.user_desktop_dir(), platformdirs.user_downloads_dir()]
    places = {"Home": str(Path.home())} | {os.path.basename(each): each for each in usual}
    places |= {f"Drives in {each}": each for each in _DRIVES if os.access(each, os.R_OK) and os.listdir(each)}
    return [DiskEntry(name, place, True) for name, place in places.items() if os.path.isdir(place)]
