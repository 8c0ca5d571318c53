"""Embeds a query once for each model, in a thread, so that keyword work goes on meanwhile."""

import functools
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from kith.errors import KithError
from kith.home.system.processes import after_fork
from kith.models.card import Card, Embedder
from kith.models.language_fit import familiarity
from kith.models.loading import load_embedder
from kith.models.names import NO_MODEL, is_ready
from kith.search.nominate import Probe
from kith.search.nomination import Scale
from kith.search.query import Question
from kith.store.store import State
from kith.store.vector_index.vectors import quantise


@functools.cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(8, "query")


after_fork(_threads.cache_clear)


def scale_of(card: Card, question: Question) -> Scale:
    return Scale(card.unrelated, card.related, familiarity(card, question.query.meaning))


class Probes:
    def __init__(self, question: Question, providers: Sequence[str]) -> None:
        self._question, self._providers = question, providers
        self._started: dict[str, Future[tuple[Embedder, Probe]]] = {}

    def start(self, model: str) -> None:
        if self._question.mode != "keyword" and model != NO_MODEL and model not in self._started:
            self._started[model] = _threads().submit(self._embed, model)

    def start_for(self, state: State) -> None:
        if state.embedded:
            self.start(state.model)

    def for_store(self, state: State) -> tuple[Probe | None, str]:
        """The probe that fits a store's vectors, or else why keywords are alone."""
        if self._question.mode == "keyword" or state.chunks == state.spared:
            return None, ""
        if state.model == NO_MODEL:
            return None, "it has no model, so only keywords are matched" if self._question.mode == "semantic" else ""
        if not state.embedded:
            cause = "nothing is embedded yet" if is_ready(state.model) else f"the model {state.model} is not downloaded"
            return None, f"{cause}, so only keywords are matched. Run `kith index`"
        try:
            embedder, probe = self._started[state.model].result()
        except KithError as error:
            return None, f"only keywords are matched. {str(error).removesuffix('.')}"
        if embedder.card.fingerprint != state.fingerprint:
            return None, "its model has changed, so only keywords are matched. Run `kith index`"
        return probe, f"{int(state.coverage * 100)}% is embedded so far" if state.unembedded else ""

    def by_fingerprint(self) -> dict[str, tuple[Embedder, Probe]]:
        ready = (started.result() for started in self._started.values() if not started.exception())
        return {embedder.card.fingerprint: (embedder, probe) for embedder, probe in ready}

    def tokens_in(self, word: str) -> int:
        """How many tokens a model on this machine cuts a word into, or 0 if the search uses none."""
        for embedder, _ in self.by_fingerprint().values():
            if encoder := getattr(embedder, "encoder", None):  # an endpoint has none
                return len(encoder.tokenize(f"a {word}", special=False)) - 1  # a word is cut as it is after a space
        return 0

    def _embed(self, model: str) -> tuple[Embedder, Probe]:
        embedder = load_embedder(model, self._providers)
        vector = quantise(embedder.embed_query(self._question.query.meaning))
        return embedder, Probe(vector.tobytes(), scale_of(embedder.card, self._question))
