"""The `kith` command. It imports little until it knows what is asked, since most commands are over in a moment."""

import gc
import os
import sys

from kith.errors import KithError
from kith.fronts.cli.grammar import parse
from kith.fronts.cli.terminal import Terminal

_INTERRUPTED = 130


def run(words: list[str]) -> int:
    terminal = Terminal("--json" in words[: words.index("--") if "--" in words else None])
    try:
        options = parse(words)
        module, _, name = options.run.partition(".")
        command = getattr(__import__(f"kith.fronts.cli.{module}", fromlist=[name]), name)
        code = command(options, terminal) or 0
        sys.stdout.flush()
    except KithError as error:
        terminal.fail(error.code, str(error))
        return error.exit_code
    except KeyboardInterrupt:
        terminal.fail("interrupted", "Stopped. What was done so far is kept; run the command again to finish.")
        return _INTERRUPTED
    except BrokenPipeError:  # as in `kith list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    except OSError as error:
        terminal.fail("unavailable", f"kith cannot use {error.filename or 'its input or output'} ({error.strerror}).")
        return 5
    except Exception as error:
        if os.environ.get("KITH_DEBUG"):
            raise
        terminal.fail(
            "internal", f"kith failed ({error!r}). Run `kith db check`; KITH_DEBUG=1 shows where it happened."
        )
        return 1
    return code


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # no accented query or path could be read
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Matrices here are small, and idle BLAS threads would spin on the cores that the model needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # at the usual 700, collecting takes a tenth of the time of importing
    code = run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)  # every store is closed by now, and unloading the model would only take time
