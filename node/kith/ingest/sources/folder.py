"""Lists a folder's files, each with a signature that changes when the file does."""

import os
import re
import time
from collections.abc import Collection

from msgspec import Struct

from kith.ingest.sources.ignore import Layers, Rules, inherited, is_environment, with_ignore_files

_STRAY = re.compile("[\udc80-\udcff\ufffd]")
_ESCAPED = re.compile("\ufffd([0-9A-F]{2})".encode())
_TICK_SECONDS = 0.02
_COARSE_TICK_NS = 2_000_000_000


def name_of(system_name: str) -> str:
    """A byte that is not UTF-8 becomes U+FFFD and two hex digits, as do U+FFFD's own: no two names collide."""
    if system_name.isascii():
        return system_name
    text = os.fsencode(system_name).decode(errors="surrogateescape")
    return _STRAY.sub(lambda stray: "".join(f"\ufffd{b:02X}" for b in stray[0].encode(errors="surrogateescape")), text)


def location_of(root: bytes, name: str) -> bytes:
    relative = _ESCAPED.sub(lambda escaped: bytes.fromhex(escaped[1].decode()), name.encode())
    return os.path.join(root, relative) if name else root


def signature_of(status: os.stat_result) -> str:
    """The change time catches an edit that keeps the size and restores the modification time."""
    coarse = not status.st_mtime_ns % 10_000_000 and abs(time.time_ns() - status.st_mtime_ns) < _COARSE_TICK_NS
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}{'?' * coarse}"


def let_clock_tick(signatures: Collection[str]) -> None:
    """A file that is written again within one tick of the clock would keep its signature."""
    newest = max((int(signature.rstrip("?").rpartition(":")[2]) for signature in signatures), default=0)
    if abs(time.time_ns() - newest) < _TICK_SECONDS * 1e9:
        time.sleep(_TICK_SECONDS)


class Scan(Struct):
    files: dict[str, str] = {}
    unreadable: dict[str, str] = {}
    empty: set[str] = set()
    mounts: set[str] = set()


def scan(root: bytes, rules: Rules, under: str = "", avoid: Collection[bytes] = ()) -> Scan:
    """Follows no symbolic link: one that leads inside the folder adds nothing, and any other leads out of it."""
    found, route = Scan(), under.split("/") if under else []
    avoided = set(map(os.fsdecode, avoid))
    waiting: list[tuple[str, str, Layers, int | None]] = [(os.fsdecode(root), "", (), None)]
    while waiting:
        folder, prefix, layers, parent_device = waiting.pop()
        try:
            device = os.stat(folder).st_dev
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
            layers = with_ignore_files(layers if prefix else inherited(folder), folder, prefix, entries)
        except OSError as error:
            found.unreadable[prefix[:-1]] = error.strerror or "unreadable"
            continue
        if parent_device not in (None, device):
            found.mounts.add(prefix[:-1])
        if all(name[0] == "." for name in entries):
            found.empty.add(prefix[:-1])
        if prefix and is_environment(entries):
            continue
        only = route[prefix.count("/")] if prefix.count("/") < len(route) else None
        for system_name, entry in entries.items():
            name = name_of(system_name)
            if only not in (None, name) or entry.path in avoided:
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    if rules.admits(prefix + name, name, True, layers):
                        waiting.append((entry.path, f"{prefix}{name}/", layers, device))
                elif entry.is_file(follow_symlinks=False) and rules.admits(prefix + name, name, False, layers):
                    found.files[prefix + name] = signature_of(entry.stat(follow_symlinks=False))
            except FileNotFoundError:
                continue
            except OSError as error:
                found.unreadable[prefix + name] = error.strerror or "unreadable"
    return found
