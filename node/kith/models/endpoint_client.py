"""The HTTP side of an OpenAI-compatible embeddings endpoint: its address, key, proxy, retries and errors."""

import base64
import ipaddress
import os
import re
import socket
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from http.client import HTTPException
from urllib.parse import unquote, urlsplit

import msgspec

from kith.errors import ModelError

_QUERY_SECONDS = 10
_PATIENT_SECONDS = 300
_PAUSES = (1, 2, 4, 8, 15, 30, 30)  # in seconds, before each further try
_BUSY = (429, 503)  # over its rate, or still loading its model
_FAILING = (500, 502, 504)
_TRIES_WHEN_FAILING = 3
_BAD_INPUT = (400, 413, 422)
_SPEAKS_OF_LENGTH = re.compile(r"too (large|long)|context|tokens|length", re.IGNORECASE)  # llama.cpp's comes as a 500


class RefusedInputError(ModelError):
    """The endpoint runs, and the fault may lie with these texts: too many, or too long."""


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Reply(msgspec.Struct):
    data: list[_Item]


class EndpointClient:
    def __init__(self, model: str) -> None:
        address, _, self._name = model.partition("#")
        parts = urlsplit(address)
        path = parts.path.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        login, _, server = parts.netloc.rpartition("@")  # urllib would take a login for a part of the host's name
        self._login = base64.b64encode(unquote(login).encode()).decode()
        self._url = parts._replace(netloc=server, path=path).geturl()
        self._host = parts.hostname or ""
        self._is_azure = "api-version=" in parts.query or self._host.endswith(".azure.com")
        # Messages leave out the password and the query, which may hold a key.
        self.shown = f"The embeddings endpoint {parts.scheme}://{server}{path}"

    def ask(self, texts: Sequence[str], patient: bool) -> list[list[float]]:
        """The endpoint's vectors, in order. A patient call waits for one that is busy or starting."""
        body = {"model": self._name, "input": [text.strip() or "." for text in texts], "encoding_format": "float"}
        request = urllib.request.Request(self._url, msgspec.json.encode(body), {"Content-Type": "application/json"})
        if self._login:
            request.add_unredirected_header("Authorization", f"Basic {self._login}")
        elif key := os.environ.get("KITH_EMBEDDINGS_KEY"):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
            if self._is_azure:
                request.add_unredirected_header("api-key", key)
        try:
            items = msgspec.json.decode(self._send(request, patient), type=_Reply).data
        except msgspec.DecodeError as error:
            raise ModelError(f"{self.shown} gave no vectors ({error}). Check its address.") from error
        except (OSError, HTTPException, ValueError) as error:
            raise ModelError(f"{self.shown} failed ({error}). Check that it runs.") from error
        return [item.embedding for item in sorted(items, key=lambda item: item.index)]

    def _send(self, request: urllib.request.Request, patient: bool) -> bytes:
        proxies = urllib.request.getproxies()
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({} if proxies and _is_local(self._host) else proxies)
        )
        tries = 0
        while True:
            try:
                with opener.open(request, timeout=_PATIENT_SECONDS if patient else _QUERY_SECONDS) as response:
                    return bytes(response.read())
            except ConnectionResetError:  # a container's port is open before its server is
                if not patient or tries == _TRIES_WHEN_FAILING:
                    raise
                pause = _PAUSES[tries]
            except urllib.error.HTTPError as error:
                with error:
                    said = " ".join(error.read(300).decode(errors="replace").split())
                if not patient or not _is_worth_repeating(error.code, said, tries):
                    raise self._explain(error.code, said, patient) from error
                asked = error.headers.get("Retry-After", "")
                pause = min(int(asked), _PAUSES[-1]) if asked.isdecimal() else _PAUSES[tries]
            time.sleep(pause)
            tries += 1

    def _explain(self, status: int, said: str, retried: bool) -> ModelError:
        answered = f"{self.shown} answered {status} ({said})."
        if status in (401, 403):
            return ModelError(f"{answered} Check KITH_EMBEDDINGS_KEY.")
        if status in _BUSY:
            return ModelError(f"{answered} It is busy or still starting, so try again later.")
        advice = "Check its address, and the model's name after the #."
        if status in _BAD_INPUT or (status == 500 and (retried or _SPEAKS_OF_LENGTH.search(said))):
            return RefusedInputError(f"{answered} {advice}")
        return ModelError(f"{answered} {'Check that it runs.' if status in _FAILING else advice}")


def _is_worth_repeating(status: int, said: str, tries: int) -> bool:
    if status in _BUSY:
        return tries < len(_PAUSES)
    return status in _FAILING and tries < _TRIES_WHEN_FAILING and not _SPEAKS_OF_LENGTH.search(said)


def _is_local(host: str) -> bool:
    """Whether a host is this machine or on its network. Users run such an endpoint so that their text stays there."""
    if host.rstrip(".").endswith((".localhost", ".local")):
        return True
    try:
        found = socket.getaddrinfo(host, None)
    except OSError:
        return False  # behind a proxy, only the proxy may know the internet's names
    return any(not ipaddress.ip_address(address[0]).is_global for *_, address in found)
