"""File names that are safe on every system."""

import re

from kith.home.system.disk import is_device_name

_UNSAFE = re.compile(r"[^\w.,()+ -]")
_MOST_BYTES = 200
_MOST_CHARACTERS = 140  # with the home's own path before it, most Windows programs open no more than 260


def safe_file_name(name: str) -> str:
    """A peer's name for a file, with its ending kept. It names no folder, device, option or hidden file."""
    name = _UNSAFE.sub("_", name[-_MOST_CHARACTERS:]).encode()[-_MOST_BYTES:].decode(errors="ignore")
    name = name.lstrip(". -").rstrip(". ")
    return f"_{name}" if not name or is_device_name(name) else name
