"""The node's key, in a file that only its user can read."""

import os
from pathlib import Path

from kith.errors import UnavailableError
from kith_protocol.keys import Identity


def load_identity(home: Path) -> Identity:
    return Identity(bytes.fromhex(load_secret(home / "identity.key")))


def load_secret(path: Path) -> str:
    """32 random bytes in hex, made on first use. Of two first runs at once, one makes it and both read it."""
    try:
        if not path.exists():
            scratch = write_private(path.with_name(f".{os.urandom(8).hex()}"), f"{os.urandom(32).hex()}\n".encode())
            try:
                os.link(scratch, path)
            except FileExistsError:
                pass
            finally:
                scratch.unlink()
        secret = path.read_text("ascii").strip()
        if len(bytes.fromhex(secret)) != 32:
            raise ValueError("it is cut short")
    except OSError as error:
        raise UnavailableError(f"{path} cannot be read or written ({error.strerror}). Fix that first.") from error
    except ValueError as error:
        raise UnavailableError(f"{path} is damaged. Restore it with `kith db restore`.") from error
    return secret


def write_private(path: Path, data: bytes) -> Path:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return path
