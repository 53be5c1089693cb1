"""The ONNX graph of a BERT or XLM-R encoder.

It reads one text at a time. That needs no padding or mask, costs a CPU little more than a batch does, and keeps a
text's vector from depending on its neighbours. Tokens arrive already looked up in their table.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory_service.embedding.onnx_engine import messages
from memory_service.embedding.onnx_engine.architecture import Architecture
from memory_service.embedding.onnx_engine.quantise import Quantised, quantise
from memory_service.embedding.onnx_engine.weights import Weights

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
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def serialise(self, results: Sequence[str]) -> bytes:
        inputs = [
            messages.value_info("tokens", np.float32, [1, "length", self._width]),
            messages.value_info("segments", np.int64, [1, "length"]),
        ]
        outputs = [messages.value_info(self._node("Identity", result), np.float32) for result in results]
        return messages.model(messages.graph(self._nodes, self._constants, inputs, outputs), {"": 17, _FUSED: 1})

    def quantised_dense(self, state: str, layer: Quantised, bias: NDArray[np.float32]) -> str:
        damped = self._node("Mul", state, self._constant(layer.damping))
        values: list[NDArray[Any]] = [layer.steps, layer.scales, np.zeros(len(bias), np.int8), bias]
        return self._node("DynamicQuantizeMatMul", damped, *map(self._constant, values), domain=_FUSED)

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(messages.tensor(name, value))
        return name

    def _node(self, operator: str, *inputs: str, domain: str = "", **attributes: messages.Attribute) -> str:
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(messages.node(operator, domain, inputs, name, attributes))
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
