"""Loads each model once for a process, preparing it first if it is new. A prepared model never uses the network."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from kith.errors import BadInputError, ModelError
from kith.home.locks import turn
from kith.models.card import Card, Embedder
from kith.models.names import RERANKER, is_endpoint, prepared_folder

if TYPE_CHECKING:
    from kith.models.encoder import Reranker

CPU = ("CPUExecutionProvider",)

_loaded: dict[tuple[str, tuple[str, ...]], Any] = {}
_locks: dict[str, threading.Lock] = {}


def load_embedder(model: str, providers: Sequence[str] = CPU) -> Embedder:
    embedder: Embedder = _load(model, tuple(providers))
    if not hasattr(embedder, "embed_query"):
        raise BadInputError(f"{model} scores pairs of texts and makes no vectors. Choose an embedding model.")
    return embedder


def load_card(model: str) -> Card:
    """What is known of a model, without the time that it takes to start one."""
    try:
        if not (folder := prepared_folder(model)).exists():
            _prepare(model, folder)
        return msgspec.json.decode((folder / "card.json").read_bytes(), type=Card)
    except (OSError, msgspec.DecodeError) as error:
        raise ModelError(f"The model {model} cannot be stored or read ({error}). See KITH_CACHE.") from error


def is_loaded(model: str, providers: Sequence[str]) -> bool:
    return (model, tuple(providers)) in _loaded


def load_reranker(providers: Sequence[str] = CPU) -> "Reranker":
    return _load(RERANKER, tuple(providers))


def _load(model: str, providers: tuple[str, ...]) -> Any:
    with _locks.setdefault(model, threading.Lock()):
        if (model, providers) not in _loaded:
            _loaded[model, providers] = _open(model, providers)
        return _loaded[model, providers]


def _open(model: str, providers: tuple[str, ...]) -> object:
    card, folder = load_card(model), prepared_folder(model)
    if is_endpoint(model):
        from kith.models.endpoint import EndpointEmbedder

        return EndpointEmbedder(model, card)
    from kith.models.encoder import Encoder, LocalEmbedder, Reranker

    return (Reranker if card.pooling == "classifier" else LocalEmbedder)(Encoder(folder, providers), card)


def _prepare(model: str, folder: Path) -> None:
    from kith.models.prepare import prepare

    folder.parent.mkdir(parents=True, exist_ok=True)
    with turn(folder, "preparing"):
        if not folder.exists():
            prepare(model, folder)
