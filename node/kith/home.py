"""Where a node keeps its state, and its optional `config.toml`."""

import os
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from kith.errors import BadInputError, UnavailableError

Seconds = Annotated[float, Meta(gt=0)]


class ServeConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """What `kith serve` does when its options do not say."""

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 7700
    listen: tuple[str, ...] = ("/ip4/0.0.0.0/tcp/7701",)
    announce: tuple[str, ...] = ()
    relays: tuple[str, ...] = ()
    be_relay: bool = False
    lan: bool = False
    sync_seconds: Seconds = 900


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    model: str = ""  # for new stores; empty for the default
    language: str = "english"  # for new stores
    providers: tuple[str, ...] = ("CPUExecutionProvider",)
    peer_timeout_seconds: Seconds = 5
    mirror_limit_mb: Annotated[int, Meta(gt=0)] = 4000
    serve: ServeConfig = ServeConfig()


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
        if home.stat().st_mode & 0o077:
            home.chmod(home.stat().st_mode & 0o700)
    except OSError as error:
        raise UnavailableError(
            f"kith cannot use {home} as its home ({error.strerror}). Fix that, or set KITH_HOME to another folder."
        ) from error


def read_config(home: Path) -> Config:
    path = home / "config.toml"
    if not path.exists():
        return Config()
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Config)
    except (msgspec.DecodeError, UnicodeError, OSError) as error:
        raise BadInputError(f"{path} cannot be read: {error}. Correct it or remove it.") from error
