"""Reading model.safetensors: a JSON header, then raw tensors. Its own library has no bfloat16 and no single rows."""

import json
import math
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_STORED_AS = {"F32": np.dtype("<f4"), "F16": np.dtype("<f2"), "BF16": np.dtype("<u2")}


class Weights:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self._turn = threading.Lock()
        header_size = int.from_bytes(self._file.read(8), "little")
        if not 0 < header_size < path.stat().st_size:
            raise ValueError(f"{path} is not a safetensors file")
        self._start = 8 + header_size
        self._tensors = {_plain(name): entry for name, entry in json.loads(self._file.read(header_size)).items()}

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        entry = self._tensors[name]
        begin, end = entry["data_offsets"]
        return _floats(self._read(begin, end - begin), entry["dtype"]).reshape(entry["shape"])

    def _read(self, offset: int, size: int) -> bytes:
        with self._turn:
            self._file.seek(self._start + offset)
            return self._file.read(size)

    def rows(self, name: str, indexes: Sequence[int]) -> NDArray[np.float32]:
        entry = self._tensors[name]
        size = math.prod(entry["shape"][1:]) * _STORED_AS[entry["dtype"]].itemsize
        data = b"".join(self._read(entry["data_offsets"][0] + index * size, size) for index in indexes)
        return _floats(data, entry["dtype"]).reshape(len(indexes), -1)


def _plain(name: str) -> str:
    """A tensor's name without what differs between model classes and between years."""
    return name.removeprefix("bert.").removeprefix("roberta.").replace(".gamma", ".weight").replace(".beta", ".bias")


def _floats(data: bytes, kind: str) -> NDArray[np.float32]:
    stored = np.frombuffer(data, _STORED_AS[kind])
    if kind == "BF16":  # the upper half of a float32
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float32)
