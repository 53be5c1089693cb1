"""The tokens' vectors. They are nine tenths of a multilingual model and a text needs few, so they stay on disk."""

import mmap
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory_service.embedding.onnx_engine.weights import TOKEN_TABLE, Weights

_STORED_AS = np.dtype("<f2")
_ROWS_A_CHUNK = 8192
# The kernel maps a row's neighbours with it, so the whole table would soon count as the service's memory.
_ROWS_BEFORE_RELEASE = 1_024


def table_chunks(weights: Weights) -> Iterator[bytes]:
    for start in range(0, weights.height(TOKEN_TABLE), _ROWS_A_CHUNK):
        yield weights.rows(TOKEN_TABLE, slice(start, start + _ROWS_A_CHUNK)).astype(_STORED_AS).tobytes()


class TokenTable:
    def __init__(self, path: Path, width: int) -> None:
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._rows = np.frombuffer(self._map, _STORED_AS).reshape(-1, width)
        self._resident: set[int] = set()

    def look_up(self, ids: Sequence[int]) -> NDArray[np.float32]:
        vectors = self._rows[ids].astype(np.float32)
        self._resident.update(ids)
        if len(self._resident) > _ROWS_BEFORE_RELEASE and hasattr(mmap, "MADV_DONTNEED"):
            self._resident.clear()
            self._map.madvise(mmap.MADV_DONTNEED)  # the pages stay in the kernel's cache
        return vectors
