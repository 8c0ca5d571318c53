"""Finds the system's and the user's programs."""

import os
import sys


def find_program(name: str) -> str | None:
    """Never in the current folder, where Windows looks first, and which may be the very one that was searched."""
    import shutil

    folders = [""] if os.path.isabs(name) else filter(os.path.isabs, os.get_exec_path())
    endings = ("", ".exe", ".cmd", ".bat") if sys.platform == "win32" else ("",)
    return next(
        filter(None, (shutil.which(os.path.join(each, name + end)) for each in folders for end in endings)), None
    )
