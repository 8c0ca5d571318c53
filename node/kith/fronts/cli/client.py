"""Calls this home's daemon, whose model is loaded already."""

import json
import os
import select
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kith.errors import ConsentError, KithError
from kith.home.daemon_file import find_daemon

if TYPE_CHECKING:
    from http.client import HTTPConnection

_PATIENCE_SECONDS = 1.5


def call_daemon(home: "os.PathLike[str]", path: str, body: dict[str, Any]) -> dict[str, Any] | None:
    """None if no daemon answers, or it cannot take the request. One that fails raises the error that a Node would."""
    if not (address := find_daemon(home)):
        return None
    from http.client import HTTPException

    try:
        headers = {"Authorization": f"Bearer {Path(home, 'token').read_text().strip()}", "Host": "localhost"}
        with closing(_connection(address)) as connection:
            connection.request("POST", path, json.dumps(body, allow_nan=False, ensure_ascii=False).encode(), headers)
            # A slow search is waited for, but not a daemon that is frozen.
            while not select.select([connection.sock], [], [], _PATIENCE_SECONDS)[0]:
                _ask_health(address)
            response = connection.getresponse()
            result: dict[str, Any] = json.load(response)
    except (OSError, HTTPException, ValueError):  # ValueError: the text or a number cannot be sent as JSON
        return None
    if "error" not in result:
        return result
    error = result["error"]
    if response.status == 401 or error["message"].startswith("The request is not valid"):
        return None  # it has another token, or is an older kith that lacks an option
    kinds = {kind.code: kind for kind in KithError.__subclasses__()}
    raise (ConsentError if error.get("consent") else kinds.get(error["code"], KithError))(error["message"])


def _connection(address: tuple[str, int]) -> "HTTPConnection":
    """`http.client` uses no proxy, and imports in a fraction of the time that other HTTP libraries take."""
    from http.client import HTTPConnection

    return HTTPConnection(*address, timeout=_PATIENCE_SECONDS)


def _ask_health(address: tuple[str, int]) -> None:
    """Raises TimeoutError if the daemon does not answer."""
    with closing(_connection(address)) as connection:
        connection.request("GET", "/v1/health", headers={"Host": "localhost"})
        connection.getresponse().read()
