"""Linux under Windows, which hears of no change that Windows makes on its own drives."""

import platform
from collections.abc import Collection

_WINDOWS_DRIVES = ("9p", "drvfs", "virtiofs")  # as their file systems are named there


def must_poll(folders: Collection[str]) -> bool:
    """Whether any of these folders is on such a drive. WSL's own disk gives notice of changes as any Linux does."""
    if "microsoft" not in platform.release().lower():
        return False
    import psutil

    mounts = psutil.disk_partitions(all=True)
    drives = tuple(f"{each.mountpoint}/" for each in mounts if each.fstype in _WINDOWS_DRIVES)
    return any(f"{folder}/".startswith(drives) for folder in folders)
