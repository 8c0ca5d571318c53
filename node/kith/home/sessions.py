"""The browsers that are signed in to the web page. They stay so across restarts, until the token changes.

While the daemon is away, any program can take its port and be sent a browser's bearer. So a bearer lasts for one run of
the daemon. A browser makes the next from a key that it cannot export, and a challenge that is new with each run.
"""

import hmac
import os
import secrets
from pathlib import Path

from msgspec import Struct

from kith.home.private_files import write_private

_SESSIONS_KEPT = 100


class Session(Struct, frozen=True):
    token: str  # the bearer: the session's id, a dot, and the challenge's HMAC under `key`
    key: str


class Sessions:
    """The file holds only a MAC of each id under the token, so it signs nobody in and a new token voids it.

    A session holds at one port, or a program at that port could pass on the challenge of a daemon at another.
    """

    def __init__(self, home: Path, token: str) -> None:
        self.challenge = secrets.token_urlsafe(32)
        self._path, self._token = home / "sessions", token
        self._macs = self._path.read_text("ascii", "replace").split() if self._path.exists() else []

    def admits(self, bearer: bytes, port: int) -> bool:
        id = _id_in(bearer)
        return self._listed(id) in self._macs and hmac.compare_digest(bearer, self._session(id, port).token.encode())

    def begin(self, port: int) -> Session:
        id = secrets.token_urlsafe(16)
        self._save([*self._macs, self._listed(id)][-_SESSIONS_KEPT:])
        return self._session(id, port)

    def end(self, bearer: bytes) -> None:
        self._save([mac for mac in self._macs if mac != self._listed(_id_in(bearer))])

    def _session(self, id: str, port: int) -> Session:
        key = _mac(self._token, f"key {port} {id}")
        return Session(f"{id}.{_mac(key, self.challenge)}", key)

    def _listed(self, id: str) -> str:
        return _mac(self._token, f"listed {id}")

    def _save(self, macs: list[str]) -> None:
        self._macs = macs
        os.replace(write_private(self._path.with_suffix(".new"), "\n".join(macs).encode()), self._path)


def _id_in(bearer: bytes) -> str:
    return bearer.decode(errors="replace").partition(".")[0]


def _mac(key: str, message: str) -> str:
    return hmac.digest(key.encode(), message.encode(), "sha256").hex()
