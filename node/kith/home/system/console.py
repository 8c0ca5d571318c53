"""The standard streams and the shell, which on Windows do less for a program than elsewhere."""

import errno
import io
import os
import sys
from typing import TextIO

_ACTS_ON_ESCAPES = 0x4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING


def write_utf8() -> None:
    """Into a pipe or a file, Python on Windows would write an old code page, and end each line with CR LF."""
    if sys.platform == "win32":
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")


def is_terminal(stream: TextIO) -> bool:
    """On Windows, `isatty` is true of NUL too."""
    if sys.platform == "win32" and stream.isatty():
        return _console_mode(stream) is not None
    return stream.isatty()


def enable_colour(stream: TextIO) -> bool:
    """Says whether it is a terminal that acts on escape sequences. A Windows console does only once it is asked to."""
    if sys.platform == "win32" and stream.isatty():
        import ctypes

        mode = _console_mode(stream)
        return mode is not None and bool(
            ctypes.windll.kernel32.SetConsoleMode(_handle(stream), mode | _ACTS_ON_ESCAPES)
        )
    return stream.isatty()


def is_closed_pipe(error: OSError) -> bool:
    """As in `kith list | head`. Windows calls a write to one an invalid argument."""
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return error.filename is None and error.winerror is None and not sys.stdout.isatty()
    return isinstance(error, BrokenPipeError)


def expand_wildcards(typed: str) -> list[str]:
    """Windows' shells leave that to each program. No name there holds * or ?, but many hold brackets."""
    if sys.platform == "win32" and "://" not in typed and ("*" in typed or "?" in typed):
        import glob

        return sorted(glob.glob(os.path.expanduser(typed).replace("[", "[[]"), recursive=True)) or [typed]
    return [typed]


if sys.platform == "win32":

    def _handle(stream: TextIO) -> object:
        import ctypes
        import msvcrt

        return ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))

    def _console_mode(stream: TextIO) -> int | None:
        """None if it is no console."""
        import ctypes

        mode = ctypes.c_uint32()
        return mode.value if ctypes.windll.kernel32.GetConsoleMode(_handle(stream), ctypes.byref(mode)) else None
