"""Where a node keeps its state."""

import os
from pathlib import Path

from kith.errors import UnavailableError
from kith.home.system.files import make_private


def find_home(home: str | os.PathLike[str] | None = None) -> Path:
    if chosen := home or os.environ.get("KITH_HOME"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    import platformdirs

    return platformdirs.user_data_path("kith", appauthor=False)


def prepare_home(home: Path) -> None:
    """Create the home, private to its user."""
    try:
        for folder in (home, home / "stores", home / "mirrors"):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        make_private(home)
    except OSError as error:
        raise UnavailableError(
            f"kith cannot use {home} as its home ({error.strerror}). Fix that, or set KITH_HOME to another folder."
        ) from error
