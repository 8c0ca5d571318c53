"""Standard input and output: JSON or text, colour, progress and prompts."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar
from urllib.parse import quote

from kith.errors import BadInputError, ConsentError, KithError, NotFoundError, RefusedError
from kith.fronts.text import safe_line
from kith.home.system.console import enable_colour, is_terminal

_STYLES = {"bold": "1", "dim": "2", "path": "1;34", "match": "1;33", "good": "32", "warn": "33", "bad": "31"}
_QUIET_WAIT_SECONDS = 2
_URL_MARKS = "%/:?#[]@!$&'()*+,;="
_MOST_INPUT_BYTES = 64 << 20

Render = Callable[[Any], Iterable[str]]
T = TypeVar("T")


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
    """This process's standard streams, and how the user asked for them to be used."""

    def __init__(self) -> None:
        self.reset(as_json=False)

    def reset(self, *, as_json: bool) -> None:
        """Begin a command."""
        self.as_json = as_json
        self.yes = False
        self.colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb" and enable_colour(sys.stdout)
        self._bar: Any = None
        self._stage = ""
        self._began = time.monotonic()
        self._waiting_since: float | None = None
        self._told_of_wait = False

    def paint(self, style: str, text: object) -> str:
        """Any text that is not kith's own goes through this, or through `safe_line`."""
        return f"\x1b[{_STYLES[style]}m{safe_line(text)}\x1b[0m" if self.colour and style and text else safe_line(text)

    def link(self, painted: str, url: str | None) -> str:
        """Make a hyperlink (OSC 8) of text that is safe already. A terminal that has no such links shows the text."""
        if not self.colour or not url:
            return painted
        return f"\x1b]8;;{quote(url, safe=_URL_MARKS, errors='replace')}\x1b\\{painted}\x1b]8;;\x1b\\"

    def show(self, result: object, render: Render | str) -> None:
        """Print a result: as JSON, or else as one sentence or as the lines that `render` makes of its JSON form."""
        self._end_bar()
        value = plain(result)
        for notice in value.get("notices", ()):
            self.say(notice)
        lines: Iterable[str]
        if self.as_json:
            # Escaped to ASCII, JSON holds nothing that a terminal would act on.
            lines = [json.dumps(value, indent=2 if sys.stdout.isatty() else None).replace("\x7f", "\\u007f")]
        else:
            lines = [safe_line(render)] if isinstance(render, str) else render(value)
        self.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))

    def write(self, data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def say(self, text: str) -> None:
        """Tell the user something that is not the result."""
        self._end_bar()
        print(safe_line(text), file=sys.stderr, flush=True)

    def fail(self, error: KithError) -> int:
        """Report an error, and return its exit code."""
        self.say(f"kith: {error}")
        if self.as_json:
            described: dict[str, object] = {"code": error.code, "message": str(error)}
            if isinstance(error, ConsentError):
                described["consent"] = True
            self.write(json.dumps({"error": described}).encode() + b"\n")
        return error.exit_code

    @property
    def can_ask(self) -> bool:
        return is_terminal(sys.stdin) and is_terminal(sys.stderr)

    def ask(self, question: str) -> bool:
        self._end_bar()
        print(f"{safe_line(question)} [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def confirm(self, consequence: str, refusal: type[RefusedError] = RefusedError) -> None:
        """Return only if the user agrees, or gave --yes. A script is refused, not left waiting."""
        if self.yes:
            return
        if not self.can_ask:
            raise refusal(f"{consequence} Add --yes to go ahead.")
        if not self.ask(f"{consequence} Go ahead?"):
            raise RefusedError("Nothing was changed.")

    def with_consent(self, operation: Callable[[bool], T]) -> T:
        """Call `operation(yes=False)`. If friends would read more, say who, and once the user agrees call it again."""
        try:
            return operation(False)
        except ConsentError as error:
            if self.yes:
                self.say(str(error))
            self.confirm(str(error), ConsentError)
        return operation(True)

    def progress(self, stage: str, done: int, total: int) -> None:
        if stage == "waiting":
            self._wait()
            return
        self._waiting_since = None
        if not sys.stderr.isatty() or (time.monotonic() - self._began < 0.3 and stage != "embedding"):
            return
        if stage != self._stage:
            from tqdm import tqdm

            self._end_bar()
            layout = "{desc} {percentage:3.0f}% {bar} {n_fmt}/{total_fmt}, {remaining} left"
            self._bar = tqdm(desc=stage, total=total, initial=done, leave=False, bar_format=layout)
            self._stage = stage
        self._bar.total = total
        self._bar.update(done - self._bar.n)

    def _wait(self) -> None:
        """A wait of more than a moment is explained once, to a script too."""
        self._waiting_since = self._waiting_since or time.monotonic()
        if not self._told_of_wait and time.monotonic() - self._waiting_since > _QUIET_WAIT_SECONDS:
            self._told_of_wait = True
            self.say("Waiting for another kith process, such as the daemon, which is at work on this store.")

    def _end_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar, self._stage = None, ""


terminal = Terminal()
