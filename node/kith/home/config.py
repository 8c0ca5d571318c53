"""A home's optional `config.toml`."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from kith.errors import BadInputError

DEFAULT_LISTEN = ("/ip4/0.0.0.0/tcp/7701", "/ip6/::/tcp/7701")

Seconds = Annotated[float, Meta(gt=0)]


class ServeConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """What `kith serve` does when its options do not say."""

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 7700
    listen: tuple[str, ...] = DEFAULT_LISTEN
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
    use_keepers: bool = True  # ask a friend's keepers while the friend is away
    original_limit_mb: Annotated[int, Meta(gt=0)] = 2000  # for all the files fetched from friends, and so for any one
    serve: ServeConfig = ServeConfig()


def read_config(home: Path) -> Config:
    path = home / "config.toml"
    if not path.exists():
        return Config()
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Config)
    except (msgspec.DecodeError, UnicodeError, OSError) as error:
        raise BadInputError(f"{path} cannot be read: {error}. Correct it or remove it.") from error
