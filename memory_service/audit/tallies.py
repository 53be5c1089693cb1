"""Counters of recalls that only ever grow, as Prometheus wants them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from memory_service.audit.entries import Entry

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, math.inf)


class Series(NamedTuple):
    """`depth` is empty for a route that has none. `bucket` is the first of `BUCKETS` that the duration is within."""

    route: str
    depth: str
    bucket: float


@dataclass(slots=True)
class Tally:
    recalls: int = 0
    seconds: float = 0.0
    empty: int = 0
    withheld: int = 0
    noise_asked: int = 0

    def add(self, entry: Entry) -> None:
        self.recalls += 1
        self.seconds += entry.milliseconds / 1000
        self.empty += entry.measures.is_empty
        self.withheld += bool(entry.measures.withheld)
        self.noise_asked += bool(entry.measures.noise_asked)


def series_of(entry: Entry) -> Series:
    bucket = next(bound for bound in BUCKETS if entry.milliseconds / 1000 <= bound)
    return Series(entry.measures.route, entry.measures.depth or "", bucket)
