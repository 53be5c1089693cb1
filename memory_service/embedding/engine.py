"""What the service asks of a model. Every method blocks, and may be called from several threads at once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

ONNXRUNTIME = "onnxruntime"
SENTENCE_TRANSFORMERS = "sentence-transformers"
ENGINES = (ONNXRUNTIME, SENTENCE_TRANSFORMERS)


class ModelError(Exception):
    """A model cannot be loaded, or does not work. The message names the cause and the fix."""


class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """A fingerprint of the weights and settings, the same on either engine. Vectors compare only within one."""

    @property
    def name(self) -> str:
        """The hub name or folder that was asked for."""

    @property
    def dimensions(self) -> int: ...

    @property
    def floor(self) -> float | None:
        """The cosine under which nothing matches, where it has been measured."""

    def embed_query(self, text: str) -> NDArray[np.float32]:
        """One unit vector. Of a long query only the beginning counts."""

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text, whatever else is in the batch."""

    def split(self, text: str) -> list[tuple[int, int]]:
        """Spans of a passage that each fit the model's window: at least one, covering it all."""


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """One logit for each text: the higher, the better it answers the query."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
