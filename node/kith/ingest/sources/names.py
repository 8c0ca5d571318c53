"""Files' names, as the system spells them and as a store does."""

import os
import re

from kith.home.system.disk import joined, relative_to

_STRAY = re.compile("[\udc80-\udcff\ufffd]")
_ESCAPED = re.compile("\ufffd([0-9A-F]{2})".encode())


def name_of(system_name: str | bytes) -> str:
    """A byte that is not UTF-8 becomes U+FFFD and two hex digits, as do U+FFFD's own: no two names collide."""
    if isinstance(system_name, str) and system_name.isascii():
        return system_name
    text = os.fsencode(system_name).decode(errors="surrogateescape")
    return _STRAY.sub(lambda stray: "".join(f"\ufffd{b:02X}" for b in stray[0].encode(errors="surrogateescape")), text)


def location_of(root: bytes, name: str) -> bytes:
    relative = _ESCAPED.sub(lambda escaped: bytes.fromhex(escaped[1].decode()), name.encode())
    return joined(root, relative) if name else root


def name_within(root: bytes, location: bytes) -> str | None:
    """The inverse of `location_of`; None for a place outside the root."""
    if location == root:
        return ""
    relative = relative_to(root, location)
    return None if relative is None else name_of(relative)


def lies_in(name: str, folder: str) -> bool:
    return not folder or name == folder or name.startswith(f"{folder}/")
