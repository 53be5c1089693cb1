"""Turns a text into the model's input. Training and classifying share this one definition."""

import math
import re
from bisect import bisect
from collections.abc import Iterable
from itertools import pairwise

from memory_service.capture.content.cues import Cue, cues_in, opening_word
from memory_service.capture.content.excerpt import Excerpt

VOCABULARY = ("word:", "part:", "early:", "opens:", "closes:", "letters:")

_MAX_WORDS = 100
_EARLY_WORDS = 6
_SPELT_CHARACTERS = 300
_LENGTH_STEPS = (3, 6, 12, 25, 60, 110)  # in words
# These cues are also paired with each other cue: an order may be a prompt or a rule, and the other cues tell which.
_CROSSED = ("order", "policy", "outcome", "machinery")
_CROSSES_NORM = 1.4
_WORDS_NORM = 2.0
_END_VALUE = 0.7
_LEAD_VALUE = 0.5
_NUMBER = re.compile(r"\d+")
# In order, these turn "Fixed in `a.py`, line 12" into "Aa a `a.a`, a 0".
_TO_SHAPE = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[^\W\dA-Z]+", "a"),
        (r"[A-Z]+", "A"),
        (r"\d+", "0"),
        (r"\r?\n", "¶"),
        (r"\s+", " "),
        (r"(.)\1+", r"\1"),
        (r"a(?: a)+", "a a"),
    )
)


def cue_feature(cue: Cue) -> str:
    return f"cue:{cue.name}"


def features_of(excerpt: Excerpt, cues: list[Cue]) -> dict[str, float]:
    return _of_words(excerpt) | _of_characters(excerpt) | _of_cues(excerpt, cues)


def _of_words(excerpt: Excerpt) -> dict[str, float]:
    words = _NUMBER.sub("0", " ".join(excerpt.words[:_MAX_WORDS])).split()
    # The two ends of a word stand in for its stem and its grammar, in any of the languages.
    ends = [end for word in words if len(word) > 4 for end in (f"{word[:4]}-", f"-{word[-2:]}")]
    return {
        **_sharing_weight("word", [*words, *map(" ".join, pairwise(words))]),
        **_sharing_weight("part", ends),
        **_sharing_weight("early", words[:_EARLY_WORDS]),
        f"opens:{_NUMBER.sub('0', opening_word(excerpt))}": _END_VALUE,
        f"closes:{''.join(words[-1:])}": _END_VALUE,
        f"length:{bisect(_LENGTH_STEPS, excerpt.length)}": 1.0,
    }


def _of_characters(excerpt: Excerpt) -> dict[str, float]:
    """Runs of letters survive typos. Capitals, punctuation and layout tell typing from writing in any language."""
    spelling = " ".join(_NUMBER.sub("0", excerpt.folded[:_SPELT_CHARACTERS]).split())
    shape = excerpt.raw
    for pattern, replacement in _TO_SHAPE:
        shape = pattern.sub(replacement, shape)
    shapes = [*_runs(f"^{shape}$", 2), *_runs(f"^{shape}$", 4)]
    return _sharing_weight("letters", _runs(f" {spelling} ", 3)) | _sharing_weight("shape", shapes)


def _of_cues(excerpt: Excerpt, cues: list[Cue]) -> dict[str, float]:
    features = {cue_feature(cue): cue.value for cue in cues}
    value = _CROSSES_NORM / math.sqrt(len(cues) + min(len(excerpt.words), _MAX_WORDS) / 4 + 1)
    for cue in cues:
        if cue.name in _CROSSED:
            features.update((f"both:{cue.name}+{other.name}", value) for other in cues if other is not cue)
    # Who speaks shows in the first line, whatever is pasted after it.
    lead, _, rest = excerpt.raw.partition("\n")
    if rest:
        features.update((f"lead:{cue.name}", _LEAD_VALUE) for cue in cues_in(Excerpt.of(lead)))
    return features


def _runs(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(len(text) - size + 1)]


def _sharing_weight(group: str, terms: Iterable[str]) -> dict[str, float]:
    """Terms share a fixed weight, so that a long text is not more certain merely for being long."""
    names = [f"{group}:{term}" for term in dict.fromkeys(terms)]
    return dict.fromkeys(names, _WORDS_NORM / math.sqrt(len(names) + 3))
