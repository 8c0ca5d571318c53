"""The node's key, in a file that only its user can read."""

import os
from pathlib import Path

from kith.errors import UnavailableError
from kith.home.private_files import create_once
from kith_protocol.keys import Identity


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
