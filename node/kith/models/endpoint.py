"""Embeds through any OpenAI-compatible endpoint, named as `https://host/v1#model`."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from kith.errors import ModelChangedError, ModelError
from kith.models.calibration import calibrate
from kith.models.card import Card
from kith.models.endpoint_client import EndpointClient, RefusedInputError
from kith.models.families import family_of

Vectors = NDArray[np.float32]

_BATCH = 32  # the smallest default limit among common servers
_SHORTEST_PART = 64  # in characters; a text this short that is refused is not refused for its length


def describe_endpoint(model: str) -> Card:
    """Measure an endpoint, waiting for it if it is still loading its model."""
    address, _, name = model.partition("#")
    family = family_of(name)
    card = Card("", query_prompt=family.query_prompt, passage_prompt=family.passage_prompt)
    EndpointClient(model).ask(["."], patient=True)
    card = calibrate(EndpointEmbedder(model, card))
    described = f"endpoint {name or address} {card.dimensions} {card.passage_prompt}"
    return structs.replace(card, fingerprint=hashlib.sha256(described.encode()).hexdigest()[:32])


class EndpointEmbedder:
    def __init__(self, model: str, card: Card, on_change: Callable[[], None] = lambda: None) -> None:
        """`on_change` is called when the endpoint turns out to serve another model than `card` describes."""
        self.card = card
        self._client = EndpointClient(model)
        self._on_change = on_change

    def embed_query(self, text: str) -> Vectors:
        """A search does not wait for an endpoint that is busy, unless that is still being measured."""
        return self._embed(self.card.query_prompt, [text], patient=not self.card.dimensions)[0]

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        batches = (texts[at : at + _BATCH] for at in range(0, len(texts), _BATCH))
        return np.vstack([self._embed(self.card.passage_prompt, batch, patient=True) for batch in batches])

    def _embed(self, prompt: str, texts: Sequence[str], patient: bool) -> Vectors:
        try:
            return self._ask([prompt + text for text in texts], patient)
        except RefusedInputError:
            blank = self._ask([prompt], patient=False)  # if this is refused too, the texts are not at fault
            return self._in_halves(prompt, texts, patient, blank)

    def _in_halves(self, prompt: str, texts: Sequence[str], patient: bool, blank: Vectors) -> Vectors:
        """Embed what was refused: a batch as two, and a single text as the mean of its halves, as local models do."""
        if len(texts) > 1:
            groups = [texts[: len(texts) // 2], texts[len(texts) // 2 :]]
        elif len(texts[0]) > _SHORTEST_PART:
            groups = [[half] for half in _halves(texts[0])]
        else:
            return blank
        found = []
        for group in groups:
            try:
                found.append(self._ask([prompt + text for text in group], patient))
            except RefusedInputError:
                found.append(self._in_halves(prompt, group, patient, blank))
        return np.vstack(found) if len(texts) > 1 else _unit(found[0] + found[1])

    def _ask(self, texts: Sequence[str], patient: bool) -> Vectors:
        rows = self._client.ask(texts, patient)
        if len(rows) != len(texts) or len({len(row) for row in rows}) != 1 or not all(map(any, rows)):
            raise ModelError(f"{self._client.shown} did not return a vector for each of {len(texts)} texts.")
        if self.card.dimensions not in (0, len(rows[0])):
            self._on_change()
            raise ModelChangedError(
                f"{self._client.shown} has changed its model: it gives {len(rows[0])} dimensions, and gave "
                f"{self.card.dimensions}. Run `kith index` to embed the store again."
            )
        return _unit(np.array(rows, np.float32))


def _halves(text: str) -> tuple[str, str]:
    middle = len(text) // 2
    space = text.find(" ", middle, middle + _SHORTEST_PART // 4)
    cut = space if space > 0 else middle
    return text[:cut], text[cut:]


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))
