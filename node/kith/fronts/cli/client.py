"""Calls this home's daemon. `http.client` alone takes longer to import than the daemon takes to search."""

import json
import os
import socket
from typing import Any

from kith.errors import KithError
from kith.home.daemon_file import find_daemon


def call_daemon(home: "os.PathLike[str]", path: str, body: dict[str, Any]) -> dict[str, Any] | None:
    """None if no daemon answers. One that refuses raises the error that a Node would."""
    if not (address := find_daemon(home)):
        return None
    try:
        with open(os.path.join(home, "token")) as file:
            token, data = file.read().strip(), json.dumps(body, allow_nan=False, ensure_ascii=False).encode()
        with socket.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET) as connection:
            connection.settimeout(3)  # a daemon that is frozen must not hang the command
            connection.connect(address)
            head = f"HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(data)}\r\n"
            connection.sendall(f"POST {path} {head}Expect: 100-continue\r\nConnection: close\r\n\r\n".encode() + data)
            replies = connection.makefile("rb")
            reply = replies.readline()
            connection.settimeout(None)
            status, _, content = (
                (reply + replies.read()).removeprefix(b"HTTP/1.1 100 Continue\r\n\r\n").partition(b"\r\n\r\n")
            )
        result: dict[str, Any] = json.loads(content)
    except (OSError, ValueError):
        return None
    if "error" not in result:
        return result
    kinds = {kind.code: kind for kind in KithError.__subclasses__()}
    if status.split()[1] == b"401" or result["error"]["code"] not in kinds:
        return None
    raise kinds[result["error"]["code"]](result["error"]["message"])
