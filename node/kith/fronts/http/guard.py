"""Who may call: the token or a page's session, a Host that is ours, and no other site's Origin."""

import hmac
import ipaddress
import secrets
import socket
import time
from urllib.parse import urlsplit

from aiohttp import web

from kith.home.sessions import Session, Sessions

LINK_SECONDS = 120


class Guard:
    def __init__(self, token: str, mcp_token: str, sessions: Sessions, host: str) -> None:
        self._token, self._mcp_token = token, mcp_token
        self._names = {"localhost", host.lower()}
        if host not in ("127.0.0.1", "::1", "localhost"):
            self._names |= {socket.gethostname().lower(), f"{socket.gethostname().lower()}.local"}
        self._loopback = len(self._names) <= 2
        self._codes: dict[str, float] = {}
        self._sessions = sessions

    def check_site(self, request: web.Request) -> None:
        """A page that rebinds its own name to this address still sends that name as Host."""
        host = request.headers.get("Host", "")
        try:
            name = urlsplit(f"//{host}").hostname or ""
            ours = name in self._names or ipaddress.ip_address(name).is_loopback or not self._loopback
        except ValueError:
            ours = False
        if not ours or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(reason="This daemon answers only at its own address, and to its own page")

    def check_bearer(self, request: web.Request) -> None:
        """An assistant's token opens /mcp and nothing else."""
        is_mcp = request.path == "/mcp"
        accepted = (self._token, self._mcp_token) if is_mcp else (self._token,)
        signed_in = not is_mcp and self._sessions.admits(_bearer(request), _port(request))
        if not signed_in and not any(hmac.compare_digest(_bearer(request), each.encode()) for each in accepted):
            command = "kith token --mcp" if is_mcp else "kith token"
            reason = f"Send the header Authorization: Bearer, with what `{command}` prints"
            raise web.HTTPUnauthorized(reason=reason, headers={"WWW-Authenticate": "Bearer"})

    def new_code(self) -> str:
        """For a link, which may end up in a browser's history or a list of processes. So it works once, briefly."""
        self._codes = {code: until for code, until in self._codes.items() if until > time.monotonic()}
        self._codes[code := secrets.token_urlsafe(24)] = time.monotonic() + LINK_SECONDS
        return code

    def new_session(self, request: web.Request) -> Session:
        if self._codes.pop(_bearer(request).decode(errors="replace"), 0) < time.monotonic():
            raise web.HTTPUnauthorized(reason="That link has been used, or is too old. Run `kith ui` again")
        return self._sessions.begin(_port(request))

    def end_session(self, request: web.Request) -> None:
        if self._sessions.admits(_bearer(request), _port(request)):
            self._sessions.end(_bearer(request))


def _port(request: web.Request) -> int:
    """Where the daemon listens, whatever the request says."""
    return int(request.get_extra_info("sockname", ("", 0))[1])


def _bearer(request: web.Request) -> bytes:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip().encode(errors="replace") if scheme.lower() == "bearer" else b""
