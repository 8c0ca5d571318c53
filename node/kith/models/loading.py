"""Loads each model once for a process, preparing it first if it is new. A prepared model never uses the network."""

import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import msgspec

from kith.errors import BadInputError, ModelError
from kith.home.locks import turn
from kith.models.card import Card, Embedder
from kith.models.names import RERANKER, is_endpoint, prepared_folder

if TYPE_CHECKING:
    from kith.models.encoder import Reranker

CPU = ("CPUExecutionProvider",)


class _Key(NamedTuple):
    model: str
    providers: tuple[str, ...]


class _Loaded(NamedTuple):
    card: Card
    runner: "Embedder | Reranker"


_loaded: dict[_Key, _Loaded] = {}
_locks: dict[str, threading.Lock] = {}


def load_embedder(model: str, providers: Sequence[str] = CPU) -> Embedder:
    loaded = _load(_Key(model, tuple(providers)))
    if loaded.card.pooling == "classifier":
        raise BadInputError(f"{model} scores pairs of texts and makes no vectors. Choose an embedding model.")
    return cast(Embedder, loaded.runner)


def load_reranker(providers: Sequence[str] = CPU) -> "Reranker":
    return cast("Reranker", _load(_Key(RERANKER, tuple(providers))).runner)


def load_card(model: str) -> Card:
    """What is known of a model, without the time that it takes to start one.

    If another model has taken the name since this process loaded it, the old one is unloaded.
    """
    try:
        if not (folder := prepared_folder(model)).exists():
            _prepare(model, folder)
        card = msgspec.json.decode((folder / "card.json").read_bytes(), type=Card)
    except (OSError, msgspec.DecodeError) as error:
        raise ModelError(f"The model {model} cannot be stored or read ({error}). See KITH_CACHE.") from error
    for key, loaded in list(_loaded.items()):
        if key.model == model and loaded.card.fingerprint != card.fingerprint:
            _loaded.pop(key, None)
    return card


def _load(key: _Key) -> _Loaded:
    with _locks.setdefault(key.model, threading.Lock()):
        if not (loaded := _loaded.get(key)):
            loaded = _loaded[key] = _open(key)
        return loaded


def _open(key: _Key) -> _Loaded:
    card, folder = load_card(key.model), prepared_folder(key.model)
    if is_endpoint(key.model):
        from kith.models.endpoint import EndpointEmbedder

        return _Loaded(card, EndpointEmbedder(key.model, card, on_change=lambda: _forget(key, folder)))
    from kith.models.encoder import Encoder, LocalEmbedder, Reranker

    runner = Reranker if card.pooling == "classifier" else LocalEmbedder
    return _Loaded(card, runner(Encoder(folder, key.providers), card))


def _forget(key: _Key, folder: Path) -> None:
    """The next load measures the endpoint again."""
    _loaded.pop(key, None)
    with turn(folder, "preparing"):
        shutil.rmtree(folder, ignore_errors=True)


def _prepare(model: str, folder: Path) -> None:
    from kith.models.prepare import prepare

    folder.parent.mkdir(parents=True, exist_ok=True)
    with turn(folder, "preparing"):
        if not folder.exists():
            prepare(model, folder)
