"""Standard input and output: JSON or text, colour, progress and prompts."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

from kith.errors import BadInputError, NotFoundError, RefusedError
from kith.fronts.text import safe_line

_STYLES = {"bold": "1", "dim": "2", "path": "1;34", "match": "1;33", "good": "32", "warn": "33", "bad": "31"}
_MOST_INPUT_BYTES = 64 << 20

Render = Callable[[Any, "Terminal"], Iterable[str]]


def plain(value: object) -> Any:
    """A result as JSON's own types: what renderers read, whether it came from a Node or from the daemon."""
    if isinstance(value, dict):
        return value
    import msgspec

    return msgspec.to_builtins(value)


def read_input(name: str) -> bytes:
    try:
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            data = file.read(_MOST_INPUT_BYTES + 1)
    except (FileNotFoundError, IsADirectoryError):
        raise NotFoundError(f"There is no file {name}. Check the path, or give - for standard input.") from None
    if len(data) > _MOST_INPUT_BYTES:
        raise BadInputError(f"The input is larger than {_MOST_INPUT_BYTES >> 20} MB. Split it.")
    return data


class Terminal:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._bar: Any = None
        self._stage = ""
        self._began = time.monotonic()

    def paint(self, style: str, text: object) -> str:
        """Any text that is not kith's own goes through this, or through `safe_line`."""
        return f"\x1b[{_STYLES[style]}m{safe_line(text)}\x1b[0m" if self.colour and style and text else safe_line(text)

    def show(self, result: object, render: Render) -> None:
        self._end_bar()
        value = plain(result)
        for notice in value.get("notices", ()):
            self.say(notice)
        # Escaped to ASCII, JSON holds nothing that a terminal would act on.
        lines = (
            [json.dumps(value, indent=2 if sys.stdout.isatty() else None).replace("\x7f", "\\u007f")]
            if self.as_json
            else render(value, self)
        )
        self.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))

    def write(self, data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def say(self, text: str) -> None:
        self._end_bar()
        print(safe_line(text), file=sys.stderr, flush=True)

    def fail(self, code: str, message: str) -> None:
        self.say(f"kith: {message}")
        if self.as_json:
            self.write(json.dumps({"error": {"code": code, "message": message}}).encode() + b"\n")

    def confirm(self, consequence: str, yes: bool) -> None:
        if yes:
            return
        if not sys.stdin.isatty() or not sys.stderr.isatty():
            raise RefusedError(f"{consequence} Add --yes to go ahead.")
        print(f"{safe_line(consequence)} Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise RefusedError("Nothing was changed.")

    def progress(self, stage: str, done: int, total: int) -> None:
        if not sys.stderr.isatty() or (time.monotonic() - self._began < 0.3 and stage != "embedding"):
            return
        if stage != "waiting" or self._bar is None:
            if stage != self._stage:
                from tqdm import tqdm

                self._end_bar()
                layout = "{desc} {percentage:3.0f}% {bar} {n_fmt}/{total_fmt}, {remaining} left"
                layout = "waiting for another kith process" if stage == "waiting" else layout
                self._bar, self._stage = (
                    tqdm(desc=stage, total=total, initial=done, leave=False, bar_format=layout),
                    stage,
                )
            self._bar.total = total
            self._bar.update(done - self._bar.n)

    def _end_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar, self._stage = None, ""
