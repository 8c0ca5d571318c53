"""Gives chunks their vectors, a batch at a time, so that the work resumes wherever it was cut off."""

import math
import time
from collections.abc import Sequence

from kith.home.locks import turn
from kith.models.card import Embedder
from kith.models.loading import load_embedder
from kith.models.names import NO_MODEL
from kith.store.content import chunks, documents
from kith.store.content.draft import embedding_input
from kith.store.store import Store
from kith.store.writing.rows import drop_vectors
from kith.support.progress import Progress

_BATCH = 128
_FEWEST_TO_TRAIN = 256


def embed_store(store: Store, providers: Sequence[str], progress: Progress, patience: float = math.inf) -> int:
    """Embed all that waits, or for `patience` seconds, and count it. Several processes may do so at once."""
    done, began = 0, time.monotonic()
    while (state := store.state()).embedded < state.chunks and state.model != NO_MODEL:
        progress("embedding", done, done + state.chunks - state.embedded)
        embedder = load_embedder(state.model, providers)
        with turn(store.path, "embedding", progress):
            if not (count := _embed_batch(store, state.model, embedder, None)):
                break
            done += count
            tend_vectors(store, settled=False)
        if time.monotonic() - began > patience and store.state().coverage < 1:
            return done
    if done:
        progress("embedding", done, done)
    tend_vectors(store)
    return done


def embed_document(store: Store, providers: Sequence[str], number: int) -> None:
    """For a note, which is found by meaning as soon as it is written."""
    if (model := store.state().model) != NO_MODEL:
        while _embed_batch(store, model, load_embedder(model, providers), number):
            pass
        tend_vectors(store)


def tend_vectors(store: Store, settled: bool = True) -> None:
    """Fit the codebook again once many vectors are newer than it. In mid-import, that is done less often."""
    state = store.state()
    if state.embedded >= _FEWEST_TO_TRAIN and state.coded_since > state.trained_on * (0.5 if settled else 3):
        from kith.store.vector_index.vectors import retrain

        retrain(store)


def _embed_batch(store: Store, model: str, embedder: Embedder, document: int | None) -> int:
    from kith.store.vector_index import vectors

    with store.read() as snapshot:
        waiting = chunks.read(snapshot, chunks.unembedded(snapshot, _BATCH, document))
        holders = documents.numbered(snapshot, list({chunk.document for chunk in waiting.values()}))
    if not waiting:
        return 0
    # Longest first, so that no core is left with a long one while the others idle.
    inputs = {id: embedding_input(holders[chunk.document].record.title, chunk.record) for id, chunk in waiting.items()}
    ids = sorted(inputs, key=lambda id: -len(inputs[id]))
    found = vectors.quantise(embedder.embed_passages([inputs[id] for id in ids]))
    with store.write() as snapshot:
        if snapshot.state.model != model:
            return 0
        if snapshot.state.fingerprint not in ("", embedder.card.fingerprint):
            drop_vectors(snapshot)
        snapshot.state.fingerprint = embedder.card.fingerprint
        vectors.add(snapshot, ids, found)
    return len(ids)
