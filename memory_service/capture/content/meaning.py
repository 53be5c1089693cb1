"""A second opinion, from a text's vector. It carries what was learnt in one language over to the others."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from memory_service.capture.content.excerpt import Excerpt
from memory_service.capture.content.model import Model
from memory_service.protocol.kinds import Kind

Probabilities = Mapping[Kind, float]
Meaning = Callable[[str], Probabilities | None]
"""What the meaning of an opening says of its kind, or None if the embedding model fails."""

FOLDER = Path(__file__).parent
_OPENING_CHARACTERS = 300
# A vector knows what a text is about better than who wrote it, so the words count for more.
_WORDS_POWER, _MEANING_POWER = 0.9, 0.4


def weights_file(identity: str) -> Path:
    """Weights hold for the one embedding model that they were fitted to."""
    return FOLDER / f"meaning-{identity}.tsv"


@cache
def model_for(identity: str) -> Model | None:
    file = weights_file(identity)
    return Model.loads(file.read_text(encoding="utf-8")) if file.exists() else None


def opening_of(excerpt: Excerpt) -> str:
    return excerpt.plain[:_OPENING_CHARACTERS]


def features_of_vector(vector: Iterable[float]) -> dict[str, float]:
    return {f"{place:04}": float(value) for place, value in enumerate(vector)}


def combined(by_words: Probabilities, by_meaning: Probabilities) -> dict[Kind, float]:
    odds = {kind: by_words[kind] ** _WORDS_POWER * by_meaning[kind] ** _MEANING_POWER for kind in by_words}
    return {kind: share / sum(odds.values()) for kind, share in odds.items()}
