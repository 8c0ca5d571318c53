"""Renders in a kept child process: a friend's document could hang a highlighter or crash the PDF library."""

import pickle
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from kith.errors import UnavailableError
from kith.home.system.child import Child, ChildError, Parent

P = ParamSpec("P")
T = TypeVar("T")

MOST_SECONDS = 10
MOST_MEMORY_BYTES = 2 << 30


class RenderError(UnavailableError):
    """The document cannot be drawn."""


class Worker:
    def __init__(self) -> None:
        self._child = Child(__name__, MOST_MEMORY_BYTES)
        self._lock = threading.Lock()

    def start(self) -> None:
        """Have the child ready before it is needed."""
        if not self._child.process:
            with self._lock:
                self._child.start()

    def call(self, function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        with self._lock:
            self._child.send(pickle.dumps((function, arguments, options)))
            try:
                result, fault = pickle.loads(self._child.receive(MOST_SECONDS))
            except ChildError as error:
                raise RenderError("It cannot be drawn: that takes too long, or too much memory.") from error
        if fault:
            raise RenderError("It cannot be drawn. The file may be damaged or locked.") from RuntimeError(fault)
        return result

    def close(self) -> None:
        self._child.close()


def _serve() -> None:
    from kith.render.document import Piece, render

    parent = Parent()
    render(Piece("markdown", "", "Loads the parser.", 1))
    for request in parent.requests():
        function, arguments, options = pickle.loads(request)
        try:
            reply = pickle.dumps((function(*arguments, **options), ""))
        except Exception as error:  # libraries raise all kinds of errors on a damaged file
            reply = pickle.dumps((None, repr(error)))
        parent.send(reply)


if __name__ == "__main__":
    _serve()
