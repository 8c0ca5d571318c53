"""The node's key, in a file that only its user can read."""

import os
from pathlib import Path

from kith.errors import UnavailableError
from kith.home.private_files import create_once
from kith_protocol.keys import Identity


class Keyring:
    """The node's key pair, read or made on first use."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._identity: Identity | None = None

    @property
    def identity(self) -> Identity:
        self._identity = self._identity or load_identity(self._home)
        return self._identity

    def reload(self) -> None:
        """For when a restore has replaced the key's file."""
        self._identity = None


def load_identity(home: Path) -> Identity:
    return Identity(bytes.fromhex(load_secret(home / "identity.key")))


def load_secret(path: Path) -> str:
    """32 random bytes in hex, made on first use."""
    try:
        if not path.exists():
            create_once(path, f"{os.urandom(32).hex()}\n".encode())
        secret = path.read_text("ascii").strip()
        if len(bytes.fromhex(secret)) != 32:
            raise ValueError("it is cut short")
    except OSError as error:
        raise UnavailableError(f"{path} cannot be read or written ({error.strerror}). Fix that first.") from error
    except ValueError as error:
        raise UnavailableError(f"{path} is damaged. Restore it with `kith db restore`.") from error
    return secret
