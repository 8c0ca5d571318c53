"""Embeds through any OpenAI-compatible endpoint, named as `https://host/v1#model`."""

import hashlib
import os
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from http.client import HTTPException

import msgspec
import numpy as np
from numpy.typing import NDArray

from kith.errors import ModelError
from kith.models.card import Card

_BATCH = 32  # the smallest default limit among common servers
_TRIES = 4
_BUSY = (429, 500, 502, 503, 504)
_LONGEST_WAIT_SECONDS = 30


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Reply(msgspec.Struct):
    data: list[_Item]


class EndpointEmbedder:
    def __init__(self, model: str, card: Card | None = None) -> None:
        base, _, self._name = model.partition("#")
        self._url = base.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self.card = card or Card(hashlib.sha256(f"endpoint {self._name or base}".encode()).hexdigest()[:32])

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._ask([text], tries=1, timeout=10)[0]

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.vstack([self._ask(texts[at : at + _BATCH], _TRIES, 300) for at in range(0, len(texts), _BATCH)])

    def _ask(self, texts: Sequence[str], tries: int, timeout: float) -> NDArray[np.float32]:
        body = {"model": self._name, "input": [text.strip() or "." for text in texts], "encoding_format": "float"}
        request = urllib.request.Request(self._url, msgspec.json.encode(body), {"Content-Type": "application/json"})
        if key := os.environ.get("KITH_EMBEDDINGS_KEY"):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        try:
            items = msgspec.json.decode(_send(request, tries, timeout), type=_Reply).data
            vectors = np.array([item.embedding for item in sorted(items, key=lambda item: item.index)], np.float32)
            if len(vectors) != len(texts) or not vectors.any(axis=1).all():
                raise ValueError(f"it did not return a vector for each of {len(texts)} texts")
        except (OSError, HTTPException, ValueError, msgspec.DecodeError) as error:
            raise ModelError(
                f"The embeddings endpoint {self._url} failed ({error}). Check that it runs, and KITH_EMBEDDINGS_KEY."
            ) from error
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _send(request: urllib.request.Request, tries: int, timeout: float) -> bytes:
    try:
        with urllib.request.urlopen(request, timeout=timeout) as response:
            return bytes(response.read())
    except urllib.error.HTTPError as error:
        if tries == 1 or error.code not in _BUSY:
            raise ValueError(f"{error.code} {error.read(300).decode(errors='replace')}") from error
        asked = error.headers.get("Retry-After", "")
        time.sleep(min(int(asked) if asked.isdecimal() else 2 ** (_TRIES - tries), _LONGEST_WAIT_SECONDS))
    return _send(request, tries - 1, timeout)
