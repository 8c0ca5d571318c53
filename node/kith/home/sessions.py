"""The browsers that are signed in to the web page. They stay so across restarts, until the token changes."""

import hmac
import os
import secrets
from pathlib import Path

from kith.home.private_files import write_private

_SESSIONS_KEPT = 100


class Sessions:
    """The file holds only a MAC of each session under the token, so it signs nobody in and a new token voids it."""

    def __init__(self, home: Path, token: str) -> None:
        self._path, self._key = home / "sessions", token.encode()
        self._macs = self._path.read_bytes().split() if self._path.exists() else []

    def __contains__(self, session: bytes) -> bool:
        return self._mac(session) in self._macs

    def begin(self) -> str:
        session = secrets.token_urlsafe(32)
        self._save([*self._macs, self._mac(session.encode())][-_SESSIONS_KEPT:])
        return session

    def end(self, session: bytes) -> None:
        self._save([mac for mac in self._macs if mac != self._mac(session)])

    def _mac(self, session: bytes) -> bytes:
        return hmac.digest(self._key, session, "sha256").hex().encode()

    def _save(self, macs: list[bytes]) -> None:
        self._macs = macs
        os.replace(write_private(self._path.with_suffix(".new"), b"\n".join(macs)), self._path)
