"""Running converted models."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory_service.embedding.embedder import readable
from memory_service.embedding.onnx_engine.architecture import Architecture
from memory_service.embedding.onnx_engine.cache import GRAPH, TABLE
from memory_service.embedding.onnx_engine.session import Session
from memory_service.embedding.onnx_engine.table import TokenTable
from memory_service.embedding.onnx_engine.tokeniser import FILES, Tokeniser

_MOST_THREADS = 4  # models this small gain little from more


class OnnxEncoder:
    def __init__(self, entry: Path, architecture: Architecture) -> None:
        self.dimensions = architecture.width
        self.window = architecture.window
        # The other half of the cores is for PostgreSQL and the web server, which work while a text is embedded.
        self._network = _Network(entry, architecture, threads=min(max(_cores() // 2, 1), _MOST_THREADS))

    def count_tokens(self, text: str) -> int:
        return len(self._network.ids(text))

    def encode(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
        return np.stack([self._network.run(self._network.ids(prompt + text)) for text in texts])


class OnnxReranker:
    def __init__(self, entry: Path, architecture: Architecture) -> None:
        self._window = architecture.window
        # Somebody is waiting, so every core helps; a pair for each scales better than all of them on one pair.
        self._network = _Network(entry, architecture, threads=1)
        self._workers = ThreadPoolExecutor(min(_cores(), _MOST_THREADS), thread_name_prefix="rerank")

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        question, *answers = (self._network.ids(readable(text, self._window)) for text in (query, *texts))
        return list(self._workers.map(lambda answer: float(self._network.run(question, answer)[0]), answers))


class _Network:
    def __init__(self, entry: Path, architecture: Architecture, threads: int) -> None:
        files = {name: (entry / name).read_bytes() for name in FILES}
        self._tokeniser = Tokeniser(files, architecture.window, architecture.lower_case)
        self._table = TokenTable(entry / TABLE, architecture.width)
        self._session = Session(entry / GRAPH, threads)

    def ids(self, text: str) -> list[int]:
        return self._tokeniser.ids(text)

    def run(self, *texts: Sequence[int]) -> NDArray[np.float32]:
        framed = self._tokeniser.frame(*texts)
        return self._session.run(self._table.look_up(framed.ids), framed.segments)[0]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
