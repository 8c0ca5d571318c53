"""The `kith` command: it runs one function of `commands/`, and turns what goes wrong into a sentence and a code."""

import os
import sys

from kith.support.garbage import collect_seldom


def run(words: list[str]) -> int:
    """Run a command line, and return its exit code."""
    from kith.fronts.cli.running import run_command

    return run_command(words)


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # no accented query or path could be read
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Matrices here are small, and idle BLAS threads would spin on the cores that the model needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_seldom()
    code = run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)  # every store is closed by now, and unloading the model would only take time
