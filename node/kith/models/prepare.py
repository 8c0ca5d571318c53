"""Fetches a model and turns it into a folder that is ready to run: a graph, a tokenizer and a card."""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from kith.errors import BadInputError, ModelError
from kith.models import graph
from kith.models.calibration import PAIRS, calibrate
from kith.models.card import Card, Pooling
from kith.models.encoder import BUILT_GRAPH, Encoder, LocalEmbedder
from kith.models.endpoint import EndpointEmbedder
from kith.models.language_fit import scripts_of
from kith.models.names import PINNED, is_endpoint

_SETTINGS = (
    "config.json",
    "tokenizer.json",
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)
_EXPORTS = ("onnx/model.onnx", "model.onnx")
_POOLINGS: dict[str, Pooling] = {"cls_token": "cls", "mean_tokens": "mean", "lasttoken": "last"}
_BGE_PROMPT = "Represent this sentence for searching relevant passages: "
# Families that state their prompts and pooling only in prose, or lose them in an export.
_FAMILIES: dict[str, tuple[str, str, Pooling]] = {
    "e5-": ("query: ", "passage: ", "mean"),
    "bge-small-en": (_BGE_PROMPT, "", "cls"),
    "bge-base-en": (_BGE_PROMPT, "", "cls"),
    "bge-large-en": (_BGE_PROMPT, "", "cls"),
    "bge-": ("", "", "cls"),
    "arctic-embed": (_BGE_PROMPT, "", "cls"),
    "granite-embedding": ("", "", "cls"),
    "nomic-embed": ("search_query: ", "search_document: ", "mean"),
}


def prepare(model: str, folder: Path) -> None:
    """The folder appears whole or not at all. The caller holds its lock."""
    for abandoned in folder.parent.glob(f".{folder.name}-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        ready = Path(scratch, "ready")
        ready.mkdir()
        if is_endpoint(model):
            card = calibrate(EndpointEmbedder(model))
        else:
            files = Path(model) if os.path.isabs(model) else download(model, Path(scratch, "files"))
            try:
                card = _convert(model, files, ready)
            except (KeyError, ValueError, FileNotFoundError) as error:
                raise BadInputError(f"{model} is not a model that kith can run ({error}). Choose another.") from error
        (ready / "card.json").write_bytes(msgspec.json.encode(card))
        for path in ready.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        ready.rename(folder)


def download(model: str, into: Path) -> Path:
    import huggingface_hub

    name, _, revision = model.partition("@")
    try:
        listing = huggingface_hub.model_info(name, revision=PINNED.get(model, revision or None), timeout=15)
        offered = {file.rfilename for file in listing.siblings or ()}

        def fetch(*files: str) -> None:
            for file in offered.intersection(files):
                huggingface_hub.hf_hub_download(name, file, revision=listing.sha, local_dir=into)

        fetch(*_SETTINGS)
        if "model.safetensors" in offered and _buildable(_settings(into, "config.json")):
            fetch("model.safetensors")
        elif export := next((file for file in _EXPORTS if file in offered), None):
            fetch(export, f"{export}_data")
    except Exception as error:  # the client raises its own errors, its HTTP library's, and OSError
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"The model {model} could not be downloaded ({cause}). Check its name and the network."
        ) from error
    return into


def _settings(files: Path, name: str) -> Any:
    return json.loads((files / name).read_bytes()) if (files / name).exists() else {}


def _buildable(config: dict[str, Any]) -> bool:
    plain = config.get("hidden_act") == "gelu" and config.get("position_embedding_type", "absolute") == "absolute"
    return plain and config.get("model_type") in graph.FAMILIES


def _convert(model: str, files: Path, ready: Path) -> Card:
    config = _settings(files, "config.json")
    card = _describe(model, files, config)
    if _buildable(config) and (weights := files / "model.safetensors").exists():
        if any("Dense" in module["type"] for module in _settings(files, "modules.json")):
            raise ValueError("it ends in a dense layer")
        graph.build_graph(config, graph.read_weights(weights), card.pooling, ready / BUILT_GRAPH)
    elif weights := next((files / name for name in _EXPORTS if (files / name).exists()), None):  # type: ignore[assignment]
        for part in weights.parent.glob("model.onnx*"):
            shutil.copyfile(part, ready / part.name)
    else:
        raise ValueError("it has no weights that kith can run")
    shutil.copyfile(files / "tokenizer.json", ready / "tokenizer.json")

    digest = hashlib.sha256(msgspec.json.encode(card))
    for part in sorted(weights.parent.glob(f"{weights.name}*")):
        with part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    card = msgspec.structs.replace(card, fingerprint=digest.hexdigest()[:32])
    if card.pooling == "classifier":
        return card
    encoder = Encoder(ready, ("CPUExecutionProvider",))
    scripts = scripts_of(encoder.tokenizer.decode([token]) for token in encoder.tokenizer.get_vocab().values())
    english = " ".join(passage for _, passage in PAIRS)
    english_only = scripts == ("LATIN",) and len(encoder.tokenize(english)) < 1.4 * len(english.split())
    return calibrate(LocalEmbedder(encoder, msgspec.structs.replace(card, scripts=scripts, english_only=english_only)))


def _describe(model: str, files: Path, config: dict[str, Any]) -> Card:
    called = f"{Path(model).name} {config.get('_name_or_path', '')}".lower()
    query, passage, pooling = next((found for mark, found in _FAMILIES.items() if mark in called), ("", "", "mean"))
    if stated := _settings(files, "1_Pooling/config.json"):
        modes = [mode for key, mode in _POOLINGS.items() if stated.get(f"pooling_mode_{key}")]
        modes += [mode for mode in _POOLINGS.values() if stated.get("pooling_mode", "").removesuffix("token") == mode]
        if len(modes) != 1:
            raise ValueError("its pooling is not by the first token, the last or the mean")
        pooling = modes[0]
    if "BertForSequenceClassification" in config.get("architectures", ()):
        pooling = "classifier"
    prompts = _settings(files, "config_sentence_transformers.json").get("prompts") or {}
    positions = config.get("max_position_embeddings", 512) - (graph.first_position(config) if _buildable(config) else 0)
    return Card(
        fingerprint="",
        window=min(_settings(files, "sentence_bert_config.json").get("max_seq_length") or 512, positions, 512),
        pooling=pooling,
        query_prompt=prompts.get("query") or query,
        passage_prompt=prompts.get("passage") or prompts.get("document") or passage,
    )
