"""Converting a model for this engine. It runs as a process of its own, so the service never loads `onnx`."""

import json
import os
import random
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from memory_service.embedding.onnx_engine.architecture import Architecture
from memory_service.embedding.onnx_engine.graph import TOKEN_TABLE, Peaks, Weights, probe_graph, quantised_graph
from memory_service.embedding.onnx_engine.models import GRAPH, TABLE, TABLE_TYPE, Session
from memory_service.embedding.onnx_engine.tokeniser import Input, Tokeniser, convert_tokeniser

_SAMPLE_LENGTHS = (4, 8, 16, 32, 64, 128)
_ROWS_A_CHUNK = 8192
_COMMON_TOKENS = 30_000  # vocabularies begin with their frequent pieces


def build(folder: Path, architecture: Architecture, target: Path) -> None:
    weights = Weights(folder / "model.safetensors")
    files = convert_tokeniser((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokeniser = Tokeniser(files, architecture.window, architecture.lower_case)
    files[GRAPH] = quantised_graph(weights, architecture, _measure_peaks(weights, architecture, tokeniser))
    for name, content in files.items():
        _write(target / name, [content])
    _write(target / TABLE, _table_chunks(weights))


def _measure_peaks(weights: Weights, architecture: Architecture, tokeniser: Tokeniser) -> Peaks:
    layers, graph = probe_graph(weights, architecture)
    session = Session(graph, threads=1)
    samples = _samples(tokeniser, weights.height(TOKEN_TABLE), pairs=architecture.output == "logit")
    runs = [session.run(weights.rows(TOKEN_TABLE, sample.ids), sample.segments) for sample in samples]
    return {layer: np.abs(np.concatenate(seen)).max(axis=0) for layer, *seen in zip(layers, *runs, strict=True)}


def _samples(tokeniser: Tokeniser, vocabulary: int, pairs: bool) -> Iterator[Input]:
    """Random tokens will do: which channels run large is a trait of the model, whatever it reads."""
    chance = random.Random(0)
    for length in _SAMPLE_LENGTHS:
        ids = chance.choices(range(min(vocabulary, _COMMON_TOKENS)), k=length)
        yield tokeniser.frame(ids[:8], ids) if pairs else tokeniser.frame(ids)


def _table_chunks(weights: Weights) -> Iterator[bytes]:
    for start in range(0, weights.height(TOKEN_TABLE), _ROWS_A_CHUNK):
        yield weights.rows(TOKEN_TABLE, slice(start, start + _ROWS_A_CHUNK)).astype(TABLE_TYPE).tobytes()


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())


if __name__ == "__main__":
    build(Path(sys.argv[1]), Architecture(**json.loads(sys.argv[2])), Path(sys.argv[3]))
