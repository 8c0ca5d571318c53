"""Builds an ONNX graph for a BERT or RoBERTa encoder from its safetensors, so that no PyTorch is needed.

The graph takes one unpadded text. A vector therefore never depends on its batch, and there is no attention mask.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from kith.models.card import Pooling

FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")

_FUSED = "com.microsoft"
_WEIGHT_LEVELS = 63  # seven bits: without VNNI, products of eight saturate
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}

Weights = dict[str, NDArray[np.float32]]


def read_weights(path: Path) -> Weights:
    """A safetensors file's tensors, as float32. The safetensors library cannot give NumPy bfloat16."""
    data = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    weights = {}
    for name, tensor in json.loads(data[8:start].tobytes()).items():
        if tensor.get("dtype") in _TYPES:
            low, high = tensor["data_offsets"]
            array = data[start + low : start + high].view(_TYPES[tensor["dtype"]]).reshape(tensor["shape"])
            if tensor["dtype"] == "BF16":
                array = (array.astype(np.uint32) << 16).view(np.float32)
            weights[name.removeprefix("bert.").removeprefix("roberta.")] = np.asarray(array, np.float32)
    return weights


def first_position(config: dict[str, Any]) -> int:
    """RoBERTa counts positions from just after its padding token."""
    return 0 if config["model_type"] == "bert" else int(config.get("pad_token_id", 1)) + 1


class _Tokens(NamedTuple):
    """The names of the tensors that feed a matrix product."""

    values: str
    scales: str = ""  # one for each token, if `values` are quantised


class _Builder:
    """Adds nodes to a graph. Each method returns the name of the tensor that it makes."""

    def __init__(self, config: dict[str, Any], weights: Weights, quantised: bool) -> None:
        self.config = config
        self.weights = weights
        self.quantised = quantised
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def name(self, value: str | NDArray[Any]) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, [self.name(value) for value in inputs], [output], **attributes))
        return output

    def tokens(self, x: str) -> _Tokens:
        """A few tokens have activations a hundred times the rest, so each is scaled apart before it is quantised."""
        if not self.quantised:
            return _Tokens(x)
        largest = self.op("ReduceMax", self.op("Abs", x), np.array([-1]))
        scale = self.op("Max", largest, np.array(1e-9, np.float32))
        unit = self.op("Div", x, scale)
        return _Tokens(self.op("QuantizeLinear", unit, np.array(1 / 127, np.float32), np.array(128, np.uint8)), scale)

    def product(self, tokens: _Tokens, layer: str) -> str:
        weight, bias = self.weights[f"{layer}.weight"].T, self.weights[f"{layer}.bias"]
        if self.quantised:
            steps = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_LEVELS
            levels = np.rint(weight / steps).astype(np.int8)
            inputs = tokens.values, levels, np.array(1 / 127, np.float32), steps, np.array(128, np.uint8)
            x = self.op("Mul", self.op("MatMulIntegerToFloat", *inputs, domain=_FUSED), tokens.scales)
        else:
            x = self.op("MatMul", tokens.values, weight)
        return x if layer.endswith(".key") else self.op("Add", x, bias)  # softmax cancels a key's bias

    def add_and_normalise(self, x: str, skip: str, norm: str) -> str:
        """Not SkipLayerNormalization, which takes three times as long as these two."""
        scale, shift = self.weights[f"{norm}.LayerNorm.weight"], self.weights[f"{norm}.LayerNorm.bias"]
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        return self.op("LayerNormalization", self.op("Add", x, skip), scale, shift, epsilon=epsilon)

    def embeddings(self) -> str:
        words, positions, types = (
            self.weights[f"embeddings.{table}_embeddings.weight"] for table in ("word", "position", "token_type")
        )
        x = self.op("Gather", words.astype(np.float16) if self.quantised else words, "input_ids")
        count = self.op("Shape", "input_ids", start=1)
        places = self.op("Slice", positions[None, first_position(self.config) :], np.array([0]), count, np.array([1]))
        skip = self.op("Add", places, self.op("Gather", types, "token_type_ids"))
        return self.add_and_normalise(self.op("Cast", x, to=TensorProto.FLOAT), skip, "embeddings")

    def layer(self, x: str, layer: str, first_token_only: bool) -> str:
        asking = every = self.tokens(x)
        if first_token_only:
            x = self.op("Slice", x, np.array([0]), np.array([1]), np.array([1]))
            asking = self.tokens(x)
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        products = [self.product(tokens, part) for tokens, part in zip((asking, every, every), parts, strict=True)]
        heads = self.config["num_attention_heads"]
        attended = self.op("MultiHeadAttention", *products, domain=_FUSED, num_heads=heads)
        x = self.output(attended, x, f"{layer}.attention.output")
        wide = self.product(self.tokens(x), f"{layer}.intermediate.dense")
        return self.output(self.op("Gelu", wide, domain=_FUSED), x, f"{layer}.output")

    def output(self, x: str, skip: str, layer: str) -> str:
        return self.add_and_normalise(self.product(self.tokens(x), f"{layer}.dense"), skip, layer)

    def dense(self, x: str, layer: str) -> str:
        return self.op("Add", self.op("MatMul", x, self.weights[f"{layer}.weight"].T), self.weights[f"{layer}.bias"])


def build_graph(config: dict[str, Any], weights: Weights, pooling: Pooling, path: Path, quantised: bool = True) -> None:
    """Its output has a row for each token, or only for the first where the pooling reads no other."""
    builder = _Builder(config, weights, quantised)
    x = builder.embeddings()
    layers = config["num_hidden_layers"]
    for number in range(layers):
        x = builder.layer(x, f"encoder.layer.{number}", number == layers - 1 and pooling in ("cls", "classifier"))
    if pooling == "classifier":
        x = builder.dense(builder.op("Tanh", builder.dense(x, "pooler.dense")), "classifier")
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("input_ids", "token_type_ids")
    ]
    output = helper.make_tensor_value_info(x, TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(builder.nodes, "encoder", inputs, [output], builder.constants),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_FUSED, 1)],
        ir_version=9,
    )
    # Weights in a file of their own are mapped, not read, so a query loads only the words that it holds.
    onnx.save_model(model, path, save_as_external_data=True, location=f"{path.name}_data")
