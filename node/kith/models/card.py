"""What kith knows of a prepared model, and the interface that every embedder offers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Pooling = Literal["cls", "mean", "last", "classifier"]


class Card(Struct, frozen=True):
    fingerprint: str  # equal wherever the vectors are; told to peers, so it holds no path or host
    dimensions: int = 0
    window: int = 512  # in tokens
    pooling: Pooling = "mean"
    query_prompt: str = ""
    passage_prompt: str = ""
    scripts: tuple[str, ...] = ()  # those that its vocabulary covers; empty if that is not known
    english_only: bool = False
    unrelated: float = 0.0  # the usual cosine of a query and a passage that has nothing to do with it
    related: float = 1.0  # and of one that answers it


class Embedder(Protocol):
    card: Card

    def embed_query(self, text: str) -> "NDArray[np.float32]": ...

    def embed_passages(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of unit length for each text, whatever its length."""
