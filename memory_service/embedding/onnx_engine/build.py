"""Converting a model for this engine. It runs as a process of its own, which takes its memory with it."""

import json
import os
import sys
from pathlib import Path

from memory_service.embedding.onnx_engine.architecture import Architecture
from memory_service.embedding.onnx_engine.graph import build_graph
from memory_service.embedding.onnx_engine.weights import Weights


def build(folder: Path, architecture: Architecture, target: Path) -> None:
    graph = build_graph(Weights(folder / "model.safetensors"), architecture)
    files = {"graph.onnx": graph.SerializeToString(), "tokenizer.json": (folder / "tokenizer.json").read_bytes()}
    for name, content in files.items():
        with (target / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


if __name__ == "__main__":
    build(Path(sys.argv[1]), Architecture(**json.loads(sys.argv[2])), Path(sys.argv[3]))
