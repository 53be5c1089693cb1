"""The ONNX graph of a BERT or XLM-R encoder. It is built here because the usual exporters need torch.

It reads one text at a time. That needs no padding or mask, costs a CPU little more than a batch does, and keeps a
text's vector from depending on its neighbours. Tokens arrive already looked up in their table.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from memory_service.embedding.onnx_engine.architecture import Architecture

TOKEN_TABLE = "embeddings.word_embeddings.weight"

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Weights:
    """model.safetensors: a JSON header, then raw tensors. Its own library cannot give numpy a bfloat16."""

    def __init__(self, path: Path) -> None:
        content = np.memmap(path, mode="r")
        data_start = 8 + int.from_bytes(content[:8].tobytes(), "little")
        if data_start > len(content):
            raise ValueError(f"{path} is not a safetensors file")
        self._tensors = {_plain(name): entry for name, entry in json.loads(content[8:data_start].tobytes()).items()}
        self._data = content[data_start:]

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.rows(name, slice(None))

    def height(self, name: str) -> int:
        return int(self._tensors[name]["shape"][0])

    def rows(self, name: str, which: slice | Sequence[int]) -> NDArray[np.float32]:
        entry = self._tensors[name]
        begin, end = entry["data_offsets"]
        stored = np.frombuffer(self._data[begin:end], _STORED_AS[entry["dtype"]]).reshape(entry["shape"])[which]
        if entry["dtype"] == "BF16":  # the upper half of a float32
            return (stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.float32)


def _plain(name: str) -> str:
    """A tensor's name without what differs between model classes and between years."""
    return name.removeprefix("bert.").removeprefix("roberta.").replace(".gamma", ".weight").replace(".beta", ".bias")


_TINY = 1e-6


@dataclass(frozen=True)
class Quantised:
    """`x @ matrix` is close to `(x * damping) @ steps * scales`."""

    damping: NDArray[np.float32]
    steps: NDArray[np.int8]
    scales: NDArray[np.float32]


def quantise(matrix: NDArray[np.float32], peaks: NDArray[np.float32]) -> Quantised:
    """Rounds a dense layer to int8. `peaks` holds the largest magnitude seen in each channel of its input.

    At run time a layer's whole input is rounded on one scale. A few of its channels run up to a hundred times larger
    than the others, which would be left with a step or two each. So those channels are first scaled down, and their
    weights up to match (the idea of SmoothQuant). For the default model that removes about six sevenths of the error.
    """
    # The square root shares the difficulty evenly between input and weights.
    excess = np.sqrt(np.maximum(peaks / max(float(np.median(peaks)), _TINY), 1))
    balanced = matrix * excess[:, np.newaxis]
    # x86 without VNNI adds the products of rows 0 and 1, 2 and 3 and so on in 16 bits, and silently clips the sum.
    # So a pair of steps must fit in 8 bits too. Unsigned weights would cure it as well, but run slower.
    pairs = np.add.reduceat(balanced, np.arange(0, len(balanced), 2))
    scales = np.maximum(np.abs(np.concatenate([balanced, pairs])).max(axis=0), _TINY) / 127
    return Quantised(damping=1 / excess, steps=np.rint(balanced / scales).astype(np.int8), scales=scales)


Peaks = Mapping[str, NDArray[np.float32]]

_FUSED = "com.microsoft"  # the domain of onnxruntime's own operators


def probe_graph(weights: Weights, architecture: Architecture) -> tuple[list[str], bytes]:
    """The names of the dense layers, and a graph in full precision that outputs what goes into each."""
    builder = _Encoder(weights, architecture, peaks=None)
    builder.result()
    return list(builder.dense_inputs), builder.serialise(list(builder.dense_inputs.values()))


def quantised_graph(weights: Weights, architecture: Architecture, peaks: Peaks) -> bytes:
    """The graph with int8 weights, which outputs the text's vector or its logit."""
    builder = _Encoder(weights, architecture, peaks)
    return builder.serialise([builder.result()])


class Graph:
    """A graph in the making. Methods add nodes and return the name of their result."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def serialise(self, results: Sequence[str]) -> bytes:
        inputs = [
            helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, "length", self._width]),
            helper.make_tensor_value_info("segments", TensorProto.INT64, [1, "length"]),
        ]
        outputs = [
            helper.make_tensor_value_info(self._node("Identity", one), TensorProto.FLOAT, None) for one in results
        ]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())

    def quantised_dense(self, state: str, layer: Quantised, bias: NDArray[np.float32]) -> str:
        damped = self._node("Mul", state, self._constant(layer.damping))
        values: list[NDArray[Any]] = [layer.steps, layer.scales, np.zeros(len(bias), np.int8), bias]
        return self._node("DynamicQuantizeMatMul", damped, *map(self._constant, values), domain=_FUSED)

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def _node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name


class _Encoder(Graph):
    def __init__(self, weights: Weights, architecture: Architecture, peaks: Peaks | None) -> None:
        super().__init__(architecture.width)
        self.dense_inputs: dict[str, str] = {}
        self._weights = weights
        self._shape = architecture
        self._peaks = peaks

    def result(self) -> str:
        state = self._embeddings()
        for number in range(self._shape.layers):
            # Unless tokens are averaged, only the first one's output is read, and the last layer can skip the rest.
            first_only = number == self._shape.layers - 1 and self._shape.output != "mean"
            state = self._layer(state, f"encoder.layer.{number}", first_only)
        pooled = self._node("ReduceMean", state, axes=[1], keepdims=0)
        return self._classifier(pooled) if self._shape.output == "logit" else pooled

    def _embeddings(self) -> str:
        by_position = self._weights["embeddings.position_embeddings.weight"][self._shape.first_position :]
        by_segment = self._weights["embeddings.token_type_embeddings.weight"]
        length = self._node("Shape", "segments", start=1)
        positions = self._tokens_until(self._constant(by_position[np.newaxis, : self._shape.window]), length)
        segments = self._node("Gather", self._constant(by_segment), "segments")
        return self._add_and_normalise("tokens", self._node("Add", positions, segments), "embeddings.LayerNorm")

    def _layer(self, state: str, name: str, first_only: bool) -> str:
        asking = self._tokens_until(state, self._constant(np.array([1]))) if first_only else state
        attended = self._node(
            "MultiHeadAttention",
            self._dense(asking, f"{name}.attention.self.query"),
            self._dense(state, f"{name}.attention.self.key"),
            self._dense(state, f"{name}.attention.self.value"),
            domain=_FUSED,
            num_heads=self._shape.heads,
        )
        attended = self._dense(attended, f"{name}.attention.output.dense")
        state = self._add_and_normalise(attended, asking, f"{name}.attention.output.LayerNorm")
        widened = self._node("Gelu", self._dense(state, f"{name}.intermediate.dense"), domain=_FUSED)
        return self._add_and_normalise(self._dense(widened, f"{name}.output.dense"), state, f"{name}.output.LayerNorm")

    def _classifier(self, state: str) -> str:
        is_roberta = "classifier.out_proj.weight" in self._weights
        hidden, last = ("classifier.dense", "classifier.out_proj") if is_roberta else ("pooler.dense", "classifier")
        return self._exact_dense(self._node("Tanh", self._exact_dense(state, hidden)), last)

    def _dense(self, state: str, name: str) -> str:
        self.dense_inputs[name] = state
        if self._peaks is None:
            return self._exact_dense(state, name)
        matrix, bias = self._parameters(name)
        return self.quantised_dense(state, quantise(matrix, self._peaks[name]), bias)

    def _exact_dense(self, state: str, name: str) -> str:
        matrix, bias = map(self._constant, self._parameters(name))
        return self._node("Add", self._node("MatMul", state, matrix), bias)

    def _add_and_normalise(self, state: str, residual: str, name: str) -> str:
        parameters = map(self._constant, self._parameters(name))
        total = self._node("Add", state, residual)
        return self._node("LayerNormalization", total, *parameters, epsilon=self._shape.epsilon)

    def _tokens_until(self, state: str, end: str) -> str:
        return self._node("Slice", state, self._constant(np.array([0])), end, self._constant(np.array([1])))

    def _parameters(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self._weights[f"{name}.weight"].T, self._weights[f"{name}.bias"]
