"""Renders in a kept child process: a friend's document could hang a highlighter or crash the PDF library."""

import contextlib
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from kith.errors import UnavailableError

P = ParamSpec("P")
T = TypeVar("T")

MOST_SECONDS = 10
MOST_MEMORY_BYTES = 2 << 30


class RenderError(UnavailableError):
    """The document cannot be drawn."""


class Worker:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def start(self) -> None:
        """Have the child ready before it is needed."""
        if not self._child or self._child.poll() is not None:
            with self._lock:
                self._running()

    def call(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        with self._lock:
            child = self._running()
            assert child.stdin and child.stdout
            try:
                pickle.dump((function, arguments, options), child.stdin)
                child.stdin.flush()
                result, fault = pickle.load(child.stdout)
            except (EOFError, OSError, pickle.UnpicklingError) as error:
                self.close()
                raise RenderError("It cannot be drawn: that takes too long, or too much memory.") from error
        if fault:
            raise RenderError("It cannot be drawn. The file may be damaged or locked.") from RuntimeError(fault)
        return result

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            with contextlib.suppress(OSError, ValueError):
                child.communicate()

    def _running(self) -> "subprocess.Popen[bytes]":
        if not self._child or self._child.poll() is not None:
            self.close()
            # -P: the folder that the user stands in may hold anything, and must not be on the module path.
            command = [sys.executable, "-P", "-m", __name__]
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self._child


def _serve() -> None:
    from kith.render.document import Piece, render

    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # libraries print
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with contextlib.suppress(ValueError, OSError):  # a tighter limit may be set already
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_BYTES, MOST_MEMORY_BYTES))
    render(Piece("markdown", "", "Loads the parser.", 1))
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments, options = pickle.load(sys.stdin.buffer)
            signal.alarm(MOST_SECONDS)  # ends the process, even inside a library's C code
            try:
                reply = pickle.dumps((function(*arguments, **options), ""))
            except Exception as error:  # libraries raise all kinds of errors on a damaged file
                reply = pickle.dumps((None, repr(error)))
            signal.alarm(0)
            replies.write(reply)
            replies.flush()


if __name__ == "__main__":
    _serve()
