"""A multinomial logistic regression over named features, read from `weights.tsv`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from memory_service.protocol.kinds import Kind

WEIGHTS_FILE = Path(__file__).with_name("weights.tsv")
KINDS = tuple(Kind)
BIAS = "bias"


@dataclass(frozen=True, slots=True)
class Model:
    weights: Mapping[str, tuple[float, ...]]  # by feature, in the order of KINDS

    @classmethod
    def loads(cls, text: str) -> Self:
        rows = (line.split("\t") for line in text.splitlines()[1:])
        return cls({feature: tuple(map(float, row)) for feature, *row in rows})

    def dumps(self) -> str:
        rows = ([feature, *(f"{weight:z.2f}" for weight in row)] for feature, row in sorted(self.weights.items()))
        return "".join("\t".join(row) + "\n" for row in (["feature", *KINDS], *rows))

    def probabilities(self, features: Mapping[str, float]) -> dict[Kind, float]:
        known = [
            (row, value) for feature, value in {BIAS: 1.0, **features}.items() if (row := self.weights.get(feature))
        ]
        odds = [math.exp(sum([row[column] * value for row, value in known])) for column in range(len(KINDS))]
        return {kind: share / sum(odds) for kind, share in zip(KINDS, odds, strict=True)}

    def support(self, feature: str, kind: Kind) -> float:
        """How much a feature favours a kind over the default one."""
        row = self.weights.get(feature)
        return row[KINDS.index(kind)] - row[KINDS.index(Kind.DURABLE_MEMORY)] if row else 0.0


@cache
def shipped_model() -> Model:
    return Model.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
