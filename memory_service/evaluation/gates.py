"""`--min NAME=VALUE`: the least that a figure must reach."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from memory_service.evaluation.figures import NAMES
from memory_service.evaluation.result import Result


@dataclass(frozen=True)
class Gate:
    """`set_name` is `None` for every set."""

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
