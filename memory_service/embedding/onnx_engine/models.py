"""Running converted models."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memory_service.embedding.embedder import readable
from memory_service.embedding.onnx_engine.architecture import Architecture
from memory_service.embedding.onnx_engine.cache import converted
from memory_service.embedding.onnx_engine.weights import Weights
from memory_service.embedding.profile import Profile


class _Network:
    def __init__(self, profile: Profile, architecture: Architecture, cache: Path) -> None:
        entry = converted(profile, architecture, cache)
        self.window = architecture.window
        self._session = _session(entry / "graph.onnx")
        self._weights = Weights(profile.folder / "model.safetensors")
        self._tokenizer = Tokenizer.from_file(str(entry / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.window)

    def _run(self, *texts: str) -> NDArray[np.float32]:
        e = self._tokenizer.encode(*texts)
        tokens = self._weights.rows("embeddings.word_embeddings.weight", e.ids)
        result: NDArray[np.float32] = self._session.run(
            None, {"tokens": tokens[np.newaxis], "segments": np.array([e.type_ids])}
        )[0][0]
        return result


class OnnxEncoder(_Network):
    def __init__(self, profile: Profile, architecture: Architecture, cache: Path) -> None:
        super().__init__(profile, architecture, cache)
        self.dimensions = architecture.width

    def count_tokens(self, text: str) -> int:
        e = self._tokenizer.encode(text, add_special_tokens=False)
        return len(e) + sum(map(len, e.overflowing))

    def encode(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
        return np.stack([self._run(prompt + text) for text in texts])


class OnnxReranker(_Network):
    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        return [float(self._run(readable(query, self.window), readable(text, self.window))[0]) for text in texts]


def _session(graph: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
