"""Gives chunks their vectors, a batch at a time, so that the work resumes wherever it was cut off."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kith.errors import BadInputError, ModelChangedError, ModelError
from kith.home.locks import turn
from kith.models.loading import load_card, load_embedder
from kith.models.names import NO_MODEL, is_ready
from kith.store.content import chunks, documents
from kith.store.content.draft import embedding_input
from kith.store.store import State, Store
from kith.store.writing.rows import drop_vectors
from kith.support.progress import Progress

_BATCH = 128
_FEWEST_TO_TRAIN = 256


@contextmanager
def _blaming_the_model() -> Iterator[None]:
    """A model that is refused now, as when its folder has gone, is no fault of the request. Keywords go on working."""
    try:
        yield
    except BadInputError as error:
        raise ModelError(str(error)) from error


def embed_store(store: Store, providers: Sequence[str], progress: Progress, patience: float = math.inf) -> int:
    """Embed all that waits, or for `patience` seconds, and count it. Several processes take turns, a batch each."""
    done, began = 0, time.monotonic()
    _drop_outdated_vectors(store)
    while (state := store.state()).unembedded and state.model != NO_MODEL:
        progress("embedding", done, done + state.unembedded)
        with turn(store.path, "embedding", progress):
            if not (count := _embed_batch(store, state.model, providers, None)):
                break
            done += count
            tend_vectors(store, settled=False)
        if time.monotonic() - began > patience and store.state().coverage < 1:
            return done
    if done:
        progress("embedding", done, done)
    tend_vectors(store)
    return done


def needs_embedding(state: State) -> bool:
    """Whether `embed_store` has work to do. A store's state tells, so a daemon need not open one that is unchanged."""
    return state.model != NO_MODEL and (state.unembedded > 0 or _is_outdated(state) or _needs_training(state))


def embed_document(store: Store, providers: Sequence[str], number: int) -> None:
    """For a note, which is found by meaning as soon as it is written."""
    if (model := store.state().model) != NO_MODEL:
        while _embed_batch(store, model, providers, number):
            pass
        tend_vectors(store)


def tend_vectors(store: Store, settled: bool = True) -> None:
    """Train the IVF index again once many vectors are newer than it. In mid-import, that is done less often."""
    if _needs_training(store.state(), settled):
        from kith.store.vector_index.vectors import retrain

        retrain(store)


def _needs_training(state: State, settled: bool = True) -> bool:
    return state.embedded >= _FEWEST_TO_TRAIN and state.coded_since > state.trained_on * (0.5 if settled else 3)


@_blaming_the_model()
def _is_outdated(state: State) -> bool:
    """A model can change under its name: a folder's files are replaced, or an endpoint serves another."""
    return bool(state.embedded) and is_ready(state.model) and load_card(state.model).fingerprint != state.fingerprint


def _drop_outdated_vectors(store: Store) -> None:
    if _is_outdated(state := store.state()):
        with store.write() as snapshot:
            if snapshot.state.fingerprint == state.fingerprint:
                drop_vectors(snapshot)


@_blaming_the_model()
def _embed_batch(store: Store, model: str, providers: Sequence[str], document: int | None) -> int:
    from kith.store.vector_index import vectors

    with store.read() as snapshot:
        nonce = snapshot.state.nonce
        waiting = chunks.read(snapshot, chunks.unembedded(snapshot, _BATCH, document))
        holders = documents.numbered(snapshot, list({chunk.document for chunk in waiting.values()}))
    if not waiting:
        return 0
    inputs = {id: embedding_input(holders[chunk.document].record.title, chunk.record) for id, chunk in waiting.items()}
    # Longest first, so that no core is left with a long one while the others idle.
    texts = sorted(set(inputs.values()), key=len, reverse=True)
    embedder = load_embedder(model, providers)
    try:
        found = embedder.embed_passages(texts)
    except ModelChangedError:
        embedder = load_embedder(model, providers)
        found = embedder.embed_passages(texts)
    rows = {text: row for row, text in enumerate(texts)}
    with store.write() as snapshot:
        if (snapshot.state.model, snapshot.state.nonce) != (model, nonce):  # another store may have taken its name
            return 0
        if snapshot.state.fingerprint not in ("", embedder.card.fingerprint):
            drop_vectors(snapshot)
        snapshot.state.fingerprint = embedder.card.fingerprint
        vectors.add(snapshot, list(inputs), vectors.quantise(found)[[rows[text] for text in inputs.values()]])
    return len(inputs)
