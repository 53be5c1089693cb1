"""The service's settings, each read from an environment variable. reference/settings.py describes them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import platformdirs

from memory_service.local import address
from memory_service.protocol.errors import SetupError

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@dataclass(frozen=True)
class Settings:
    home: Path
    database_url: str | None = field(default=None, repr=False)
    model: str = DEFAULT_MODEL
    engine: str = "onnxruntime"
    reranker: str = DEFAULT_RERANKER
    rerank_seconds: float = 3.0
    recall_log: bool = True
    rate_limit: float = 2_000.0
    json_logs: bool = False
    keep_output: bool = False
    prompt_entries: int = 5
    prompt_chars: int = 2_000

    @classmethod
    def from_environment(cls) -> Self:
        given = {name: value.strip() for name, value in os.environ.items() if value.strip()}
        return cls(
            home=Path(address.home()),
            database_url=given.get("MEMORY_DATABASE_URL"),
            model=given.get("MEMORY_MODEL", cls.model),
            engine=given.get("MEMORY_ENGINE", cls.engine),
            reranker=given.get("MEMORY_RERANKER", cls.reranker),
            rerank_seconds=_number(given, "MEMORY_RERANK_SECONDS", cls.rerank_seconds),
            recall_log=_switch(given, "MEMORY_RECALL_LOG", cls.recall_log),
            rate_limit=_number(given, "MEMORY_RATE_LIMIT", cls.rate_limit),
            json_logs=_switch(given, "MEMORY_JSON_LOGS", cls.json_logs),
            keep_output=_switch(given, "MEMORY_KEEP_OUTPUT", cls.keep_output),
            prompt_entries=_count(given, "MEMORY_PROMPT_ENTRIES", cls.prompt_entries, 20),
            prompt_chars=_count(given, "MEMORY_PROMPT_CHARS", cls.prompt_chars, 7_500),
        )

    @property
    def model_cache(self) -> Path:
        """Where graphs built from models are kept. Every home shares it."""
        return platformdirs.user_cache_path("memory-service") / "models"


def _number(given: Mapping[str, str], name: str, default: float) -> float:
    try:
        number = float(given.get(name, default))
    except ValueError:
        number = 0
    if not 0 < number < float("inf"):
        raise SetupError(f"{name} must be a number above 0, not {given[name]!r}.")
    return number


def _count(given: Mapping[str, str], name: str, default: int, most: int) -> int:
    text = given.get(name, str(default))
    if not text.isdecimal() or len(text) > 9 or int(text) > most:
        raise SetupError(f"{name} must be a whole number from 0 to {most}, not {text!r}.")
    return int(text)


def _switch(given: Mapping[str, str], name: str, default: bool) -> bool:
    value = address.switch(name, default)
    if value is None:
        raise SetupError(f"{name} must be on or off, not {given[name]!r}.")
    return value
