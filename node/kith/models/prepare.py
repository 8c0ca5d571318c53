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
from kith.home.system.files import flush_to_disk
from kith.models import graph
from kith.models.calibration import PAIRS, calibrate
from kith.models.card import Card, Pooling
from kith.models.encoder import BUILT_GRAPH, POOLED_OUTPUT, Encoder, LocalEmbedder
from kith.models.endpoint import describe_endpoint
from kith.models.families import Family, family_of
from kith.models.language_fit import scripts_of
from kith.models.names import PINNED, RERANKER, is_endpoint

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
# The heads that models are trained with to label text. Nothing beneath one was trained to give good vectors.
_TASK_HEADS = ("ForSequenceClassification", "ForTokenClassification", "ForQuestionAnswering", "ForMultipleChoice")
_LONGEST_WINDOW = 512


def prepare(model: str, folder: Path) -> None:
    """The folder appears whole or not at all. The caller holds its lock."""
    for abandoned in folder.parent.glob(f".{folder.name}-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        ready = Path(scratch, "ready")
        ready.mkdir()
        if is_endpoint(model):
            card = describe_endpoint(model)
        else:
            files = Path(model) if os.path.isabs(model) else download(model, Path(scratch, "files"))
            try:
                card = _convert(model, files, ready)
            except (KeyError, ValueError, FileNotFoundError) as error:
                raise BadInputError(f"{model} is not a model that kith can run ({error}). Choose another.") from error
        (ready / "card.json").write_bytes(msgspec.json.encode(card))
        for path in ready.iterdir():
            with path.open("r+b") as file:
                flush_to_disk(file)
        ready.rename(folder)


def download(model: str, into: Path) -> Path:
    """Fetch a hub model's settings, and its weights in the form that kith runs best."""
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
    """Write the graph and tokenizer into `ready`. Raises ValueError, with the reason, for a model that will not do."""
    config = _settings(files, "config.json")
    family = family_of(f"{Path(model).name} {config.get('_name_or_path', '')}")
    card = _describe(model, files, config, family)
    weights = _write_graph(files, config, card.pooling, ready)
    shutil.copyfile(files / "tokenizer.json", ready / "tokenizer.json")
    card = msgspec.structs.replace(card, fingerprint=_fingerprint(card, weights))
    if card.pooling == "classifier":
        return card
    encoder = Encoder(ready, ("CPUExecutionProvider",))
    if encoder.output == "logits":
        raise ValueError("it labels text, and makes no vectors")
    if encoder.output != POOLED_OUTPUT and _has_dense_layer(files, family):
        raise ValueError("it ends in a dense layer, which its graph leaves out")
    scripts = scripts_of(encoder.tokenizer.decode([token]) for token in encoder.tokenizer.get_vocab().values())
    english = " ".join(passage for _, passage in PAIRS)
    english_only = scripts == ("LATIN",) and len(encoder.tokenize(english)) < 1.4 * len(english.split())
    return calibrate(LocalEmbedder(encoder, msgspec.structs.replace(card, scripts=scripts, english_only=english_only)))


def _write_graph(files: Path, config: dict[str, Any], pooling: Pooling, ready: Path) -> Path:
    """Build a graph from safetensors, or else copy an ONNX export. Returns the file that it came from."""
    if _buildable(config) and (weights := files / "model.safetensors").exists():
        graph.build_graph(config, graph.read_weights(weights), pooling, ready / BUILT_GRAPH)
        return weights
    for export in (files / name for name in _EXPORTS):
        if export.exists():
            for part in export.parent.glob("model.onnx*"):
                shutil.copyfile(part, ready / part.name)
            return export
    raise ValueError("it has no weights that kith can run")


def _has_dense_layer(files: Path, family: Family) -> bool:
    if modules := _settings(files, "modules.json"):
        return any("Dense" in module["type"] for module in modules)
    return family.dense or any(files.glob("*_Dense"))


def _fingerprint(card: Card, weights: Path) -> str:
    digest = hashlib.sha256(msgspec.json.encode(card))
    for part in sorted(weights.parent.glob(f"{weights.name}*")):
        with part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def _describe(model: str, files: Path, config: dict[str, Any], family: Family) -> Card:
    if model != RERANKER and any(name.endswith(_TASK_HEADS) for name in config.get("architectures") or ()):
        raise ValueError("it labels or scores text, and makes no vectors")
    prompts = _settings(files, "config_sentence_transformers.json").get("prompts") or {}
    positions = config.get("max_position_embeddings", _LONGEST_WINDOW)
    if _buildable(config):
        positions -= graph.first_position(config)
    stated_window = _settings(files, "sentence_bert_config.json").get("max_seq_length") or _LONGEST_WINDOW
    return Card(
        fingerprint="",
        window=min(stated_window, positions, _LONGEST_WINDOW),
        pooling="classifier" if model == RERANKER else _stated_pooling(files) or family.pooling,
        query_prompt=prompts.get("query") or family.query_prompt,
        passage_prompt=prompts.get("passage") or prompts.get("document") or family.passage_prompt,
    )


def _stated_pooling(files: Path) -> Pooling | None:
    """sentence-transformers writes either a flag for each mode, or the one mode's name."""
    if not (stated := _settings(files, "1_Pooling/config.json")):
        return None
    modes = [mode for key, mode in _POOLINGS.items() if stated.get(f"pooling_mode_{key}")]
    modes += [mode for mode in _POOLINGS.values() if stated.get("pooling_mode", "").removesuffix("token") == mode]
    if len(modes) != 1:
        raise ValueError("its pooling is not by the first token, the last or the mean")
    return modes[0]
