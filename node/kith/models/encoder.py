"""Runs a prepared model on ONNX Runtime: one unpadded text for each call, and one call for each core."""

import functools
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kith.errors import ModelError
from kith.models.card import Card
from kith.models.runtime import open_session, workers
from kith.models.tokenizer import loading_tokenizer

BUILT_GRAPH = "built.onnx"
POOLED_OUTPUT = "sentence_embedding"  # an export that has this output holds its own pooling and dense layers

_FEW_TEXTS = 8
_LONGEST_RERANKED_QUERY = 600  # in characters, which leaves room for the passage
_RULE = re.compile(r"([^\w\s])\1{3,}")  # a table's border costs tokens and says nothing


def _tidy(text: str) -> str:
    return " ".join(_RULE.sub(r"\1\1\1", text).replace("\ufeff", "").split())


class Encoder:
    """A prepared model's tokenizer and graph."""

    def __init__(self, folder: Path, providers: Sequence[str]) -> None:
        try:
            loading = loading_tokenizer(folder)
            self._session = self._load_session(folder, providers)
            self.tokenizer = loading.result()
        except ModelError:
            raise
        except Exception as error:  # neither library has a base class for its errors
            raise ModelError(f"The model in {folder} cannot be loaded ({error}). Delete that folder.") from error
        self._inputs = {given.name for given in self._session.get_inputs()}
        outputs = [made.name for made in self._session.get_outputs()]
        self.output = POOLED_OUTPUT if POOLED_OUTPUT in outputs else outputs[0]

    @staticmethod
    def _load_session(folder: Path, providers: Sequence[str]) -> Any:
        if (folder / BUILT_GRAPH).exists():  # the optimiser would only slow this one, and its loading
            return open_session(folder / BUILT_GRAPH, providers, optimise=False)
        return open_session(folder / "model.onnx", providers)

    def tokenize(self, text: str | tuple[str, str], special: bool = True) -> Any:
        tidied = _tidy(text) if isinstance(text, str) else tuple(map(_tidy, text))
        return self.tokenizer.encode(
            tidied, add_special_tokens=special, encode_special_tokens=True, truncation=None, padding=None
        )

    def run(self, ids: Sequence[int], types: Sequence[int] | None = None) -> NDArray[np.float32]:
        """A row for each token, or a single row if the graph pools them itself."""
        tokens = np.array([ids], np.int64)
        feed = {
            "input_ids": tokens,
            "token_type_ids": np.array([types], np.int64) if types else np.zeros_like(tokens),
            "attention_mask": np.ones_like(tokens),
            "position_ids": np.arange(len(ids), dtype=np.int64)[None],
        }
        return np.atleast_2d(self._session.run([self.output], {name: feed[name] for name in self._inputs})[0][0])


class LocalEmbedder:
    def __init__(self, encoder: Encoder, card: Card) -> None:
        self.card = card
        self.encoder = encoder

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._embed(self.card.query_prompt, text)

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        threads = workers(len(texts) > _FEW_TEXTS)  # a new note does not queue behind a long import
        return np.array(list(threads.map(functools.partial(self._embed, self.card.passage_prompt), texts)))

    def _embed(self, prompt: str, text: str) -> NDArray[np.float32]:
        """A text longer than the window is embedded in equal parts, which are averaged: none of it is dropped."""
        ids = self.encoder.tokenize(prompt + text).ids
        windows = [ids]
        if len(ids) > self.card.window:
            lead = 1 + len(self.encoder.tokenize(prompt, special=False))  # each window repeats these, and the end mark
            body = ids[lead:-1]
            count = math.ceil(len(body) / (self.card.window - lead - 1))
            size = math.ceil(len(body) / count)
            windows = [ids[:lead] + body[at : at + size] + ids[-1:] for at in range(0, len(body), size)]
        total = np.sum([self._pool(self.encoder.run(window)) for window in windows], axis=0)
        return total / max(np.linalg.norm(total), np.float32(1e-12))

    def _pool(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        if self.card.pooling == "mean":
            return rows.mean(axis=0)
        return rows[-1] if self.card.pooling == "last" else rows[0]


class Reranker:
    """A cross-encoder, which reads the query and a passage together."""

    def __init__(self, encoder: Encoder, card: Card) -> None:
        self._encoder = encoder
        self._window = card.window

    def logits(self, query: str, passages: Sequence[str]) -> list[float]:
        return list(workers().map(functools.partial(self._logit, query[:_LONGEST_RERANKED_QUERY]), passages))

    def _logit(self, query: str, passage: str) -> float:
        pair = self._encoder.tokenize((query, passage))
        ids, types = (values[:-1][: self._window - 1] + values[-1:] for values in (pair.ids, pair.type_ids))
        return float(self._encoder.run(ids, types)[0, 0])
