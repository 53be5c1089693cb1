"""The JSON result of an evaluation. Within a version, figures may be added and nothing else changes."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from memory_service.evaluation.figures import Figure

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
    format: Literal["memory-service-eval"] = "memory-service-eval"
    version: Literal[1] = 1
    status: Status
    started_at: datetime
    settings: RunSettings
    sets: list[SetResult]
