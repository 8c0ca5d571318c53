"""File names that are safe on every system."""

import re

_UNSAFE = re.compile(r"[^\w.,()+ -]")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)
_MOST_BYTES = 200


def safe_file_name(name: str) -> str:
    """A peer's name for a file, with its ending kept. It names no folder, device, option or hidden file."""
    name = _UNSAFE.sub("_", name).encode()[-_MOST_BYTES:].decode(errors="ignore").lstrip(". -").rstrip(". ")
    return f"_{name}" if not name or _DEVICE.fullmatch(name) else name
