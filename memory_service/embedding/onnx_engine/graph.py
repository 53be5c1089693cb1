"""The ONNX graph of an encoder, with int8 weights.

It reads one text at a time. That needs no padding or mask, costs a CPU no more than a batch does, and keeps a text's
vector from depending on its neighbours. Tokens arrive already looked up, because their table is most of a multilingual
model and can stay on disk.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from memory_service.embedding.onnx_engine.architecture import Architecture
from memory_service.embedding.onnx_engine.weights import Weights

_FUSED = "com.microsoft"  # the domain of onnxruntime's own operators


def build_graph(weights: Weights, architecture: Architecture) -> onnx.ModelProto:
    return _Builder(weights, architecture).model()


class _Builder:
    def __init__(self, weights: Weights, architecture: Architecture) -> None:
        self._weights = weights
        self._shape = architecture
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def model(self) -> onnx.ModelProto:
        state = self._embeddings()
        for number in range(self._shape.layers):
            # Unless tokens are averaged, only the first one's output is read, and the last layer can skip the rest.
            first_only = number == self._shape.layers - 1 and self._shape.output != "mean"
            state = self._layer(state, f"encoder.layer.{number}", first_only)
        result = self._node("ReduceMean", state, axes=[1], keepdims=0)
        if self._shape.output == "logit":
            result = self._classifier(result)
        inputs = [
            helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, "length", self._shape.width]),
            helper.make_tensor_value_info("segments", TensorProto.INT64, [1, "length"]),
        ]
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, [1, None])
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _embeddings(self) -> str:
        table = self._weights["embeddings.position_embeddings.weight"][self._shape.first_position :]
        length = self._node("Shape", "segments", start=1)
        positions = self._tokens_until(self._constant(table[np.newaxis, : self._shape.window]), length)
        kinds = self._node(
            "Gather", self._constant(self._weights["embeddings.token_type_embeddings.weight"]), "segments"
        )
        return self._add_and_normalise("tokens", self._node("Add", positions, kinds), "embeddings.LayerNorm")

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
        matrix = self._weights[f"{name}.weight"].T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 127
        rounded = np.rint(matrix / scales).astype(np.int8)
        zeros = np.zeros(len(scales), np.int8)
        constants = map(self._constant, (rounded, scales, zeros, self._weights[f"{name}.bias"]))
        return self._node("DynamicQuantizeMatMul", state, *constants, domain=_FUSED)

    def _exact_dense(self, state: str, name: str) -> str:
        return self._node("Gemm", state, *self._parameters(name), transB=1)

    def _add_and_normalise(self, state: str, residual: str, name: str) -> str:
        parameters = self._parameters(name)
        return self._node(
            "SkipLayerNormalization", state, residual, *parameters, domain=_FUSED, epsilon=self._shape.epsilon
        )

    def _tokens_until(self, state: str, end: str) -> str:
        return self._node("Slice", state, self._constant(np.array([0])), end, self._constant(np.array([1])))

    def _parameters(self, name: str) -> list[str]:
        return [self._constant(self._weights[f"{name}.{part}"]) for part in ("weight", "bias")]

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
