"""From the answers to a set's questions to its figures, the result of a run, and the gates on it.

- `recall@1`, `recall@5` and `recall@10` are the share of a question's evidence among the first results, averaged, in
  percent.
- `mrr` is the mean reciprocal rank of the first evidence, in percent.
- `answered` is for the questions with evidence that got a result, and `off_topic_silenced` for those without evidence
  that got none.
- `search_p50_ms` and `search_p95_ms` are times as the Python client saw them.

The JSON result has a format version, the input's SHA-256, the settings, and each figure with its sample size, or
`null` if it was not measured. Its status is `partial` if a record was refused, the model was missing or the run was
interrupted. The exit code is 1 then, and when a `--min` is not reached.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from statistics import fmean
from typing import Literal, NamedTuple, Self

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


Status = Literal["completed", "partial"]


class RunSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    service_version: str
    model: str
    engine: str
    reranker: str | None
    include_noise: bool
    limit: int


class SetResult(Struct, kw_only=True, forbid_unknown_fields=True):
    """`problems` say why a set is `partial`; `notes` do not spoil it."""

    name: str
    file: str
    sha256: str
    status: Status
    records: int
    questions: int
    figures: dict[str, Figure]
    problems: list[str]
    notes: list[str]


class Result(Struct, kw_only=True, forbid_unknown_fields=True):
    """What `eval` writes as JSON. Within a version, figures may be added and nothing else changes."""

    format: Literal["memory-service-eval"] = "memory-service-eval"
    version: Literal[1] = 1
    status: Status
    started_at: datetime
    settings: RunSettings
    sets: list[SetResult]


@dataclass(frozen=True)
class Gate:
    """`--min NAME=VALUE`: the least that a figure must reach. `set_name` is `None` for every set."""

    set_name: str | None
    figure: str
    least: float

    @classmethod
    def parse(cls, text: str, set_names: Sequence[str]) -> Self:
        name, _, value = text.rpartition("=")
        set_name, _, figure = name.strip().rpartition(":")
        if figure not in NAMES:
            raise ValueError(f"{text!r} is not NAME=VALUE or SET:NAME=VALUE, with NAME one of {', '.join(NAMES)}.")
        if set_name and set_name not in set_names:
            raise ValueError(f"No set is named {set_name!r}; there are {', '.join(set_names)}.")
        try:
            least = float(value.strip().removesuffix("%"))
        except ValueError:
            least = math.nan
        if not math.isfinite(least):
            raise ValueError(f"{value!r} is not a number, such as 77.5.")
        return cls(set_name or None, figure, least)

    def failures(self, result: Result) -> Iterator[str]:
        for one in result.sets:
            if self.set_name in (None, one.name):
                value = one.figures[self.figure].value
                if value is None:
                    yield f"{one.name}: {self.figure} was not measured."
                elif value < self.least:
                    yield f"{one.name}: {self.figure} is {value:.2f}, under {self.least:g}."
