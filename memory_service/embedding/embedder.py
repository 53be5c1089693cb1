"""The part of embedding that is the same on either engine: prompts, limits, passages and unit length."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from memory_service.embedding.engine import ModelError
from memory_service.embedding.files import Profile

_MARKER_TOKENS = 2  # the model's own, around every text
_MOST_CHARACTERS_PER_TOKEN = 16
_SURROGATE = re.compile("[\ud800-\udfff]")


class Encoder(Protocol):
    """An engine's view of one model."""

    dimensions: int
    window: int

    def count_tokens(self, text: str) -> int: ...

    def encode(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]: ...


class TextEmbedder:
    def __init__(self, profile: Profile, encoder: Encoder) -> None:
        self.name = profile.name
        self.identity = profile.identity
        self.floor = profile.floor
        self.dimensions = encoder.dimensions
        self._profile = profile
        self._encoder = encoder
        self._passage_tokens = encoder.window - _MARKER_TOKENS - encoder.count_tokens(profile.passage_prompt)

    def embed_query(self, text: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self._embed([text], self._profile.query_prompt)[0]
        return vector

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._embed(texts, self._profile.passage_prompt)

    def split(self, text: str) -> list[tuple[int, int]]:
        return split_to_fit(_encodable(text), self._encoder.count_tokens, self._passage_tokens)

    def _embed(self, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, self.dimensions), np.float32)
        vectors = self._encoder.encode([readable(text, self._encoder.window) for text in texts], prompt)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not np.isfinite(lengths).all():
            raise ModelError(f"The model {self.name} gave a vector that is not made of numbers.")
        vectors /= np.maximum(lengths, 1e-12)
        return vectors


def readable(text: str, window: int) -> str:
    """As much of the text as could fit a window of tokens, so that tokenising takes a bounded time."""
    return _encodable(text.strip()[: window * _MOST_CHARACTERS_PER_TOKEN])


def _encodable(text: str) -> str:
    """Tokenisers refuse half of a surrogate pair. Its replacement leaves every offset as it was."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


Span = tuple[int, int]


def split_to_fit(text: str, count_tokens: Callable[[str], int], limit: int) -> list[Span]:
    """Spans of at most `limit` tokens, in order, that cover the text."""

    def halves(start: int, stop: int) -> list[Span]:
        if stop - start < 2 or _surely_fits(text[start:stop], limit) or count_tokens(text[start:stop]) <= limit:
            return [(start, stop)]
        middle = (start + stop) // 2
        cut = text.rfind(" ", (start + middle) // 2, middle) + 1 or middle
        return halves(start, cut) + halves(cut, stop)

    return halves(0, len(text))


def _surely_fits(text: str, limit: int) -> bool:
    """No tokeniser makes more than a token of each byte, once ligatures are spelt out, and one to mark the start."""
    return len(text) < limit and len(unicodedata.normalize("NFKD", text).encode(errors="replace")) < limit
