"""Reading model.safetensors: a JSON header, then raw tensors. Its own library cannot give numpy a bfloat16."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TOKEN_TABLE = "embeddings.word_embeddings.weight"

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Weights:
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
