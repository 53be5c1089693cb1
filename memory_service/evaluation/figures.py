"""From the answers to a set's questions to its figures."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

DEPTH = 10

_FEWEST_FOR_P95 = 20


class Figure(Struct, forbid_unknown_fields=True):
    """`value` is null when there was nothing, or too little, to measure."""

    value: float | None
    samples: int


class Answer(NamedTuple):
    """Each result stands for a set of the file's records, since identical ones are stored once."""

    evidence: frozenset[str]
    results: list[frozenset[str]]
    milliseconds: float


def recall(answer: Answer, k: int) -> float:
    return len(answer.evidence & frozenset().union(*answer.results[:k])) / len(answer.evidence)


def reciprocal_rank(answer: Answer) -> float:
    return next((1 / rank for rank, result in enumerate(answer.results, start=1) if result & answer.evidence), 0.0)


def percentile(values: Sequence[float], share: float) -> float:
    """By nearest rank, so it is always a value that was seen."""
    return sorted(values)[max(math.ceil(share * len(values)) - 1, 0)]


def figures(answers: Sequence[Answer]) -> dict[str, Figure]:
    answerable = [answer for answer in answers if answer.evidence]
    off_topic = [answer for answer in answers if not answer.evidence]
    times = [answer.milliseconds for answer in answers]
    return {
        **{f"recall@{k}": _percent(answerable, partial(recall, k=k)) for k in (1, 5, DEPTH)},
        "mrr": _percent(answerable, reciprocal_rank),
        "answered": _percent(answerable, lambda answer: bool(answer.results)),
        "off_topic_silenced": _percent(off_topic, lambda answer: not answer.results),
        "search_p50_ms": Figure(percentile(times, 0.5) if times else None, len(times)),
        "search_p95_ms": Figure(percentile(times, 0.95) if len(times) >= _FEWEST_FOR_P95 else None, len(times)),
    }


def _percent(answers: Sequence[Answer], measure: Callable[[Answer], float]) -> Figure:
    return Figure(100 * fmean(map(measure, answers)) if answers else None, len(answers))


NAMES = tuple(figures([]))
