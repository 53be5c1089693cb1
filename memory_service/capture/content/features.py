"""Turns a text into the model's input. Training and classifying share this one definition."""

import math
import re
from bisect import bisect
from itertools import pairwise

from memory_service.capture.content.cues import Cue, opening_word
from memory_service.capture.content.excerpt import Excerpt

_MAX_WORDS = 100
_LENGTH_STEPS = (3, 6, 12, 25, 60, 110)  # in words
# A verb alone does not tell a prompt from a rule, but the company that it keeps does.
_CROSSED = ("order", "policy", "outcome", "machinery")
_CROSSES_NORM = 1.4
_WORDS_NORM = 2.0
_OPENING_VALUE = 0.7
_POSITION_VALUE = 0.5
_NUMBER = re.compile(r"\d+")


def cue_feature(cue: Cue) -> str:
    return f"cue:{cue.name}"


def _sharing_weight(group: str, terms: list[str]) -> dict[str, float]:
    """Terms share a fixed weight, so that a long text is not more certain merely for being long."""
    names = dict.fromkeys(f"{group}:{term}" for term in terms)
    return dict.fromkeys(names, _WORDS_NORM / math.sqrt(len(names) + 3))


def features_of(excerpt: Excerpt, cues: list[Cue]) -> dict[str, float]:
    words = _NUMBER.sub("0", " ".join(excerpt.words[:_MAX_WORDS])).split()
    terms = [*words, *map(" ".join, pairwise(words))]
    # The two ends of a word stand in for its stem and its grammar, in any of the languages, and survive typos.
    ends = [end for word in words if len(word) > 4 for end in (f"{word[:4]}-", f"-{word[-2:]}")]
    features = _sharing_weight("word", terms) | _sharing_weight("part", ends)
    features[f"first:{' '.join(words[:2])}"] = features[f"last:{' '.join(words[-1:])}"] = _POSITION_VALUE
    features[f"opens:{_NUMBER.sub('0', opening_word(excerpt))}"] = _OPENING_VALUE
    features[f"length:{bisect(_LENGTH_STEPS, len(excerpt.words))}"] = 1.0
    features.update((cue_feature(cue), cue.value) for cue in cues)
    for cue in cues:
        if cue.name in _CROSSED:
            value = _CROSSES_NORM / math.sqrt(len(cues) + len(words) / 4)
            features.update((f"both:{cue.name}+{other.name}", value) for other in cues if other is not cue)
    return features
