"""The sentence-transformers engine: any model, on a GPU when there is one."""

import os
import threading
from collections.abc import Sequence
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory_service.embedding.embedder import readable
from memory_service.embedding.engine import ONNXRUNTIME, ModelError

_LONGEST_WINDOW = 512  # passages are shorter, and a longer query would only cost time
_BATCH = 16

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
try:
    # By name, so that type checks pass with and without the extra.
    _library: Any = import_module("sentence_transformers")
except ImportError as error:
    raise ModelError(
        f"The sentence-transformers engine is not installed ({error}). Install the extra with "
        f'`pip install ".[sentence-transformers]"` in the checkout, or set MEMORY_ENGINE={ONNXRUNTIME}.'
    ) from error


class TorchEncoder:
    def __init__(self, folder: Path) -> None:
        self._model = _library.SentenceTransformer(str(folder), local_files_only=True)
        if self._model.device.type == "cpu":
            self._model.float()  # half precision is slow on a CPU, and makes a vector depend on its batch
        self.window: int = min(self._model.max_seq_length or _LONGEST_WINDOW, _LONGEST_WINDOW)
        if self._model.max_seq_length != self.window and hasattr(self._model[0], "auto_model"):
            self._model.max_seq_length = self.window
        # The library reconfigures its tokeniser at every call: calls take turns, and counting has its own copy.
        self._turn = threading.Lock()
        self._counter = deepcopy(getattr(self._model.tokenizer, "backend_tokenizer", self._model.tokenizer))
        if hasattr(self._counter, "no_truncation"):
            self._counter.no_truncation()
            self._counter.no_padding()
        self.dimensions: int = self.encode(["dimensions"], "").shape[1]

    def count_tokens(self, text: str) -> int:
        return len(self._counter.encode(text, add_special_tokens=False))

    def encode(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
        batches = []
        for start in range(0, len(texts), _BATCH):
            with self._turn:  # a batch at a time, so that a query does not wait for a whole backlog
                batch = list(texts[start : start + _BATCH])
                batches.append(self._model.encode(batch, prompt=prompt, show_progress_bar=False))
        return np.concatenate(batches, dtype=np.float32)


class TorchReranker:
    def __init__(self, folder: Path) -> None:
        self._model = _library.CrossEncoder(str(folder), local_files_only=True)
        if self._model.device.type == "cpu":
            self._model.float()
        if self._model.num_labels != 1:
            raise ModelError(f"The model in {folder} gives several scores a pair. Choose a reranker that gives one.")
        self._logits = import_module("torch").nn.Identity()
        self._turn = threading.Lock()

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        pairs = [(readable(query, _LONGEST_WINDOW), readable(text, _LONGEST_WINDOW)) for text in texts]
        with self._turn:
            scores = self._model.predict(pairs, batch_size=_BATCH, activation_fn=self._logits, show_progress_bar=False)
        return [float(score) for score in scores]
